//! The kinds of memory, and where each lies.
//!
//! Shared, constant and local memory have addresses of 32 bits. A generic address is such an address within a window,
//! or else one of global memory.

mod global;
mod local;
mod races;
mod recent;
mod shared;
mod visibility;

use crate::syntax::Space;

pub use {
    global::{BufferLengths, Demand, Memory},
    local::Stacks,
    races::Who,
    recent::RecentAccesses,
    shared::SharedMemory,
    visibility::Unfenced,
};

/// What memory holds before it is written. As any kind of float it is NaN or huge.
pub const JUNK: u8 = 0xfd;

/// Where each of these starts in its own space. None starts at 0, which is the null pointer.
pub const CONSTANTS_START: u64 = 0x1_0000;
pub const ARGUMENTS_START: u64 = 0x10_0000;
pub const STACK_START: u64 = 0x100_0000;

/// What is added to an address in `space` to make it generic.
pub fn window(space: Space) -> u64 {
    match space {
        Space::Constant => 0x5c00 << 48,
        Space::Shared => 0x5e00 << 48,
        Space::Local => 0x5f00 << 48,
        _ => 0,
    }
}

/// The space that a generic address is in.
#[inline]
pub fn space_of(address: u64) -> Space {
    let mut windowed = [Space::Constant, Space::Shared, Space::Local].into_iter();
    windowed.find(|&space| window(space) >> 32 == address >> 32).unwrap_or(Space::Global)
}

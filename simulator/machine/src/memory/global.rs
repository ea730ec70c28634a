//! Device memory, with a record of which bytes have been written and who may see them.

use super::JUNK;
use crate::{
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row, WARP},
};
use std::{collections::BTreeMap, ops::Range, sync::Arc};

const UNWRITTEN: u8 = 0;
const WRITTEN: u8 = 1;
/// Written by an earlier block of this launch, with no fence after it.
const UNFENCED: u8 = 2;

/// Which bytes of a load must have been written.
#[derive(Clone, Copy)]
pub enum Demand {
    /// Some byte in each piece of this size. A compiler copies a struct in words, with its padding.
    SomeOfEach(usize),
    None,
}

impl Demand {
    /// The offset of the first piece that has no written byte, among `len` bytes.
    pub(super) fn first_gap(self, len: usize, is_written: impl Fn(usize) -> bool) -> Option<usize> {
        let Self::SomeOfEach(piece) = self else { return None };
        (0..len).step_by(piece).find(|&start| !(start..start + piece).any(&is_written))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// By the address of an allocation, the length of the buffer that a memory pool has put at its start.
pub type BufferLengths = Arc<BTreeMap<u64, usize>>;

struct Allocation {
    /// Owns the bytes. Pinned ones are also written by the host, through their address.
    storage: *mut [Line],
    states: Vec<u8>,
    /// The bytes that the running kernel may access.
    buffer_len: usize,
}

#[derive(Clone, Copy)]
#[repr(align(256))]
struct Line(#[allow(dead_code, reason = "reached through pointers")] [u8; 256]);

// SAFETY: the allocation owns its storage.
unsafe impl Send for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(self.storage) })
    }
}

impl Allocation {
    fn parts(&mut self) -> (&mut [u8], &mut [u8]) {
        // SAFETY: the storage has a byte for each state.
        (unsafe { std::slice::from_raw_parts_mut(self.storage.cast(), self.states.len()) }, &mut self.states)
    }
}

/// Device addresses start where no host pointer can, so that host code which follows one crashes.
const DEVICE_BASE: u64 = 0x5d00 << 48;

/// All allocations, on the device and pinned.
#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    /// Device addresses are never reused, so a use after free is always caught.
    used: u64,
}

impl Memory {
    pub fn allocate(&mut self, len: usize, pinned: bool) -> u64 {
        // The host's writes cannot be seen from here.
        self.add(len, pinned, if pinned { WRITTEN } else { UNWRITTEN })
    }

    /// A block of a kernel's heap. All of it counts as written, since safe Rust copies a `Vec`'s spare capacity, and
    /// the unused parts of enums.
    pub(crate) fn allocate_heap(&mut self, len: usize) -> u64 {
        self.add(len, false, WRITTEN)
    }

    fn add(&mut self, len: usize, pinned: bool, state: u8) -> u64 {
        let storage = Box::into_raw(vec![Line([JUNK; 256]); len.div_ceil(256).max(1)].into_boxed_slice());
        let address = if pinned { storage.cast::<u8>() as u64 } else { DEVICE_BASE + self.used };
        self.used += len.next_multiple_of(256) as u64 + (1 << 20);
        self.allocations.insert(address, Allocation { storage, states: vec![state; len], buffer_len: len });
        address
    }

    /// Keeps kernels within the buffers of `lengths`, which may be shorter than their allocations.
    pub(crate) fn limit_kernels(&mut self, lengths: &BufferLengths) {
        for (address, &len) in lengths.iter() {
            if let Some(allocation) = self.allocations.get_mut(address) {
                allocation.buffer_len = len.min(allocation.states.len());
            }
        }
    }

    pub fn free(&mut self, address: u64) -> Result<(), String> {
        let freed = self.allocations.remove(&address).map(drop);
        freed.ok_or_else(|| format!("a double free, or a free of memory never allocated, at {address:#x}"))
    }

    pub fn contains(&mut self, address: u64) -> bool {
        self.find(address, 1).is_ok()
    }

    /// The allocation that holds `len` bytes at `address`, and where it starts.
    #[inline]
    fn allocation(&mut self, address: u64, len: usize) -> Result<(u64, &mut Allocation), String> {
        let outside =
            |place: &str| format!("an access of {len} bytes at {address:#x} is out of bounds{place}");
        let Some((&start, allocation)) = self.allocations.range_mut(..=address).next_back() else {
            return Err(outside(""));
        };
        let (offset, size) = (address - start, allocation.states.len() as u64);
        if offset.saturating_add(len as u64) <= size {
            Ok((start, allocation))
        } else if offset < size + (1 << 19) {
            Err(outside(&format!(": it is at offset {offset} of an allocation of {size} bytes")))
        } else {
            Err(outside(""))
        }
    }

    fn find(&mut self, address: u64, len: usize) -> Result<(&mut [u8], &mut [u8]), String> {
        let (start, allocation) = self.allocation(address, len)?;
        let ((bytes, states), offset) = (allocation.parts(), (address - start) as usize);
        Ok((&mut bytes[offset..][..len], &mut states[offset..][..len]))
    }

    /// Every byte must have been written.
    pub fn read(&mut self, address: u64, len: usize) -> Result<&[u8], String> {
        let (bytes, states) = self.find(address, len)?;
        if states.iter().fold(true, |all, &state| all & (state == WRITTEN)) {
            return Ok(bytes);
        }
        check(address, states, Demand::SomeOfEach(1)).map(|()| &*bytes)
    }

    pub fn write(&mut self, address: u64, data: &[u8]) -> Result<(), String> {
        let (bytes, states) = self.find(address, data.len())?;
        bytes.copy_from_slice(data);
        states.fill(WRITTEN);
        Ok(())
    }

    /// Visits the `N` bytes of each lane, and their states. Lanes that share an allocation share the search for it.
    #[inline(always)]
    fn visit<const N: usize>(
        &mut self,
        access: Access,
        addresses: &Row,
        mut lanes: Lanes,
        mut visit: impl FnMut(usize, &mut [u8; N], &mut [u8; N]) -> Result<(), String>,
    ) -> Outcome {
        while lanes != 0 {
            let first = lanes::first(lanes);
            let (start, allocation) =
                self.allocation(addresses.0[first], N).map_err(|why| misuse(first, why))?;
            let buffer_len = allocation.buffer_len;
            // An aligned load may overhang the end, as a vectorised kernel's last one does.
            let needed = if access == Access::Read { 1 } else { N };
            let (bytes, states) = allocation.parts();
            for lane in lanes::each(lanes) {
                let offset = addresses.0[lane].wrapping_sub(start) as usize;
                let unit = bytes.get_mut(offset..).and_then(<[u8]>::first_chunk_mut);
                let unit_states = states.get_mut(offset..).and_then(<[u8]>::first_chunk_mut);
                let (Some(unit), Some(unit_states)) = (unit, unit_states) else { break };
                if offset + needed > buffer_len {
                    return Err(misuse(lane, past_buffer(N, offset, buffer_len)));
                }
                visit(lane, unit, unit_states).map_err(|why| misuse(lane, why))?;
                lanes &= !(1 << lane);
            }
        }
        Ok(())
    }

    pub(crate) fn load<const N: usize>(
        &mut self,
        addresses: &Row,
        lanes: Lanes,
        demand: Demand,
        out: &mut [[u8; N]; WARP],
    ) -> Outcome {
        self.visit(Access::Read, addresses, lanes, |lane, unit, states| {
            out[lane] = *unit;
            if *states == [WRITTEN; N] { Ok(()) } else { check(addresses.0[lane], states, demand) }
        })
    }

    /// Loads units that are only moved on, and says which of their bytes this block may use.
    pub(crate) fn load_to_copy<const N: usize>(
        &mut self,
        addresses: &Row,
        lanes: Lanes,
        out: &mut [([u8; N], [bool; N]); WARP],
    ) -> Outcome {
        self.visit(Access::Read, addresses, lanes, |lane, unit, states| {
            out[lane] = (*unit, states.map(|state| state == WRITTEN));
            if out[lane].1 == [false; N] {
                check(addresses.0[lane], states, Demand::SomeOfEach(N))
            } else {
                Ok(())
            }
        })
    }

    pub(crate) fn store<const N: usize>(
        &mut self,
        addresses: &Row,
        lanes: Lanes,
        values: &[[u8; N]; WARP],
    ) -> Outcome {
        self.visit(Access::Write, addresses, lanes, |lane, unit, states| {
            (*unit, *states) = (values[lane], [WRITTEN; N]);
            Ok(())
        })
    }

    /// Marks bytes that have been written as visible to other blocks, or not.
    pub(super) fn publish(&mut self, range: &Range<u64>, visible: bool) {
        if let Ok((_, states)) = self.find(range.start, (range.end - range.start) as usize) {
            states.fill(if visible { WRITTEN } else { UNFENCED });
        }
    }
}

#[cold]
fn past_buffer(len: usize, offset: usize, buffer_len: usize) -> String {
    format!(
        "an access of {len} bytes is out of bounds: it is at offset {offset} of a buffer of {buffer_len} bytes"
    )
}

#[cold]
fn check(address: u64, states: &[u8], demand: Demand) -> Result<(), String> {
    if let Some(offset) = states.iter().position(|&state| state == UNFENCED) {
        let address = address + offset as u64;
        return Err(format!("the byte at {address:#x} was written by another block with no fence after it"));
    }
    match demand.first_gap(states.len(), |offset| states[offset] == WRITTEN) {
        Some(offset) => {
            Err(format!("the byte at {:#x} is read but was never written", address + offset as u64))
        }
        None => Ok(()),
    }
}

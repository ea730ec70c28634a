//! The GPU's instructions, and typed pointers to its address spaces.

#[cfg_attr(not(target_arch = "nvptx64"), allow(unused, unreachable_code, clippy::if_same_then_else))]
mod machine;
mod pointer;
#[cfg(not(target_arch = "nvptx64"))]
mod stand_ins;

#[allow(
    unused_imports,
    reason = "a macro cannot be public here, and `ironwarp-kernel` has no use for this one"
)]
pub(crate) use machine::argument_address;
pub(crate) use machine::shared_array;
pub use machine::{
    add_byte_distances, agreeing_lanes, and_3, atomic_add_global, atomic_add_global_f64, atomic_add_shared,
    atomic_add_shared_f64, atomic_add_shared_u64, atomic_increment, ballot, block_index, block_size,
    commit_copies, exp2, f16_to_f32, f32_to_bf16, f32_to_f16, f32_to_u32, f64_to_u32, floor_f32, floor_f64,
    floor_to_i32, fma_f16x2, fma_f32, fma_f64, grid_size, keep, launch_bounds, load_element, load_relaxed,
    load_relaxed_u32, log2, max_f16x2, max_or_nan, min_f16x2, min_or_nan, mma, mma_bytes, mma_tf32,
    multiply_f16x2, multiply_high, multiply_wide, opaque, opaque_wide, pack_bytes, pack_f16x2, pack_halves,
    pack_i16, pack_u16, permute, reads_unwritten, reciprocal, reciprocal_sqrt, round_f32, round_f64,
    round_to_i32, scale_f32, scale_f64, shuffle, shuffle_up, sqrt_f64, store_relaxed, store_relaxed_u32,
    sync_block, sync_warp, thread_index, wait_for_copies,
};
#[allow(unused_imports, reason = "for `ironwarp-kernel`'s further instructions")]
pub(crate) use machine::{asm, define_mma, shared_address, sm_80};
pub use pointer::{Constants, Global, ParamPtr, Shared};

/// Threads in a warp.
pub const WARP: usize = 32;

/// Declares a static array of `$len` elements of `$ty` in shared memory, aligned to 16 bytes.
macro_rules! shared {
    ($ty:ty; $len:expr) => {
        $crate::simt::Shared::<$ty>::new($crate::simt::shared_array![$ty; $len])
    };
}
pub(crate) use shared;

/// The start of the dynamic shared memory, whose size the launch gives.
#[inline(always)]
pub fn dynamic_shared() -> Shared<u8> {
    Shared::new(machine::dynamic_shared())
}

//! Thin wrappers of `cuda_std`, and one inline PTX instruction for each thing that it lacks.

#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use super::stand_ins::{asm, shared_array};
#[cfg(not(target_arch = "nvptx64"))]
use super::stand_ins::{fmaf32, fmaf64, sqrtf64, u32x2, u32x4};
use core::mem::transmute_copy;
#[cfg(target_arch = "nvptx64")]
use core::{
    intrinsics::{fmaf32, fmaf64, sqrtf64},
    simd::{u32x2, u32x4},
};
use cuda_std::thread;
#[cfg(target_arch = "nvptx64")]
pub(crate) use {core::arch::asm, cuda_std::shared_array};

#[inline(always)]
pub fn thread_index() -> u32 {
    thread::thread_idx_x()
}

#[inline(always)]
pub fn block_size() -> u32 {
    thread::block_dim_x()
}

#[inline(always)]
pub fn block_index() -> [u32; 3] {
    [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()]
}

#[inline(always)]
pub fn grid_size() -> u32 {
    thread::grid_dim_x()
}

/// CUDA's `__launch_bounds__`: promises blocks of at most `THREADS`, and limits the registers so that `RESIDENT` blocks
/// fit on a multiprocessor. The link step turns the comment into PTX directives.
#[inline(always)]
pub unsafe fn launch_bounds<const THREADS: usize, const RESIDENT: usize>() {
    asm!("// launch_bounds {} {}", const THREADS, const RESIDENT, options(nomem, nostack));
}

/// Tells the simulator that this kernel may read shared memory which has never been written, and ignores those values.
#[inline(always)]
pub unsafe fn reads_unwritten() {
    asm!("// ironwarp reads_unwritten", options(nomem, nostack));
}

#[inline(always)]
pub fn dynamic_shared() -> *mut u8 {
    cuda_std::shared::dynamic_shared_mem()
}

#[inline(always)]
pub unsafe fn sync_block() {
    thread::sync_threads()
}

#[inline(always)]
pub unsafe fn sync_warp() {
    asm!("bar.warp.sync -1;", options(nostack))
}

// An array would move element by element; a SIMD type moves in one access.
#[inline(always)]
pub unsafe fn load<T: Copy>(from: *const T) -> T {
    match size_of::<T>() {
        16 => transmute_copy(&*from.cast::<u32x4>()),
        8 if align_of::<T>() < 8 => transmute_copy(&*from.cast::<u32x2>()),
        4 if align_of::<T>() < 4 => transmute_copy(&*from.cast::<u32>()),
        2 if align_of::<T>() < 2 => transmute_copy(&*from.cast::<u16>()),
        _ => *from,
    }
}

#[inline(always)]
pub unsafe fn store<T: Copy>(to: *mut T, value: T) {
    match size_of::<T>() {
        16 => *to.cast::<u32x4>() = transmute_copy(&value),
        8 if align_of::<T>() < 8 => *to.cast::<u32x2>() = transmute_copy(&value),
        4 if align_of::<T>() < 4 => *to.cast::<u32>() = transmute_copy(&value),
        2 if align_of::<T>() < 2 => *to.cast::<u16>() = transmute_copy(&value),
        _ => *to = value,
    }
}

#[inline(always)]
pub unsafe fn load_once(from: *const [u32; 4]) -> [u32; 4] {
    let (a, b, c, d): (u32, u32, u32, u32);
    asm!(
        "ld.global.cs.v4.b32 {{{}, {}, {}, {}}}, [{}];",
        out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) from,
        options(pure, readonly, nostack)
    );
    [a, b, c, d]
}

#[inline(always)]
pub unsafe fn store_once(to: *mut u64, value: u64) {
    asm!("st.global.cs.b64 [{}], {};", in(reg64) to, in(reg64) value, options(nostack));
}

/// Loads a `T` of 2, 4, 8 or 16 bytes as words, in one instruction that LLVM can neither split nor merge with another.
#[inline(always)]
pub unsafe fn load_words<T: Copy>(from: *const T) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = [0_u32; 4];
    match size_of::<T>() {
        2 => asm!("ld.global.u16 {}, [{}];", out(reg32) a, in(reg64) from, options(readonly, nostack)),
        4 => asm!("ld.global.b32 {}, [{}];", out(reg32) a, in(reg64) from, options(readonly, nostack)),
        8 => {
            asm!("ld.global.v2.b32 {{{}, {}}}, [{}];", out(reg32) a, out(reg32) b, in(reg64) from, options(readonly, nostack))
        }
        16 => asm!(
            "ld.global.v4.b32 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) from,
            options(readonly, nostack)
        ),
        _ => unreachable!(),
    }
    [a, b, c, d]
}

/// Loads a `T` of 1, 2, 4 or 8 bytes from global memory. For an address that was computed as an integer, a plain load would be
/// generic.
#[inline(always)]
pub unsafe fn load_element<T: Copy>(from: *const T) -> T {
    if size_of::<T>() > 1 {
        return transmute_copy(&load_words(from));
    }
    let byte: u32;
    asm!("ld.global.u8 {}, [{}];", out(reg32) byte, in(reg64) from, options(readonly, nostack));
    core::hint::assert_unchecked(byte <= u8::MAX.into());
    transmute_copy(&byte)
}

/// The address in the parameter space of `$value`, which is parameter `$index` of `$kernel`, counted from 0.
macro_rules! argument_address {
    ($kernel:ident, $index:literal, $value:expr) => {{
        let _ = $value;
        #[cfg(not(target_arch = "nvptx64"))]
        let address = 0;
        #[cfg(target_arch = "nvptx64")]
        let address: usize;
        #[cfg(target_arch = "nvptx64")]
        core::arch::asm!(concat!("mov.u64 {}, ", stringify!($kernel), "_param_", $index, ";"), out(reg64) address, options(pure, nomem, nostack));
        address
    }};
}
pub(crate) use argument_address;

#[inline(always)]
pub unsafe fn load_argument(address: usize) -> f32 {
    let value: f32;
    asm!("ld.param.f32 {}, [{}];", out(reg32) value, in(reg64) address, options(pure, nomem, nostack));
    value
}

#[inline(always)]
pub unsafe fn load_argument_word(address: usize) -> u32 {
    let value: u32;
    asm!("ld.param.b32 {}, [{}];", out(reg32) value, in(reg64) address, options(pure, nomem, nostack));
    value
}

#[inline(always)]
pub unsafe fn load_argument_pair(address: usize) -> u64 {
    let value: u64;
    asm!("ld.param.b64 {}, [{}];", out(reg64) value, in(reg64) address, options(pure, nomem, nostack));
    value
}

/// Loads a word of global memory that another block may be storing to. It bypasses the L1 cache.
///
/// # Safety
///
/// `from` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn load_relaxed(from: *const u64) -> u64 {
    let value: u64;
    asm!("ld.relaxed.gpu.global.u64 {}, [{}];", out(reg64) value, in(reg64) from, options(nostack));
    value
}

/// Stores a word of global memory that another block may be loading.
///
/// # Safety
///
/// `to` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn store_relaxed(to: *mut u64, value: u64) {
    asm!("st.relaxed.gpu.global.u64 [{}], {};", in(reg64) to, in(reg64) value, options(nostack))
}

/// [`load_relaxed`] of 32 bits.
///
/// # Safety
///
/// `from` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn load_relaxed_u32(from: *const u32) -> u32 {
    let value: u32;
    asm!("ld.relaxed.gpu.global.u32 {}, [{}];", out(reg32) value, in(reg64) from, options(nostack));
    value
}

/// [`store_relaxed`] of 32 bits.
///
/// # Safety
///
/// `to` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn store_relaxed_u32(to: *mut u32, value: u32) {
    asm!("st.relaxed.gpu.global.u32 [{}], {};", in(reg64) to, in(reg32) value, options(nostack))
}

#[inline(always)]
pub unsafe fn prefetch<T>(from: *const T) {
    asm!("prefetch.global.L2 [{}];", in(reg64) from, options(nomem, nostack))
}

/// Adds `value` to a word of global memory. Nothing is returned, so the thread does not wait (`red`).
///
/// # Safety
///
/// `to` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn atomic_add_global(to: *mut u64, value: u64) {
    asm!("red.global.add.u64 [{}], {};", in(reg64) to, in(reg64) value, options(nostack))
}

/// Returns a `counter` in global memory and adds one to it, or resets it to 0 if it was `last` (`atom.inc`).
///
/// # Safety
///
/// `counter` is an aligned word of global memory.
#[inline(always)]
pub unsafe fn atomic_increment(counter: *mut u32, last: u32) -> u32 {
    let old: u32;
    asm!("atom.global.inc.u32 {}, [{}], {};", out(reg32) old, in(reg64) counter, in(reg32) last, options(nostack));
    old
}

/// Adds `value` to a word of shared memory.
///
/// # Safety
///
/// `to` is an aligned word of shared memory.
#[inline(always)]
pub unsafe fn atomic_add_shared(to: *mut u32, value: u32) {
    core::sync::atomic::AtomicU32::from_ptr(to).fetch_add(value, core::sync::atomic::Ordering::Relaxed);
}

/// As [`atomic_add_shared`], for 64 bits.
#[inline(always)]
pub unsafe fn atomic_add_shared_u64(to: *mut u64, value: u64) {
    core::sync::atomic::AtomicU64::from_ptr(to).fetch_add(value, core::sync::atomic::Ordering::Relaxed);
}

/// As [`atomic_add_shared`], for an `f64`.
#[inline(always)]
pub unsafe fn atomic_add_shared_f64(to: *mut f64, value: f64) {
    asm!("red.shared.add.f64 [{}], {};", in(reg32) shared_address(to.cast()), in(reg64) value, options(nostack))
}

/// As [`atomic_add_global`], for an `f64`.
#[inline(always)]
pub unsafe fn atomic_add_global_f64(to: *mut f64, value: f64) {
    asm!("red.global.add.f64 [{}], {};", in(reg64) to, in(reg64) value, options(nostack))
}

#[inline(always)]
pub fn shared_address(array: *mut u8) -> u32 {
    let address: u64;
    // SAFETY: it only converts a pointer.
    unsafe {
        asm!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) array, options(pure, nomem, nostack))
    };
    address as u32
}

/// The text of an instruction that needs sm_80. In PTX for an older GPU it is a comment, which ironwarp's loader turns back
/// into the instruction on a GPU that has it.
#[cfg(not(target_feature = "sm_80"))]
macro_rules! sm_80 {
    ($($text:expr),+) => { concat!("// ironwarp sm_80 ", $($text),+) };
}
#[cfg(target_feature = "sm_80")]
macro_rules! sm_80 {
    ($($text:expr),+) => { concat!($($text),+) };
}
pub(crate) use sm_80;

#[inline(always)]
pub unsafe fn copy_async<T>(base: u32, offset: i32, from: *const T) {
    let to = base.wrapping_add_signed(offset);
    if size_of::<T>() == 16 {
        asm!(sm_80!("cp.async.cg.shared.global [{}], [{}], 16;"), in(reg32) to, in(reg64) from, options(nostack))
    } else {
        asm!(sm_80!("cp.async.ca.shared.global [{}], [{}], 4;"), in(reg32) to, in(reg64) from, options(nostack))
    }
}

/// Commits this thread's pending `cp.async` copies as one group.
#[inline(always)]
pub unsafe fn commit_copies() {
    asm!(sm_80!("cp.async.commit_group;"), options(nostack))
}

/// Waits for all of this thread's groups of copies, except the latest `PENDING`.
#[inline(always)]
pub unsafe fn wait_for_copies<const PENDING: usize>() {
    asm!(sm_80!("cp.async.wait_group {};"), const PENDING, options(nostack))
}

/// The `value` of the thread in `lane`. The whole warp calls this together.
#[inline(always)]
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    let out: u32;
    asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;", out(reg32) out, in(reg32) value, in(reg32) lane, options(nomem, nostack));
    out
}

/// The `value` of the thread `distance` lanes below, or this thread's own. The whole warp calls this together.
#[inline(always)]
pub unsafe fn shuffle_up(value: u32, distance: u32) -> u32 {
    let out: u32;
    asm!("shfl.sync.up.b32 {}, {}, {}, 0, -1;", out(reg32) out, in(reg32) value, in(reg32) distance, options(nomem, nostack));
    out
}

/// A word whose bit `n` is the `vote` of lane `n`. The whole warp calls this together.
#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    let out: u32;
    asm!(
        "{{ .reg .pred vote; setp.ne.u32 vote, {}, 0; vote.sync.ballot.b32 {}, vote, -1; }}",
        in(reg32) u32::from(vote), out(reg32) out,
        options(nomem, nostack),
    );
    out
}

/// A mask of the lanes in which `word` is 0 or not 0, as it is in this lane. The whole warp calls this together.
///
/// It is a [`ballot`] that the lanes with a 0 invert. Written in Rust it takes twice the instructions, because LLVM does not reuse
/// the vote's predicate. The inversion is `votes * -1 - 1`, which runs on the multiply-add pipe and so relieves the integer pipe.
/// `all_lanes` is that -1, from `ballot(true)`, which ptxas does not fold.
#[inline(always)]
pub unsafe fn agreeing_lanes(mut word: u32, all_lanes: u32) -> u32 {
    asm!(
        "{{ .reg .pred p; setp.ne.u32 p, {0}, 0; vote.sync.ballot.b32 {0}, p, -1; @!p mad.lo.s32 {0}, {0}, {1}, {1}; }}",
        inout(reg32) word, in(reg32) all_lanes,
        options(nomem, nostack),
    );
    word
}

/// Defines an `mma.sync` instruction whose A, B and C fragments take four, two and four registers of each lane.
macro_rules! define_mma {
    ($(#[$doc:meta])* $name:ident, $sum:ty, $instruction:literal) => {
        $(#[$doc])*
        #[inline(always)]
        pub unsafe fn $name(a: [u32; 4], b: [u32; 2], c: [$sum; 4]) -> [$sum; 4] {
            let mut d = [<$sum>::default(); 4];
            asm!(
                $crate::simt::sm_80!($instruction, " {{{},{},{},{}}}, {{{},{},{},{}}}, {{{},{}}}, {{{},{},{},{}}};"),
                out(reg32) d[0], out(reg32) d[1], out(reg32) d[2], out(reg32) d[3],
                in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                in(reg32) b[0], in(reg32) b[1],
                in(reg32) c[0], in(reg32) c[1], in(reg32) c[2], in(reg32) c[3],
                options(nomem, nostack),
            );
            d
        }
    };
}
pub(crate) use define_mma;

define_mma! {
    /// `a * b + c` on a warp's 16x32 matrix of `u8`, 32x8 matrix of `i8` and 16x8 matrix of `i32`.
    mma_bytes, i32, "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32"
}

define_mma! {
    /// `a * b + c` on a warp's 16x16 and 16x8 matrices of `f16` and 16x8 matrix of `f32`.
    mma, f32, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
}

define_mma! {
    /// `a * b + c` on a warp's 16x8 and 8x8 matrices of TF32 and 16x8 matrix of `f32`. A TF32 is an `f32` whose low 13
    /// mantissa bits are ignored.
    mma_tf32, f32, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
}

/// Forces LLVM to compute `value` by this point, and not to sink the computation to its first use. It emits no
/// instruction.
#[inline(always)]
pub fn keep<T: Copy>(value: T) {
    // SAFETY: the assembly is a comment, and `T` has the size that is read.
    unsafe {
        match size_of::<T>() {
            4 => asm!("// {}", in(reg32) transmute_copy::<T, u32>(&value), options(nomem, nostack)),
            8 => asm!("// {}", in(reg64) transmute_copy::<T, u64>(&value), options(nomem, nostack)),
            _ => {}
        }
    }
}

/// Returns `value`, but opaque to LLVM, which can then neither fold it, hoist what depends on it, nor unroll a loop up
/// to it.
#[inline(always)]
pub fn opaque(mut value: i32) -> i32 {
    // SAFETY: it moves a register.
    unsafe { asm!("mov.b32 {0}, {0};", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// As [`opaque`], for 64 bits.
#[inline(always)]
pub fn opaque_wide(mut value: i64) -> i64 {
    // SAFETY: it moves a register.
    unsafe { asm!("mov.b64 {0}, {0};", inout(reg64) value, options(nomem, nostack)) };
    value
}

macro_rules! instructions {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $ty:ty as $class:ident),*) -> $out:ty as $out_class:ident = $text:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($arg: $ty),*) -> $out {
            let out: $out;
            // SAFETY: the instruction computes on registers alone.
            unsafe { asm!($text, out($out_class) out, $(in($class) $arg,)* options(pure, nomem, nostack)) };
            out
        }
    )*};
}

instructions! {
    /// Picks four of the eight bytes of `low` and `high`. Each hexadecimal digit of `select` is the index of one.
    fn permute(low: u32 as reg32, high: u32 as reg32, select: u32 as reg32) -> u32 as reg32 = "prmt.b32 {}, {}, {}, {};";
    /// `a & b & c` in one instruction, which ptxas does not form by itself from results of predicated instructions.
    fn and_3(a: u32 as reg32, b: u32 as reg32, c: u32 as reg32) -> u32 as reg32 = "lop3.b32 {}, {}, {}, {}, 0x80;";
    /// Rounds two numbers to `f16`, and packs them in one word.
    fn pack_f16x2(low: f32 as reg32, high: f32 as reg32) -> u32 as reg32 = "cvt.rn.f16x2.f32 {0}, {2}, {1};";
    /// Saturates two numbers to bytes, which become the result's low half. The low half of `rest` becomes its high
    /// half.
    fn pack_bytes(low: i32 as reg32, high: i32 as reg32, rest: u32 as reg32) -> u32 as reg32 = "cvt.pack.sat.u8.s32.b32 {0}, {2}, {1}, {3};";
    /// Saturates two numbers to 16 bits, and packs them in one word.
    fn pack_u16(low: i32 as reg32, high: i32 as reg32) -> u32 as reg32 = "cvt.pack.sat.u16.s32 {0}, {2}, {1};";
    fn pack_i16(low: i32 as reg32, high: i32 as reg32) -> u32 as reg32 = "cvt.pack.sat.s16.s32 {0}, {2}, {1};";
    /// `value` times a power of two. It rounds towards zero, so a finite number never overflows to infinity.
    fn scale_f32(value: f32 as reg32, factor: f32 as reg32) -> f32 as reg32 = "mul.rz.f32 {}, {}, {};";
    fn scale_f64(value: f64 as reg64, factor: f64 as reg64) -> f64 as reg64 = "mul.rz.f64 {}, {}, {};";
    /// The minimum of each of two pairs of `f16`, none of which is NaN. This and the next three need sm_80.
    fn min_f16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "min.f16x2 {}, {}, {};";
    fn max_f16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "max.f16x2 {}, {}, {};";
    /// The minimum, or NaN if either is NaN. -0 is less than 0.
    fn min_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "min.NaN.f32 {}, {}, {};";
    fn max_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "max.NaN.f32 {}, {}, {};";
    /// 2 to the power `value`, within two units in the last place, or 0 where that is subnormal.
    fn exp2(value: f32 as reg32) -> f32 as reg32 = "ex2.approx.ftz.f32 {}, {};";
    /// The nearest integer, with ties to even.
    fn round_to_i32(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s32.f32 {}, {};";
    /// Rounds towards zero and saturates. Rust's `as` takes four more instructions.
    fn f32_to_u32(value: f32 as reg32) -> u32 as reg32 = "cvt.rzi.u32.f32 {}, {};";
    fn f64_to_u32(value: f64 as reg64) -> u32 as reg32 = "cvt.rzi.u32.f64 {}, {};";
    /// `total` plus the absolute differences of the four bytes of `a` and `b`.
    fn add_byte_distances(a: u32 as reg32, b: u32 as reg32, total: u32 as reg32) -> u32 as reg32 = "vabsdiff4.u32.u32.u32.add {}, {}, {}, {};";
    /// The upper half of the product.
    fn multiply_high(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "mul.hi.u32 {}, {}, {};";
    /// `a * b + c`, wrapping. Written in Rust, a loop-invariant factor would be widened once and occupy two registers.
    fn multiply_wide(a: u32 as reg32, b: u32 as reg32, c: u64 as reg64) -> u64 as reg64 = "mad.wide.u32 {}, {}, {}, {};";
    fn multiply_f16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "mul.rn.f16x2 {}, {}, {};";
    fn fma_f16x2(a: u32 as reg32, b: u32 as reg32, c: u32 as reg32) -> u32 as reg32 = "fma.rn.f16x2 {}, {}, {}, {};";
    fn f16_to_f32(bits: u16 as reg16) -> f32 as reg32 = "cvt.f32.f16 {}, {};";
    fn f32_to_f16(value: f32 as reg32) -> u16 as reg16 = "cvt.rn.f16.f32 {}, {};";
    /// `1 / value` within one unit in the last place, for a normal `value`.
    fn reciprocal(value: f32 as reg32) -> f32 as reg32 = "rcp.approx.ftz.f32 {}, {};";
    /// `1 / sqrt(value)` within two units in the last place, for a normal `value`.
    fn reciprocal_sqrt(value: f32 as reg32) -> f32 as reg32 = "rsqrt.approx.ftz.f32 {}, {};";
    /// Roughly the logarithm to base 2. A subnormal `value` counts as 0.
    fn log2(value: f32 as reg32) -> f32 as reg32 = "lg2.approx.ftz.f32 {}, {};";
    /// The nearest whole number, with ties to even.
    fn round_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rni.f32.f32 {}, {};";
    fn round_f64(value: f64 as reg64) -> f64 as reg64 = "cvt.rni.f64.f64 {}, {};";
    fn floor_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rmi.f32.f32 {}, {};";
    fn floor_f64(value: f64 as reg64) -> f64 as reg64 = "cvt.rmi.f64.f64 {}, {};";
    fn floor_to_i32(value: f32 as reg32) -> i32 as reg32 = "cvt.rmi.s32.f32 {}, {};";
    /// The nearest `bf16`, with ties to even. It needs sm_80.
    fn f32_to_bf16(value: f32 as reg32) -> u16 as reg16 = "cvt.rn.bf16.f32 {}, {};";
    /// Two halves as one word. Unlike a `permute`, ptxas merges it with the roundings of two 16-bit floats into one instruction.
    fn pack_halves(low: u16 as reg16, high: u16 as reg16) -> u32 as reg32 = "mov.b32 {}, {{{}, {}}};";
}

#[inline(always)]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    fmaf32(a, b, c)
}

#[inline(always)]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    fmaf64(a, b, c)
}

#[inline(always)]
pub fn sqrt_f64(value: f64) -> f64 {
    sqrtf64(value)
}

//! An element-wise loop that works in blocks of a fixed length.
//!
//! The naive loop is `for i in 0..len { out[i] = f(a[i], b[i]) }`. For that, the compiler emits a vector loop, a test for
//! aliasing and two remainder loops, and a scalar operand needs further versions. There are hundreds of functions and
//! types, for three instruction sets, so this loop has only the vector part:
//!
//! 1. A block is computed into a local array, and then stored. Nothing can alias that array.
//! 2. The last block of a row overlaps the one before it, so there is no remainder.
//! 3. A scalar operand is one block of copies, whose column index is masked to 0.
//!
//! A loop also prefetches the operands that stream from or to memory. The hardware's prefetcher loses its lead whenever a
//! program's other loops run, since those touch only the L1 cache.

use crate::spec::number::Number;
use pulp::{Arch, Simd, WithSimd};
use std::{marker::PhantomData, mem::MaybeUninit};

/// The elements of a block: one AVX-512 vector of bytes.
pub const BLOCK: usize = 64;

/// How far ahead of a block its stream is prefetched: a whole tile of an expression.
const PREFETCHED_BYTES: usize = 4 << 10;

/// Room for one block of any type.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Padded(pub [u64; BLOCK]);

/// Evaluates `$body` with `$name` as the unsigned integer of `$size` bytes.
macro_rules! with_width {
    ($size:expr, $name:ident => $body:expr) => {
        with_width!(@ $size, $name, $body, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    (@ $size:expr, $name:ident, $body:expr, $($bytes:pat => $concrete:ty),*) => {
        match $size {$(
            $bytes => {
                type $name = $concrete;
                $body
            }
        )*}
    };
}
pub(in crate::ops) use with_width;

/// Rows of contiguous elements.
#[derive(Clone, Copy)]
pub struct Argument {
    pub first: *mut u8,
    /// In bytes.
    pub row_stride: isize,
    /// All ones, or 0 if each row is a single block that repeats.
    column_mask: usize,
    /// Whether the memory that follows is likely to be used soon, and not to be in the cache.
    pub is_streamed: bool,
}

impl Argument {
    pub fn rows(first: *mut u8, row_stride: isize) -> Self {
        Self { first, row_stride, column_mask: usize::MAX, is_streamed: false }
    }

    /// Each row is one block of equal elements.
    pub fn repeated(first: *mut u8, row_stride: isize) -> Self {
        Self { first, row_stride, column_mask: 0, is_streamed: false }
    }

    /// The address of a block. If the argument is streamed and the loop `prefetches`, it prefetches a later block.
    #[inline(always)]
    fn block<T>(&self, row: usize, column: usize, prefetches: bool) -> *mut T {
        let start = self.first.wrapping_offset(row as isize * self.row_stride);
        let block = start.cast::<T>().wrapping_add(column & self.column_mask);
        if prefetches && self.is_streamed {
            prefetch_block(block.wrapping_byte_add(PREFETCHED_BYTES));
        }
        block
    }
}

#[inline(always)]
fn prefetch_block<T>(first: *const T) {
    // A block has one cache line for each byte of an element.
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of::<T>() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the instruction, and it may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(first.wrapping_byte_add(line * BLOCK).cast()) }
    }
    let _ = first;
}

pub struct LoopCall {
    /// Those past the function's arity are not read.
    pub arguments: [Argument; 3],
    pub out: Argument,
    pub rows: usize,
    /// At least [`BLOCK`].
    pub columns: usize,
}

impl LoopCall {
    /// Calls `work` with the addresses of each block of the arguments, and of the output.
    #[inline(always)]
    pub fn for_each_block<A, B, Out>(&self, work: impl Fn(*const A, *const B, *const B, *mut Out)) {
        let Self { arguments: [a, b, c], out, rows, columns } = *self;
        let out = Argument { column_mask: usize::MAX, ..out };
        // A block of bytes takes so few instructions that the tests would slow the loop down.
        let prefetches = size_of::<A>().max(size_of::<B>()).max(size_of::<Out>()) > 1;
        for row in 0..rows {
            let mut next = 0;
            while next < columns {
                let column = next.min(columns - BLOCK);
                work(
                    a.block(row, column, prefetches),
                    b.block(row, column, prefetches),
                    c.block(row, column, prefetches),
                    out.block(row, column, prefetches),
                );
                next += BLOCK;
            }
        }
    }
}

/// # Safety
///
/// The call's arguments and output have its rows and columns, of the function's types, and no other thread uses the
/// output. The output overlaps no argument. If the columns are whole blocks, it may also be exactly an argument.
pub type BlockLoop = unsafe fn(Arch, &LoopCall);

/// A function of one element of each argument.
pub trait ElementFunction {
    type First: Number;
    /// The type of the second and the third argument.
    type Other: Number;
    type Output: Number;
    const ARITY: usize;
    const HAS_RARE_PATH: bool = false;

    fn common(a: Self::First, b: Self::Other, c: Self::Other) -> Self::Output;

    /// Whether the result must come from [`rare`](Self::rare), which need not vectorise.
    #[inline(always)]
    fn is_rare(_: Self::First, _: Self::Other) -> bool {
        false
    }

    fn rare(a: Self::First, b: Self::Other) -> Self::Output {
        Self::common(a, b, b)
    }
}

/// The [`BlockLoop`] of `F`.
pub unsafe fn block_loop<F: ElementFunction>(arch: Arch, call: &LoopCall) {
    arch.dispatch(Blocks::<F>(call, PhantomData))
}

/// The inner loop, which pulp compiles for each instruction set. Its call is as [`BlockLoop`] requires.
struct Blocks<'a, F>(&'a LoopCall, PhantomData<F>);

impl<F: ElementFunction> WithSimd for Blocks<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        self.0.for_each_block(
            #[inline(always)]
            // SAFETY: the call's arguments and output have these blocks.
            |a, b, c, out| unsafe { block::<F>(a, b, c, out) },
        )
    }
}

/// # Safety
///
/// The output and the function's arguments each hold a block.
#[inline(always)]
unsafe fn block<F: ElementFunction>(
    a: *const F::First,
    b: *const F::Other,
    c: *const F::Other,
    out: *mut F::Output,
) {
    let mut results = MaybeUninit::<[F::Output; BLOCK]>::uninit();
    let results = results.as_mut_ptr().cast::<F::Output>();
    let (mut i, mut any_rare) = (0, false);
    // SAFETY: as the caller says, and every result is written before it is read.
    unsafe {
        while i < BLOCK {
            let x = *a.add(i);
            let y = if F::ARITY > 1 { *b.add(i) } else { F::Other::ZERO };
            let z = if F::ARITY > 2 { *c.add(i) } else { y };
            *results.add(i) = F::common(x, y, z);
            if F::HAS_RARE_PATH {
                any_rare |= F::is_rare(x, y);
            }
            i += 1;
        }
        if F::HAS_RARE_PATH && any_rare {
            for i in 0..BLOCK {
                let (x, y) = (*a.add(i), if F::ARITY > 1 { *b.add(i) } else { F::Other::ZERO });
                if F::is_rare(x, y) {
                    *results.add(i) = F::rare(x, y);
                }
            }
        }
        out.copy_from_nonoverlapping(results, BLOCK)
    }
}

//! Runs a `#[block]` function once for each block of a part of the grid, and makes its arguments.

pub use crate::spec::custom::Part;
use crate::{
    Array, AtomicNumber, Atomics, Block, Row, Shared, Tile,
    blocks::State,
    simt::{self, WARP},
};
use alloc::vec;
use bytemuck::Pod;

/// What each shared array is aligned to: the widest access.
const SHARED_ALIGNMENT: usize = 16;

/// One call of the function. Every argument borrows it, so that none outlives the call.
pub struct Invocation {
    state: State,
    index: [usize; 2],
    shared: *mut u8,
}

/// The type of a parameter that takes shared memory.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an array of `Pod` items in shared memory")]
pub unsafe trait SharedParameter<'a> {
    /// A multiple of 16.
    const BYTES: usize;

    /// `offset` is a multiple of 16, and no other parameter has any of the bytes from there on.
    unsafe fn at(invocation: &'a Invocation, offset: usize) -> Self;
}

// SAFETY: the bytes hold every row with its padding.
unsafe impl<'a, T: Pod, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> SharedParameter<'a>
    for Shared<'a, T, ROWS, COLUMNS, PADDING>
{
    const BYTES: usize = {
        assert!(align_of::<T>() <= SHARED_ALIGNMENT, "a shared item can be aligned to at most 16 bytes");
        assert!(size_of::<T>() * ROWS * COLUMNS > 0, "a shared array cannot be empty");
        (ROWS * (COLUMNS + PADDING) * size_of::<T>()).next_multiple_of(SHARED_ALIGNMENT)
    };

    #[inline(always)]
    unsafe fn at(invocation: &'a Invocation, offset: usize) -> Self {
        Self::new(invocation.shared(offset).cast())
    }
}

/// The `THREADS` of a `Block<THREADS>`.
pub const fn checked_threads(threads: usize) -> usize {
    assert!(
        threads.is_multiple_of(WARP) && threads > 0 && threads <= 1024,
        "a block has 32, 64, .. or 1024 threads"
    );
    threads
}

/// A side of a `Tile`. Positions within a tile are counted in 32 bits.
pub const fn checked_side(side: usize) -> usize {
    assert!(side > 0 && side <= 1 << 15, "a side of a tile has 1 to 32,768 items");
    side
}

impl Invocation {
    #[inline(always)]
    pub(crate) unsafe fn shared(&self, offset: usize) -> *mut u8 {
        self.shared.add(offset)
    }

    #[inline(always)]
    pub unsafe fn block<const THREADS: usize>(&self) -> Block<'_, THREADS> {
        Block { state: &self.state, index: self.index }
    }

    #[inline(always)]
    pub unsafe fn tile<T, const ROWS: usize, const COLUMNS: usize>(
        &self,
        output: *mut T,
        shape: [usize; 2],
    ) -> Tile<'_, T, ROWS, COLUMNS> {
        self.state.unstored.update(|count| count + 1);
        Tile::new(output, shape, self.index)
    }

    #[inline(always)]
    pub unsafe fn row<T>(&self, output: *mut T, [_, width]: [usize; 2]) -> Row<'_, T> {
        self.state.unstored.update(|count| count + u32::from(width > 0));
        Row::new(output, width, self.index[0])
    }

    #[inline(always)]
    pub unsafe fn atomics<'a, T: AtomicNumber, const N: usize>(
        &'a self,
        table: &'a [T::Atomic],
        shape: [usize; N],
    ) -> Atomics<'a, T, N> {
        Atomics(Array::from_parts(table, shape))
    }

    /// Calls `function` for the block at `[y, x]` within `part`. A grid that has no columns lies along x.
    #[inline(always)]
    fn run<const HAS_COLUMNS: bool>(
        part: &Part,
        [y, x]: [u32; 2],
        shared: *mut u8,
        function: impl Fn(&Self),
    ) {
        let [y, x] = [part.origin[1] as usize + y as usize, part.origin[2] as usize + x as usize];
        let invocation =
            Self { state: State::new(), index: if HAS_COLUMNS { [y, x] } else { [x, 0] }, shared };
        function(&invocation);
        // A new result is not zeroed, so an item that is left out could be read though it was never written.
        assert!(
            invocation.state.unstored.get() == 0,
            "the kernel has returned without storing all of its output"
        );
    }
}

/// The launch has a block for each index of `part`, and dynamic shared memory for the function's shared arrays.
#[inline(always)]
pub unsafe fn blocks<const THREADS: usize, const RESIDENT: usize, const HAS_COLUMNS: bool>(
    part: &Part,
    function: impl Fn(&Invocation),
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let [x, y, _] = simt::block_index();
    Invocation::run::<HAS_COLUMNS>(part, [y, x], simt::dynamic_shared().pointer(), function);
}

#[inline(always)]
pub unsafe fn blocks_on_cpu<const HAS_COLUMNS: bool>(
    part: &Part,
    shared_bytes: usize,
    function: impl Fn(&Invocation),
) {
    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    struct Vector([u8; SHARED_ALIGNMENT]);

    let mut shared = vec![Vector([0; SHARED_ALIGNMENT]); shared_bytes / SHARED_ALIGNMENT];
    for y in 0..part.extent[1] {
        for x in 0..part.extent[2] {
            Invocation::run::<HAS_COLUMNS>(part, [y, x], shared.as_mut_ptr().cast(), &function);
        }
    }
}

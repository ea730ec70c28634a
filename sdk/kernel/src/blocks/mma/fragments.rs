//! Fragments and accumulators: matrices whose items are spread over a warp's registers.
//!
//! The lanes hold different parts of a fragment, so none of these types can be compared, printed or cast to bytes. The items
//! reach only closures that may differ between threads, and that cannot use a [`Warp`].

use super::{Half, Matrix, PerWarp, SIDE, Warp, device, matrix::check_fragment};
use crate::{
    Block, Destination,
    blocks::{IS_GPU, scope::per_thread},
    drivers::vectors,
    simt::WARP,
};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The longest side of a fragment.
pub(super) const MOST_SIDE: usize = 128;

/// The most sums of an accumulator. They take 192 of a thread's 255 registers.
pub(super) const MOST_SUMS: usize = 192 * WARP;

const fn check_side(side: usize) {
    assert!(
        side > 0 && side <= MOST_SIDE && side.is_multiple_of(SIDE),
        "a side of a fragment or an accumulator has 16, 32, .. or 128 items"
    );
}

/// The first factor of a product: `ROWS` by 16 items.
#[derive(Clone, Copy)]
pub struct FragmentA<T, const ROWS: usize>(device::Factor<ROWS>, PhantomData<T>);

/// The second factor of a product: 16 by `COLUMNS` items.
#[derive(Clone, Copy)]
pub struct FragmentB<T, const COLUMNS: usize>(device::Factor<COLUMNS>, PhantomData<T>);

/// `ROWS` by `COLUMNS` sums of `f32`. Each side is a multiple of 16, up to 128, and there are at most 6,144 sums.
#[derive(Clone, Copy)]
pub struct Accumulator<const ROWS: usize, const COLUMNS: usize>(device::Sums<ROWS, COLUMNS>);

impl Warp {
    /// An accumulator of zeros.
    #[inline(always)]
    pub fn zeros<const ROWS: usize, const COLUMNS: usize>(self) -> Accumulator<ROWS, COLUMNS> {
        const {
            check_side(ROWS);
            check_side(COLUMNS);
            assert!(
                ROWS * COLUMNS <= MOST_SUMS,
                "an accumulator of over 6,144 sums does not fit a warp's registers"
            );
        }
        Accumulator(device::Sums::ZEROS)
    }

    /// Loads the `ROWS` by 16 items of `matrix` from `origin` on. Items beyond an `Array`'s edge are zeros.
    ///
    /// # Panics
    ///
    /// If the matrix is in shared memory, unless the fragment lies within it, and starts at multiples of 8.
    #[inline(always)]
    #[track_caller]
    pub fn load_a<T: Half, const ROWS: usize, M: Matrix<T>>(
        self,
        matrix: &M,
        origin: [usize; 2],
    ) -> FragmentA<T, ROWS> {
        const { check_side(ROWS) };
        check_fragment::<T, M>(origin, [ROWS, SIDE]);
        // SAFETY: the fragment has been checked.
        FragmentA(unsafe { device::Factor::load::<T, M, false>(self, matrix, origin) }, PhantomData)
    }

    /// Loads the 16 by `COLUMNS` items of `matrix` from `origin` on, as [`load_a`](Self::load_a) does.
    #[inline(always)]
    #[track_caller]
    pub fn load_b<T: Half, const COLUMNS: usize, M: Matrix<T>>(
        self,
        matrix: &M,
        origin: [usize; 2],
    ) -> FragmentB<T, COLUMNS> {
        const { check_side(COLUMNS) };
        check_fragment::<T, M>(origin, [SIDE, COLUMNS]);
        // SAFETY: the fragment has been checked.
        FragmentB(unsafe { device::Factor::load::<T, M, true>(self, matrix, origin) }, PhantomData)
    }
}

impl<const ROWS: usize, const COLUMNS: usize> Accumulator<ROWS, COLUMNS> {
    /// Adds the matrix product of `a` and `b`: `wmma::mma_sync`.
    #[inline(always)]
    pub fn multiply_add<T: Half>(&mut self, warp: Warp, a: FragmentA<T, ROWS>, b: FragmentB<T, COLUMNS>) {
        self.0.multiply_add::<T>(warp, &a.0, &b.0)
    }

    /// Replaces each sum by `change([y, x], sum)`, where the position is within this accumulator.
    #[inline(always)]
    pub fn map(mut self, warp: Warp, change: impl Fn([usize; 2], f32) -> f32 + Sync) -> Self {
        per_thread(
            #[inline(always)]
            || {
                self.0.for_pairs(
                    warp,
                    #[inline(always)]
                    |[y, x], pair| *pair = [change([y, x], pair[0]), change([y, x + 1], pair[1])],
                )
            },
        );
        self
    }

    /// The same sums, with their products software-pipelined.
    #[inline(always)]
    pub fn pipelined<T: Half>(self) -> Pipelined<T, ROWS, COLUMNS> {
        let (a, b) =
            (FragmentA(device::Factor::ZEROS, PhantomData), FragmentB(device::Factor::ZEROS, PhantomData));
        Pipelined { sums: self, a, b }
    }
}

/// An accumulator that computes each product one call late.
///
/// A warp would otherwise wait for its fragments after every barrier, with the tensor cores idle. This way it multiplies
/// the previous fragments while the next ones load, at the cost of their registers.
#[derive(Clone, Copy)]
pub struct Pipelined<T, const ROWS: usize, const COLUMNS: usize> {
    sums: Accumulator<ROWS, COLUMNS>,
    /// The factors whose product is still to be added. They are zeros at first.
    a: FragmentA<T, ROWS>,
    b: FragmentB<T, COLUMNS>,
}

impl<T: Half, const ROWS: usize, const COLUMNS: usize> Pipelined<T, ROWS, COLUMNS> {
    /// As [`Accumulator::multiply_add`].
    #[inline(always)]
    pub fn multiply_add(&mut self, warp: Warp, a: FragmentA<T, ROWS>, b: FragmentB<T, COLUMNS>) {
        self.sums.multiply_add(warp, self.a, self.b);
        (self.a, self.b) = (a, b);
    }
}

/// An [`Accumulator`], [`Pipelined`] or not.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an accumulator")]
pub trait Sums<const ROWS: usize, const COLUMNS: usize>: Copy {
    /// The sums of all products so far.
    fn finish(self, warp: Warp) -> Accumulator<ROWS, COLUMNS>;
}

impl<const ROWS: usize, const COLUMNS: usize> Sums<ROWS, COLUMNS> for Accumulator<ROWS, COLUMNS> {
    #[inline(always)]
    fn finish(self, _: Warp) -> Self {
        self
    }
}

impl<T: Half, const ROWS: usize, const COLUMNS: usize> Sums<ROWS, COLUMNS> for Pipelined<T, ROWS, COLUMNS> {
    #[inline(always)]
    fn finish(mut self, warp: Warp) -> Accumulator<ROWS, COLUMNS> {
        self.sums.multiply_add(warp, self.a, self.b);
        self.sums
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Stores `item([y, x], sum)` for each of the warps' sums, where the position is within `destination`. The
    /// accumulators must cover `destination` exactly, and lie in it in row-major order.
    ///
    /// `item` is the epilogue, and is not called for positions beyond an output's edge.
    #[inline(always)]
    pub fn store_fragments<
        T: Pod,
        const ROWS: usize,
        const COLUMNS: usize,
        const HEIGHT: usize,
        const WIDTH: usize,
    >(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        sums: &PerWarp<impl Sums<HEIGHT, WIDTH>>,
        item: impl Fn([usize; 2], f32) -> T + Sync,
    ) {
        const {
            assert!(
                ROWS.is_multiple_of(HEIGHT)
                    && COLUMNS.is_multiple_of(WIDTH)
                    && (ROWS / HEIGHT) * (COLUMNS / WIDTH) * WARP == THREADS,
                "the warps' accumulators must cover the destination exactly"
            )
        };
        let area = destination.open(self.state);
        // A lane holds its sums in pairs. Away from the edges, each pair is one store with no test.
        let has_vectors = IS_GPU
            && area.extent == [ROWS, COLUMNS]
            && vectors::suits::<[T; 2]>(area.start.addr() | (area.pitch * size_of::<T>()));
        self.for_warps(
            #[inline(always)]
            |warp| {
                let (mut sums, across) = (sums[warp].finish(warp).0, COLUMNS / WIDTH);
                let [top, left] = [warp.index() / across * HEIGHT, warp.index() % across * WIDTH];
                // SAFETY: each position is within the area, and belongs to one lane of one warp.
                per_thread(
                    #[inline(always)]
                    || unsafe {
                        if has_vectors {
                            sums.for_pairs(
                                warp,
                                #[inline(always)]
                                |[y, x], pair| {
                                    let [y, x] = [top + y, left + x];
                                    let items = [item([y, x], pair[0]), item([y, x + 1], pair[1])];
                                    vectors::write(area.at([y, x]).cast(), items);
                                },
                            )
                        } else {
                            sums.for_pairs(
                                warp,
                                #[inline(always)]
                                |[y, x], pair| {
                                    crate::unroll::<2>(
                                        #[inline(always)]
                                        |i| {
                                            let position = [top + y, left + x + i];
                                            if area.contains(position) {
                                                area.at(position).write(item(position, pair[i]));
                                            }
                                        },
                                    )
                                },
                            )
                        }
                    },
                );
            },
        );
    }
}

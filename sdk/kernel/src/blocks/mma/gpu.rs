//! A GPU spreads a fragment over the registers of a warp, in the layout of `mma.m16n8k16`.
//!
//! A fragment is made of *squares* of 16x16 items, and a square of four *quadrants* of 8x8. Lane `4 * g + p` holds one pair
//! of items from each quadrant: pair `p` of row `g`, or in the second factor, pair `p` of column `g`.
//!
//! ```text
//!             columns 0-7    columns 8-15
//! rows 0-7    quadrant 0     quadrant 2
//! rows 8-15   quadrant 1     quadrant 3
//! ```
//!
//! The arrays here have room for the largest fragment. Every index is a constant, so only the part in use takes registers.

use super::{
    CHUNK, Half, Matrix, SIDE, Warp,
    fragments::{MOST_SIDE, MOST_SUMS},
    instructions::{has_sm_80, load_matrices, mma_bf16, mma_k8},
    matrix::{in_memory, item_at},
};
use crate::{blocks::scope::privileged, drivers::vectors::unrolled, simt, unroll};
use bytemuck::cast;

/// The lanes that share a row of a quadrant.
const PAIRS: usize = CHUNK / 2;

/// Calls `body` for each square along a side of `LEN` items, with no loop.
#[inline(always)]
fn squares<const LEN: usize>(mut body: impl FnMut(usize)) {
    unrolled!(square < LEN / SIDE, body(square));
}

/// Calls `body(row, column, index)` for each square of an accumulator.
#[inline(always)]
fn all_squares<const ROWS: usize, const COLUMNS: usize>(mut body: impl FnMut(usize, usize, usize)) {
    squares::<ROWS>(
        #[inline(always)]
        |row| {
            squares::<COLUMNS>(
                #[inline(always)]
                |column| body(row, column, row * (COLUMNS / SIDE) + column),
            )
        },
    );
}

/// The position of a quadrant in its square.
#[inline(always)]
fn corner(quadrant: usize) -> [usize; 2] {
    [quadrant % 2 * CHUNK, quadrant / 2 * CHUNK]
}

/// A lane's row and pair within each quadrant: `groupID` and `threadID_in_group` in the PTX ISA.
#[inline(always)]
fn row_and_pair(warp: Warp) -> [usize; 2] {
    [warp.lane as usize / PAIRS, warp.lane as usize % PAIRS]
}

/// This lane's packed pair from each quadrant of each square.
#[derive(Clone, Copy)]
pub struct Factor<const LEN: usize>([[u32; 4]; MOST_SIDE / SIDE]);

impl<const LEN: usize> Factor<LEN> {
    pub const ZEROS: Self = Self([[0; 4]; _]);

    /// # Safety
    ///
    /// `check_fragment` has passed.
    #[inline(always)]
    pub unsafe fn load<T: Half, M: Matrix<T>, const IS_B: bool>(
        warp: Warp,
        matrix: &M,
        origin: [usize; 2],
    ) -> Self {
        let mut factor = Self::ZEROS;
        squares::<LEN>(
            #[inline(always)]
            |square| {
                let [top, left] = if IS_B { [0, square * SIDE] } else { [square * SIDE, 0] };
                if const { M::SHARED_SHAPE.is_some() } {
                    // Each lane gives the address of one row of one quadrant.
                    let ([y, x], row) = (corner(warp.lane as usize / CHUNK), warp.lane % CHUNK as u32);
                    let corner = [(origin[0] + y) as u32 + top as u32, (origin[1] + x) as u32 + left as u32];
                    let [top, left] = in_memory::<T, M, _>(corner);
                    let address = matrix.address(top, row, left);
                    factor.0[square] = privileged(
                        #[inline(always)]
                        || load_matrices(address, IS_B != M::IS_TRANSPOSED),
                    );
                } else {
                    let [line, pair] = row_and_pair(warp);
                    unroll::<4>(
                        #[inline(always)]
                        |quadrant| {
                            let [y, x] = corner(quadrant);
                            let bits = |i: usize| {
                                let [down, across] =
                                    if IS_B { [2 * pair + i, line] } else { [line, 2 * pair + i] };
                                u32::from(cast::<T, u16>(item_at(
                                    matrix,
                                    origin,
                                    [top + y + down, left + x + across],
                                )))
                            };
                            factor.0[square][quadrant] = bits(0) | bits(1) << 16;
                        },
                    );
                }
            },
        );
        factor
    }
}

/// This lane's pair from each quadrant of each square, with the squares in row-major order.
#[derive(Clone, Copy)]
pub struct Sums<const ROWS: usize, const COLUMNS: usize>([[[f32; 2]; 4]; MOST_SUMS / (SIDE * SIDE)]);

impl<const ROWS: usize, const COLUMNS: usize> Sums<ROWS, COLUMNS> {
    pub const ZEROS: Self = Self([[[0.0; 2]; 4]; _]);

    #[inline(always)]
    pub fn multiply_add<T: Half>(&mut self, warp: Warp, a: &Factor<ROWS>, b: &Factor<COLUMNS>) {
        // SAFETY: only warp-uniform code has a `Warp`, so all lanes are here.
        privileged(
            #[inline(always)]
            || unsafe {
                if has_sm_80() {
                    self.add_products(
                        a,
                        b,
                        #[inline(always)]
                        |a, b, sums| if T::IS_F16 { simt::mma(a, b, sums) } else { mma_bf16(a, b, sums) },
                    )
                } else if T::IS_F16 {
                    self.add_products(
                        a,
                        b,
                        #[inline(always)]
                        |a, b, sums| mma_k8([a[2], a[3]], b[1], mma_k8([a[0], a[1]], b[0], sums)),
                    )
                } else {
                    self.multiply_add_by_shuffles(warp, a, b)
                }
            },
        )
    }

    /// `product` is a multiply-add of 16x16 by 16x8 items, so each square takes two.
    #[inline(always)]
    fn add_products(
        &mut self,
        a: &Factor<ROWS>,
        b: &Factor<COLUMNS>,
        product: impl Fn([u32; 4], [u32; 2], [f32; 4]) -> [f32; 4],
    ) {
        all_squares::<ROWS, COLUMNS>(
            #[inline(always)]
            |row, column, square| {
                let (sums, b) = (&mut self.0[square], &b.0[column]);
                unroll::<2>(
                    #[inline(always)]
                    |half| {
                        let [upper, lower] = [2 * half, 2 * half + 1];
                        let before = [sums[upper][0], sums[upper][1], sums[lower][0], sums[lower][1]];
                        let after = product(a.0[row], [b[upper], b[lower]], before);
                        (sums[upper], sums[lower]) = ([after[0], after[1]], [after[2], after[3]]);
                    },
                );
            },
        );
    }

    /// The tensor cores of sm_75 have no `bf16`, so each lane fetches its rows and columns from the lanes that hold them.
    #[inline(always)]
    unsafe fn multiply_add_by_shuffles(&mut self, warp: Warp, a: &Factor<ROWS>, b: &Factor<COLUMNS>) {
        let [row, own_pair] = row_and_pair(warp);
        // Opaque to LLVM, which would otherwise unroll this long loop.
        for pair in 0..simt::opaque(PAIRS as i32) as usize {
            let fetch = |word: u32, line: usize| simt::shuffle(word, (line * PAIRS + pair) as u32);
            let (mut rows, mut columns) = (*a, [*b; 2]);
            rows.for_words(
                #[inline(always)]
                |word| *word = fetch(*word, row),
            );
            columns[0].for_words(
                #[inline(always)]
                |word| *word = fetch(*word, 2 * own_pair),
            );
            columns[1].for_words(
                #[inline(always)]
                |word| *word = fetch(*word, 2 * own_pair + 1),
            );
            unroll::<2>(
                #[inline(always)]
                |side| {
                    self.add_products(
                        &rows,
                        &columns[side],
                        #[inline(always)]
                        |a, b, mut sums| {
                            sums[side] = dot_bf16(a[2], b[1], dot_bf16(a[0], b[0], sums[side]));
                            sums[2 + side] = dot_bf16(a[3], b[1], dot_bf16(a[1], b[0], sums[2 + side]));
                            sums
                        },
                    )
                },
            );
        }
    }

    /// Visits this lane's pairs of sums, with the position of the first of each.
    #[inline(always)]
    pub fn for_pairs(&mut self, warp: Warp, mut visit: impl FnMut([usize; 2], &mut [f32; 2])) {
        let [line, pair] = row_and_pair(warp);
        all_squares::<ROWS, COLUMNS>(
            #[inline(always)]
            |row, column, square| {
                unroll::<4>(
                    #[inline(always)]
                    |quadrant| {
                        let [y, x] = corner(quadrant);
                        visit(
                            [line + row * SIDE + y, 2 * pair + column * SIDE + x],
                            &mut self.0[square][quadrant],
                        );
                    },
                )
            },
        );
    }
}

impl<const LEN: usize> Factor<LEN> {
    #[inline(always)]
    fn for_words(&mut self, visit: impl Fn(&mut u32)) {
        squares::<LEN>(
            #[inline(always)]
            |square| {
                unroll::<4>(
                    #[inline(always)]
                    |quadrant| visit(&mut self.0[square][quadrant]),
                )
            },
        );
    }
}

/// `sum` plus the products of two packed pairs of `bf16`, each of which is the upper half of an `f32`.
#[inline(always)]
fn dot_bf16(a: u32, b: u32, sum: f32) -> f32 {
    let sum = simt::fma_f32(f32::from_bits(a << 16), f32::from_bits(b << 16), sum);
    simt::fma_f32(f32::from_bits(a & 0xffff_0000), f32::from_bits(b & 0xffff_0000), sum)
}

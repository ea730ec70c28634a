//! The CPU holds a warp's whole fragments, as plain matrices of `f32`.

use super::{Half, Matrix, SIDE, Warp, matrix::item_at};

/// For each step along the depth, a column of the first factor or a row of the second.
#[derive(Clone, Copy)]
pub struct Factor<const LEN: usize>([[f32; LEN]; SIDE]);

impl<const LEN: usize> Factor<LEN> {
    pub const ZEROS: Self = Self([[0.0; LEN]; SIDE]);

    /// It is `unsafe` only to match the GPU's.
    #[inline(always)]
    pub unsafe fn load<T: Half, M: Matrix<T>, const IS_B: bool>(
        _: Warp,
        matrix: &M,
        origin: [usize; 2],
    ) -> Self {
        let mut factor = Self::ZEROS;
        for (k, line) in factor.0.iter_mut().enumerate() {
            for (i, item) in line.iter_mut().enumerate() {
                *item = item_at(matrix, origin, if IS_B { [k, i] } else { [i, k] }).to_f32();
            }
        }
        factor
    }
}

#[derive(Clone, Copy)]
pub struct Sums<const ROWS: usize, const COLUMNS: usize>([[f32; COLUMNS]; ROWS]);

impl<const ROWS: usize, const COLUMNS: usize> Sums<ROWS, COLUMNS> {
    pub const ZEROS: Self = Self([[0.0; COLUMNS]; ROWS]);

    #[inline(always)]
    #[allow(clippy::extra_unused_type_parameters, reason = "the GPU's instruction depends on the type")]
    pub fn multiply_add<T: Half>(&mut self, _: Warp, a: &Factor<ROWS>, b: &Factor<COLUMNS>) {
        for (y, row) in self.0.iter_mut().enumerate() {
            // A copy of the row stays in vector registers.
            let mut sums = *row;
            for k in 0..SIDE {
                for x in 0..COLUMNS {
                    sums[x] += a.0[k][y] * b.0[k][x];
                }
            }
            *row = sums;
        }
    }

    /// Visits all sums, in pairs of neighbours along a row, with the position of the first.
    #[inline(always)]
    pub fn for_pairs(&mut self, _: Warp, mut visit: impl FnMut([usize; 2], &mut [f32; 2])) {
        for (y, row) in self.0.iter_mut().enumerate() {
            for (i, pair) in row.as_chunks_mut().0.iter_mut().enumerate() {
                visit([y, 2 * i], pair);
            }
        }
    }
}

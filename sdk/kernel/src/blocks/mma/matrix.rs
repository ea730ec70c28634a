//! What fragments are loaded from.

use super::CHUNK;
use crate::{Array, Float, SharedView, bf16, blocks::scope::privileged, f16, simt};

/// `f16` or `bf16`: the types that the tensor cores multiply into `f32`.
///
/// # Safety
///
/// It is for those two types alone.
#[diagnostic::on_unimplemented(message = "the tensor cores multiply `f16` or `bf16`, not `{Self}`")]
pub unsafe trait Half: Float + Send + Sync {
    #[doc(hidden)]
    const IS_F16: bool;
}

// SAFETY: it is one of the two.
unsafe impl Half for f16 {
    const IS_F16: bool = true;
}

// SAFETY: it is one of the two.
unsafe impl Half for bf16 {
    const IS_F16: bool = false;
}

/// What a warp can load a fragment from: an [`Array`] of two axes, a [`SharedView`], a [`StagedTile`](super::StagedTile),
/// or any of those [`Transposed`].
///
/// # Safety
///
/// With a `SHARED_SHAPE`, every address must be that of 16 aligned bytes, which are written and do not change.
#[diagnostic::on_unimplemented(
    message = "a warp cannot load a fragment of `{T}` from `{Self}`",
    label = "pass an `Array` of two axes, a view from `Block::share`, or a tile from `Block::pipeline`"
)]
pub unsafe trait Matrix<T> {
    /// Whether the rows in memory are the matrix's columns. The other items describe the rows in memory.
    #[doc(hidden)]
    const IS_TRANSPOSED: bool = false;

    /// The shape of a matrix in shared memory, which `ldmatrix` loads.
    #[doc(hidden)]
    const SHARED_SHAPE: Option<[usize; 2]>;

    #[doc(hidden)]
    fn item(&self, position: [usize; 2]) -> T;

    /// On a GPU, the shared address of the item at `[top + row, left]`, which is within the shape. `top` and `left` are
    /// multiples of 8, and `row` is less than 8.
    #[doc(hidden)]
    unsafe fn address(&self, _top: u32, _row: u32, _left: u32) -> u32 {
        unreachable!("the matrix is not in shared memory")
    }
}

// SAFETY: it has no shared shape.
unsafe impl<T: Half> Matrix<T> for Array<'_, T, 2> {
    const SHARED_SHAPE: Option<[usize; 2]> = None;

    #[inline(always)]
    fn item(&self, position: [usize; 2]) -> T {
        self.get_or(position, T::ZERO)
    }
}

// SAFETY: the array and its rows are aligned, and nothing writes an array that is viewed.
unsafe impl<T: Half, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Matrix<T>
    for SharedView<'_, T, ROWS, COLUMNS, PADDING>
{
    const SHARED_SHAPE: Option<[usize; 2]> = {
        assert!(
            (COLUMNS + PADDING).is_multiple_of(CHUNK),
            "to load fragments from a shared array, its columns plus its padding must be a multiple of 8"
        );
        Some([ROWS, COLUMNS])
    };

    #[inline(always)]
    fn item(&self, position: [usize; 2]) -> T {
        self[position]
    }

    #[inline(always)]
    unsafe fn address(&self, top: u32, row: u32, left: u32) -> u32 {
        let start = privileged(|| simt::shared_address(self.pointer().cast_mut().cast()));
        start + ((top + row) * (COLUMNS + PADDING) as u32 + left) * size_of::<T>() as u32
    }
}

/// A matrix with its rows and columns exchanged, as `wmma::col_major` reads it. Loading from it costs nothing more.
pub struct Transposed<'a, M>(pub &'a M);

// SAFETY: the addresses are those of `M`.
unsafe impl<T, M: Matrix<T>> Matrix<T> for Transposed<'_, M> {
    const IS_TRANSPOSED: bool = !M::IS_TRANSPOSED;
    const SHARED_SHAPE: Option<[usize; 2]> = M::SHARED_SHAPE;

    #[inline(always)]
    fn item(&self, position: [usize; 2]) -> T {
        self.0.item(position)
    }

    #[inline(always)]
    unsafe fn address(&self, top: u32, row: u32, left: u32) -> u32 {
        self.0.address(top, row, left)
    }
}

/// The position in memory of `M`'s item at `[y, x]`.
#[inline(always)]
pub(super) fn in_memory<T, M: Matrix<T>, N>([y, x]: [N; 2]) -> [N; 2] {
    if M::IS_TRANSPOSED { [x, y] } else { [y, x] }
}

/// The item at `offset` from `origin`.
#[inline(always)]
pub(super) fn item_at<T, M: Matrix<T>>(matrix: &M, origin: [usize; 2], offset: [usize; 2]) -> T {
    matrix.item(in_memory::<T, M, _>([origin[0].wrapping_add(offset[0]), origin[1].wrapping_add(offset[1])]))
}

/// Panics unless `ldmatrix` can load a fragment of this `size` from `origin`, if `M` is in shared memory.
#[inline(always)]
#[track_caller]
pub(super) fn check_fragment<T, M: Matrix<T>>(origin: [usize; 2], size: [usize; 2]) {
    let Some(shape) = M::SHARED_SHAPE else { return };
    let shape = in_memory::<T, M, _>(shape);
    let fits = |axis: usize| size[axis] <= shape[axis] && origin[axis] <= shape[axis] - size[axis];
    assert!(fits(0) && fits(1), "the fragment is out of bounds for the shared array");
    assert!(
        (origin[0] | origin[1]).is_multiple_of(CHUNK),
        "a fragment in shared memory must start at a row and a column that are multiples of 8"
    );
}

//! Any number of element-wise operands, of any types, as nested pairs: `(a, (b, ()))`.

use super::{
    items::Plain,
    vectors::{self, get, put, zeros},
};

/// The first item of an operand's part, and the strides along z, y and x, in bytes.
#[derive(Clone, Copy)]
pub struct Strided<T>(pub *mut T, pub [i64; 3]);

pub trait Operands: Copy {
    /// One item of each.
    type Items: Copy;
    /// `N` adjacent items of each.
    type Vectors<const N: usize>: Copy;

    /// The same operands, from the item at these coordinates on.
    fn moved(self, by: [u32; 3]) -> Self;
    /// Whether adjacent items of a row are adjacent in memory.
    fn has_dense_rows(self) -> bool;
    /// Whether vectors of `N` items can be accessed.
    fn are_aligned<const N: usize>(self) -> bool;

    // These count items, or vectors, in dense rows.
    unsafe fn read(self, index: usize) -> Self::Items;
    unsafe fn write(self, index: usize, items: Self::Items);
    unsafe fn read_vectors<const N: usize>(self, index: usize) -> Self::Vectors<N>;
    unsafe fn write_vectors<const N: usize>(self, index: usize, vectors: Self::Vectors<N>);

    fn zeros<const N: usize>() -> Self::Vectors<N>;
    fn get<const N: usize>(vectors: &Self::Vectors<N>, index: usize) -> Self::Items;
    fn put<const N: usize>(vectors: &mut Self::Vectors<N>, index: usize, items: &Self::Items);
}

impl Operands for () {
    type Items = ();
    type Vectors<const N: usize> = ();

    #[inline(always)]
    fn moved(self, _: [u32; 3]) {}
    #[inline(always)]
    fn has_dense_rows(self) -> bool {
        true
    }
    #[inline(always)]
    fn are_aligned<const N: usize>(self) -> bool {
        true
    }
    #[inline(always)]
    unsafe fn read(self, _: usize) {}
    #[inline(always)]
    unsafe fn write(self, _: usize, _: ()) {}
    #[inline(always)]
    unsafe fn read_vectors<const N: usize>(self, _: usize) {}
    #[inline(always)]
    unsafe fn write_vectors<const N: usize>(self, _: usize, _: ()) {}
    #[inline(always)]
    fn zeros<const N: usize>() {}
    #[inline(always)]
    fn get<const N: usize>(_: &(), _: usize) {}
    #[inline(always)]
    fn put<const N: usize>(_: &mut (), _: usize, _: &()) {}
}

/// The host aligns items in device memory, but not in host memory, where an unaligned access costs nothing.
pub const IS_ALIGNED: bool = cfg!(target_arch = "nvptx64");

impl<T: Plain, Rest: Operands> Operands for (Strided<T>, Rest) {
    type Items = (T, Rest::Items);
    type Vectors<const N: usize> = ([T; N], Rest::Vectors<N>);

    #[inline(always)]
    fn moved(self, by: [u32; 3]) -> Self {
        let (Strided(first, strides), rest) = self;
        let bytes =
            i64::from(by[0]) * strides[0] + i64::from(by[1]) * strides[1] + i64::from(by[2]) * strides[2];
        (Strided(first.wrapping_byte_offset(bytes as isize), strides), rest.moved(by))
    }
    #[inline(always)]
    fn has_dense_rows(self) -> bool {
        (self.0.1[2] == size_of::<T>() as i64) & self.1.has_dense_rows()
    }
    #[inline(always)]
    fn are_aligned<const N: usize>(self) -> bool {
        vectors::suits::<[T; N]>(self.0.0 as usize) & self.1.are_aligned::<N>()
    }
    #[inline(always)]
    unsafe fn read(self, index: usize) -> Self::Items {
        let from = self.0.0.add(index);
        (if IS_ALIGNED { from.read() } else { from.read_unaligned() }, self.1.read(index))
    }
    #[inline(always)]
    unsafe fn write(self, index: usize, (item, rest): Self::Items) {
        let to = self.0.0.add(index);
        if IS_ALIGNED {
            to.write(item)
        } else {
            to.write_unaligned(item)
        }
        self.1.write(index, rest)
    }
    #[inline(always)]
    unsafe fn read_vectors<const N: usize>(self, index: usize) -> Self::Vectors<N> {
        (vectors::read(self.0.0.cast::<[T; N]>().add(index)), self.1.read_vectors(index))
    }
    #[inline(always)]
    unsafe fn write_vectors<const N: usize>(self, index: usize, (vector, rest): Self::Vectors<N>) {
        vectors::write(self.0.0.cast::<[T; N]>().add(index), vector);
        self.1.write_vectors(index, rest)
    }
    #[inline(always)]
    fn zeros<const N: usize>() -> Self::Vectors<N> {
        (zeros(), Rest::zeros())
    }
    #[inline(always)]
    fn get<const N: usize>(vectors: &Self::Vectors<N>, index: usize) -> Self::Items {
        (get(&vectors.0[index]), Rest::get(&vectors.1, index))
    }
    #[inline(always)]
    fn put<const N: usize>(vectors: &mut Self::Vectors<N>, index: usize, items: &Self::Items) {
        put(&mut vectors.0[index], &items.0);
        Rest::put(&mut vectors.1, index, &items.1)
    }
}

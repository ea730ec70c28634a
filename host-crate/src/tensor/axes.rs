//! The methods that tensors and both kinds of view have alike.

/// `$this` is how the methods that make a view take `self`. The type has the fields `dtype` and `geometry`, and a
/// method `with_geometry`.
macro_rules! axis_methods {
    ($this:ty) => {
        /// The type of the elements.
        pub fn dtype(&self) -> $crate::spec::number::DType {
            self.dtype
        }

        /// The length of each axis, the outermost first. There are at most 8.
        pub fn shape(&self) -> &[usize] {
            &self.geometry.shape
        }

        /// For each axis, the elements from one index to the next.
        pub fn strides(&self) -> &[isize] {
            self.geometry.strides()
        }

        /// The number of elements.
        pub fn len(&self) -> usize {
            self.geometry.shape.elements()
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Whether the elements lie row by row with no gaps, as in C.
        pub fn is_contiguous(&self) -> bool {
            self.geometry.is_contiguous()
        }

        /// The indices `range` of `axis`. Nothing is copied.
        pub fn slice(self: $this, axis: usize, range: impl std::ops::RangeBounds<usize>) -> Result<Self> {
            self.geometry.slice(axis, range).map(|geometry| self.with_geometry(geometry))
        }

        /// One `index` of `axis`, which is dropped. Nothing is copied.
        pub fn select(self: $this, axis: usize, index: usize) -> Result<Self> {
            self.geometry.select(axis, index).map(|geometry| self.with_geometry(geometry))
        }

        /// Every `step`th index of `axis`. Nothing is copied.
        pub fn step_by(self: $this, axis: usize, step: usize) -> Result<Self> {
            self.geometry.step_by(axis, step).map(|geometry| self.with_geometry(geometry))
        }

        /// With `axis` reversed. Nothing is copied.
        pub fn flip(self: $this, axis: usize) -> Result<Self> {
            self.geometry.flip(axis).map(|geometry| self.with_geometry(geometry))
        }

        /// With the axes in this order: `[2, 0, 1]` turns interleaved channels into planes. Nothing is copied.
        pub fn permute(self: $this, axes: impl AsRef<[usize]>) -> Result<Self> {
            self.geometry.permute(axes.as_ref()).map(|geometry| self.with_geometry(geometry))
        }

        fn describe(&self, name: &str, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            let mut fields = f.debug_struct(name);
            fields
                .field("dtype", &self.dtype)
                .field("shape", &self.shape())
                .field("strides", &self.strides());
            fields.finish_non_exhaustive()
        }
    };
}

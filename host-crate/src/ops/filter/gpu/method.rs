//! A built candidate: the object that enqueues a filter's launches.

use super::part::FilterPart;
use crate::{
    error::Result,
    exec::BandSize,
    runtime::{GRID_LIMIT, Launcher},
};

/// A method with an intermediate image works in bands, so that the intermediate takes at most about this many bytes.
pub const INTERMEDIATE_BYTES: usize = 256 << 20;
/// The alignment of each nested method's constants, which is that of `cuMemAlloc`.
const CONSTANTS_ALIGNMENT: usize = 256;

pub trait FilterMethod: Send + Sync {
    /// The largest part that one call of `launch` may get, of images that have `rows` rows.
    fn largest_launch(&self, rows: usize) -> BandSize;

    /// The most temporary memory that one call of `launch` takes for a part of this `size`.
    fn temporary_bytes(&self, _size: BandSize) -> usize {
        0
    }

    /// Enqueues the work of `part`.
    ///
    /// # Safety
    ///
    /// `constants` is the device address of the method's constants. The part is no larger than `largest_launch`, has
    /// the shape and alignment that the method was built for, and is memory that `gpu`'s stream may use.
    unsafe fn launch(&self, gpu: Launcher, constants: u64, part: &FilterPart) -> Result<()>;
}

/// The largest band of images of `rows` rows that has at most `affordable` rows in all, or else `fewest` of one image.
pub fn band_within(affordable: usize, fewest: usize, rows: usize) -> BandSize {
    let rows = affordable.max(fewest).min(rows);
    BandSize { images: (affordable / rows).clamp(1, GRID_LIMIT), rows }
}

pub struct BuiltMethod {
    pub method: Box<dyn FilterMethod>,
    /// What its kernels read from global memory, such as weights. The plan uploads these bytes once.
    pub constants: Vec<u8>,
}

impl BuiltMethod {
    pub fn new(method: impl FilterMethod + 'static, constants: Vec<u8>) -> Self {
        Self { method: Box::new(method), constants }
    }

    /// Makes this method a stage of an outer one, and appends its constants to the `outer_constants`.
    pub fn nest(self, outer_constants: &mut Vec<u8>) -> NestedMethod {
        let offset = outer_constants.len().next_multiple_of(CONSTANTS_ALIGNMENT);
        outer_constants.resize(offset, 0);
        outer_constants.extend(self.constants);
        NestedMethod { method: self.method, offset: offset as u64 }
    }
}

/// A method that another method calls. It takes parts of any size, and splits them itself.
pub struct NestedMethod {
    method: Box<dyn FilterMethod>,
    /// Where its constants start within the outer method's.
    offset: u64,
}

impl NestedMethod {
    pub fn temporary_bytes(&self, size: BandSize) -> usize {
        let most = self.method.largest_launch(size.rows);
        self.method.temporary_bytes(BandSize {
            images: size.images.min(most.images),
            rows: size.rows.min(most.rows),
        })
    }

    /// Enqueues a `part` of any size.
    ///
    /// # Safety
    ///
    /// Otherwise as for [`FilterMethod::launch`], with the `constants` of the outer method.
    pub unsafe fn run(&self, gpu: Launcher, constants: u64, part: &FilterPart) -> Result<()> {
        let (most, images) = (self.method.largest_launch(part.rows), part.images.len());
        for image in (0..images).step_by(most.images) {
            for row in (0..part.rows).step_by(most.rows) {
                let band =
                    part.subpart(image..images.min(image + most.images), row..part.rows.min(row + most.rows));
                // SAFETY: as the caller says, and the band is small enough.
                unsafe { self.method.launch(gpu, constants + self.offset, &band)? };
            }
        }
        Ok(())
    }
}

//! Rank filters and the bilateral blur.

use crate::{
    device::ironwarp_device,
    filter::{border_of, ironwarp_border},
    pointer::{borrow, elements},
    status::{Result, ensure, failure, ironwarp_status},
    tensor::{from_one, ironwarp_tensor},
};
use ironwarp::{Bilateral, Footprint, RankFilter};

/// Which places of a window count: one of `IRONWARP_SHAPE_`.
pub type ironwarp_shape = u32;
/// All of them.
pub const IRONWARP_SHAPE_BOX: ironwarp_shape = 0;
/// The disk, ellipse or ball within it. Its sizes are odd.
pub const IRONWARP_SHAPE_DISK: ironwarp_shape = 1;
/// Those whose byte in `places` is not 0.
pub const IRONWARP_SHAPE_PLACES: ironwarp_shape = 2;

/// The window of a rank filter. Fields that are zero give a centred box and a replicated border, so
/// `{.rank = 2, .size = {5, 5}}` is a whole one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_window {
    /// 2 for images, whose last axes are rows, columns and channels, or rows and columns if there are only two.
    /// 3 for volumes, with slices before those; a volume of three axes is grey.
    pub rank: usize,
    /// The height and the width, up to 101. Or the depth, the height and the width, up to 15.
    pub size: [usize; 3],
    /// How far the anchor lies after place `size / 2` of each axis, as SciPy's `origin`.
    pub origin: [isize; 3],
    /// Which places count.
    pub shape: ironwarp_shape,
    /// For `IRONWARP_SHAPE_PLACES`: a byte for each place, row by row, in host memory.
    pub places: *const u8,
    /// What lies beyond the edges.
    pub border: ironwarp_border,
    /// That of a constant border. It is rounded to the samples' type and saturates, and may be infinite.
    pub value: f64,
}

/// What a rank filter takes from each window: one of `IRONWARP_PICK_`.
pub type ironwarp_pick = u32;
/// The middle sample. Of an even number, it is the greater of the middle two.
pub const IRONWARP_PICK_MEDIAN: ironwarp_pick = 1;
/// The least sample, which is an erosion.
pub const IRONWARP_PICK_MINIMUM: ironwarp_pick = 2;
/// The greatest sample.
pub const IRONWARP_PICK_MAXIMUM: ironwarp_pick = 3;
/// The greatest under the window turned about its anchor.
pub const IRONWARP_PICK_DILATION: ironwarp_pick = 4;
/// An erosion and then a dilation.
pub const IRONWARP_PICK_OPENING: ironwarp_pick = 5;
/// A dilation and then an erosion.
pub const IRONWARP_PICK_CLOSING: ironwarp_pick = 6;

/// The filter that `make` makes of the footprint of `window`, with its border.
unsafe fn described(
    window: *const ironwarp_window,
    make: impl FnOnce(Footprint) -> Result<RankFilter>,
) -> Result<RankFilter> {
    // SAFETY: the caller vouches for it.
    let window = unsafe { borrow(window, "window") }?;
    ensure!(
        matches!(window.rank, 2 | 3),
        IRONWARP_ERROR_INVALID_ARGUMENT,
        "a window's rank is 2 or 3, not {}",
        window.rank
    );
    let size = &window.size[..window.rank];
    let whole = Footprint::full(size)?;
    let footprint = match window.shape {
        IRONWARP_SHAPE_BOX => whole,
        IRONWARP_SHAPE_DISK => Footprint::disk(size)?,
        IRONWARP_SHAPE_PLACES => {
            // SAFETY: the caller vouches for it.
            let places = unsafe { elements(window.places, whole.count(), "places") }?;
            Footprint::new(size, &places.iter().map(|&place| place != 0).collect::<Vec<bool>>())?
        }
        shape => Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{shape} is no IRONWARP_SHAPE_ value"))?,
    };
    let origin = &window.origin[..window.rank];
    let anchor =
        |(&len, &origin): (&usize, &isize)| (len / 2).checked_add_signed(origin).filter(|&place| place < len);
    let anchor: Option<Vec<usize>> = size.iter().zip(origin).map(anchor).collect();
    let anchor = anchor.ok_or_else(|| {
        failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "the origin {origin:?} is not within a window of {size:?}")
    })?;
    Ok(make(footprint.with_anchor(anchor)?)?.with_border(border_of(window.border, window.value)?))
}

/// A median, a minimum, a maximum or a morphological filter, channel by channel, with SciPy's values. A NaN in the window
/// gives NaN. `out` has the shape and type of `x`: `IRONWARP_U8`, `_U16`, `_I16`, `_F32` or `_F64`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pick_filter(
    device: *const ironwarp_device,
    pick: ironwarp_pick,
    window: *const ironwarp_window,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    let make = |footprint: Footprint| match pick {
        IRONWARP_PICK_MEDIAN => Ok(RankFilter::median(footprint)),
        IRONWARP_PICK_MINIMUM => Ok(RankFilter::minimum(footprint)),
        IRONWARP_PICK_MAXIMUM => Ok(RankFilter::maximum(footprint)),
        IRONWARP_PICK_DILATION => Ok(RankFilter::dilation(footprint)),
        IRONWARP_PICK_OPENING => Ok(RankFilter::opening(footprint)),
        IRONWARP_PICK_CLOSING => Ok(RankFilter::closing(footprint)),
        _ => Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{pick} is no IRONWARP_PICK_ value")),
    };
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.rank_filter(x, out, &described(window, make)?)?)
        })
    }
}

/// The same for the sample that `rank` others come before, when the window is sorted from the least.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_rank_filter(
    device: *const ironwarp_device,
    rank: usize,
    window: *const ironwarp_window,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    let make = |footprint: Footprint| Ok(RankFilter::rank(footprint, rank)?);
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            Ok(device.rank_filter(x, out, &described(window, make)?)?)
        })
    }
}

/// OpenCV's `bilateralFilter` with `d = 2 * radius + 1`, whose border is `IRONWARP_BORDER_REFLECT101`. `sigma` is in pixels,
/// and `range` in the samples' levels. Only a constant border uses `value`. The tensors are images of 1 to 4 channels, as for
/// `ironwarp_pick_filter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_bilateral(
    device: *const ironwarp_device,
    radius: usize,
    sigma: f64,
    range: f64,
    border: ironwarp_border,
    value: f64,
    x: ironwarp_tensor,
    out: ironwarp_tensor,
) -> ironwarp_status {
    let blur = || -> Result<Bilateral> {
        Ok(Bilateral::new(radius, sigma, range)?.with_border(border_of(border, value)?))
    };
    // SAFETY: the header's contract.
    unsafe { from_one(device, [&x, &out], |device, x, out| Ok(device.bilateral(x, out, &blur()?)?)) }
}

//! Descriptions of filters.

use crate::{
    element::{ironwarp_type, with_type},
    pointer::{borrow, borrow_mut, checked, create, elements, free, put},
    status::{Result, ensure, failure, guard, ironwarp_status},
};
use ironwarp::{Alpha, Border, Filter, Gaussian, Like};

/// Weights, an anchor, a border and a treatment of alpha. It belongs to no device. Threads may share it, except
/// while it is being changed.
pub struct ironwarp_filter {
    pub(crate) inner: Filter,
}

/// Whose radius and border a Gaussian has: one of `IRONWARP_LIKE_`.
pub type ironwarp_like = u32;
/// A radius of `ceil(3 * sigma)`, and a replicated border.
pub const IRONWARP_LIKE_DEFAULT: ironwarp_like = 0;
/// `imgaussfilt`: a radius of `ceil(2 * sigma)`, and a replicated border.
pub const IRONWARP_LIKE_MATLAB: ironwarp_like = 1;
/// `GaussianBlur`: `round(6 * sigma + 1)` taps for bytes, else `round(8 * sigma + 1)`, made odd; reflect101.
pub const IRONWARP_LIKE_OPENCV: ironwarp_like = 2;
/// `gaussian_filter`: a radius of `floor(4 * sigma + 0.5)`, and a symmetric border.
pub const IRONWARP_LIKE_SCIPY: ironwarp_like = 3;

/// What a filter sees beyond the edges of an image `abc`: one of `IRONWARP_BORDER_`.
pub type ironwarp_border = u32;
/// `aa|abc|cc`, the default.
pub const IRONWARP_BORDER_REPLICATE: ironwarp_border = 0;
/// `ba|abc|cb`.
pub const IRONWARP_BORDER_SYMMETRIC: ironwarp_border = 1;
/// `cb|abc|ba`.
pub const IRONWARP_BORDER_REFLECT101: ironwarp_border = 2;
/// `bc|abc|ab`.
pub const IRONWARP_BORDER_WRAP: ironwarp_border = 3;
/// One value in every channel.
pub const IRONWARP_BORDER_CONSTANT: ironwarp_border = 4;

/// How a filter treats the last of 2 or 4 channels: one of `IRONWARP_ALPHA_`.
pub type ironwarp_alpha = u32;
/// As one more channel, the default.
pub const IRONWARP_ALPHA_INDEPENDENT: ironwarp_alpha = 0;
/// As opacity that weighs the colour, so that an invisible pixel lends none to its neighbours.
pub const IRONWARP_ALPHA_WEIGHTED: ironwarp_alpha = 1;

pub(crate) fn border_of(border: ironwarp_border, value: f64) -> Result<Border> {
    match border {
        IRONWARP_BORDER_REPLICATE => Ok(Border::Replicate),
        IRONWARP_BORDER_SYMMETRIC => Ok(Border::Symmetric),
        IRONWARP_BORDER_REFLECT101 => Ok(Border::Reflect101),
        IRONWARP_BORDER_WRAP => Ok(Border::Wrap),
        IRONWARP_BORDER_CONSTANT => Ok(Border::Constant(value)),
        _ => Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{border} is no IRONWARP_BORDER_ value")),
    }
}

pub(crate) fn alpha_of(alpha: ironwarp_alpha) -> Result<Alpha> {
    match alpha {
        IRONWARP_ALPHA_INDEPENDENT => Ok(Alpha::Independent),
        IRONWARP_ALPHA_WEIGHTED => Ok(Alpha::Weighted),
        _ => Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{alpha} is no IRONWARP_ALPHA_ value")),
    }
}

unsafe fn make(out: *mut *mut ironwarp_filter, filter: impl FnOnce() -> Result<Filter>) -> ironwarp_status {
    // SAFETY: the caller vouches for `out`.
    guard(|| unsafe { create(out, || filter().map(|inner| ironwarp_filter { inner })) })
}

unsafe fn change(
    filter: *mut ironwarp_filter,
    edit: impl FnOnce(Filter) -> Result<Filter>,
) -> ironwarp_status {
    guard(|| {
        // SAFETY: the caller vouches for `filter`.
        let filter = unsafe { borrow_mut(filter, "filter") }?;
        filter.inner = edit(filter.inner.clone())?;
        Ok(())
    })
}

/// The weights of a kernel. Those of one that is too large are never looked at.
unsafe fn kernel<'a>(weights: *const f64, width: usize, height: usize) -> Result<&'a [f64]> {
    let len = if width.max(height) <= Filter::MAX_KERNEL { width * height } else { 0 };
    // SAFETY: the caller vouches for `weights`.
    unsafe { elements(weights, len, "weights") }
}

/// Makes a Gaussian blur whose radius and border follow `like`, for samples of type `element`.
/// `sigma_x` is along the rows. A sigma of 0 leaves its axis alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_gaussian(
    sigma_x: f64,
    sigma_y: f64,
    like: ironwarp_like,
    element: ironwarp_type,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { make(out, || built(Gaussian::per_axis(sigma_x, sigma_y), like, element)) }
}

fn built(gaussian: Gaussian, like: ironwarp_like, element: ironwarp_type) -> Result<Filter> {
    let gaussian = match like {
        IRONWARP_LIKE_DEFAULT => gaussian,
        IRONWARP_LIKE_MATLAB => gaussian.like(Like::Matlab),
        IRONWARP_LIKE_OPENCV => gaussian.like(Like::OpenCv),
        IRONWARP_LIKE_SCIPY => gaussian.like(Like::SciPy),
        _ => return Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{like} is no IRONWARP_LIKE_ value")),
    };
    with_type!(sample T = element, "element" => Ok(gaussian.build::<T>()?))
}

/// Makes a Gaussian of images, with a `rank` of 2, or of volumes, with 3. Each array has a value for x, for y and, in a
/// volume, for z. `orders` takes derivatives as SciPy does, and may be null for none. `radii` may be null, to follow `like`;
/// a derivative's are by default SciPy's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_gaussian_axes(
    rank: usize,
    sigmas: *const f64,
    orders: *const usize,
    radii: *const usize,
    like: ironwarp_like,
    element: ironwarp_type,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    let filter = || {
        ensure!(
            matches!(rank, 2 | 3),
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "a Gaussian's rank is 2 or 3, not {rank}"
        );
        // SAFETY: the header's contract.
        let (sigmas, orders, radii) = unsafe {
            let optional =
                |values: *const usize, name| elements(values, if values.is_null() { 0 } else { rank }, name);
            (elements(sigmas, rank, "sigmas")?, optional(orders, "orders")?, optional(radii, "radii")?)
        };
        let mut gaussian = match *sigmas {
            [x, y, z] => Gaussian::volume(x, y, z),
            _ => Gaussian::per_axis(sigmas[0], sigmas[1]),
        };
        if let [x, y, ref z @ ..] = *orders {
            gaussian = z.iter().copied().fold(gaussian.with_orders(x, y), Gaussian::with_depth_order);
        }
        if let [x, y, ref z @ ..] = *radii {
            gaussian = z.iter().copied().fold(gaussian.with_radii(x, y), Gaussian::with_depth_radius);
        }
        built(gaussian, like, element)
    };
    // SAFETY: the header's contract.
    unsafe { make(out, filter) }
}

/// Makes a Gaussian blur of `2 * radius + 1` taps on each axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_gaussian_radii(
    sigma_x: f64,
    sigma_y: f64,
    radius_x: usize,
    radius_y: usize,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    let gaussian = Gaussian::per_axis(sigma_x, sigma_y).with_radii(radius_x, radius_y);
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(gaussian.build::<f32>()?)) }
}

/// Makes the mean of `width` by `height` pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_box(
    width: usize,
    height: usize,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(Filter::box_blur(width, height)?)) }
}

/// Makes a filter that correlates each row with `x` and each column with `y`. The anchor of `n` taps is `n / 2`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_separable(
    x: *const f64,
    x_len: usize,
    y: *const f64,
    y_len: usize,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(Filter::separable(elements(x, x_len, "x")?, elements(y, y_len, "y")?)?)) }
}

/// Makes a correlation with a kernel given row by row. The anchor is at (`width / 2`, `height / 2`).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_correlation(
    weights: *const f64,
    width: usize,
    height: usize,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(Filter::correlation(width, height, kernel(weights, width, height)?)?)) }
}

/// As `ironwarp_filter_correlation`, with the kernel and its anchor flipped on both axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_convolution(
    weights: *const f64,
    width: usize,
    height: usize,
    out: *mut *mut ironwarp_filter,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(Filter::convolution(width, height, kernel(weights, width, height)?)?)) }
}

/// Sets the border. Only `IRONWARP_BORDER_CONSTANT` uses `value`, which must then be finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_set_border(
    filter: *mut ironwarp_filter,
    border: ironwarp_border,
    value: f64,
) -> ironwarp_status {
    let edit = |filter: Filter| {
        let is_finite = border != IRONWARP_BORDER_CONSTANT || value.is_finite();
        ensure!(is_finite, IRONWARP_ERROR_INVALID_ARGUMENT, "a constant border must be finite, not {value}");
        Ok(filter.with_border(border_of(border, value)?))
    };
    // SAFETY: the header's contract.
    unsafe { change(filter, edit) }
}

/// Moves the anchor, so that the window reaches `left` pixels to the left of each output and `above` rows above it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_set_anchor(
    filter: *mut ironwarp_filter,
    left: usize,
    above: usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe { change(filter, |filter| Ok(filter.with_anchor(left, above)?)) }
}

/// Makes it a filter of volumes, which also correlates across the slices with `z`. The window reaches `before` slices
/// before each output, so `z_len / 2` centres it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_set_depth(
    filter: *mut ironwarp_filter,
    z: *const f64,
    z_len: usize,
    before: usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        change(filter, |filter| Ok(filter.with_depth(elements(z, z_len, "z")?)?.with_depth_anchor(before)?))
    }
}

/// Sets the treatment of alpha.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_set_alpha(
    filter: *mut ironwarp_filter,
    alpha: ironwarp_alpha,
) -> ironwarp_status {
    let edit = |filter: Filter| Ok(filter.with_alpha(alpha_of(alpha)?));
    // SAFETY: the header's contract.
    unsafe { change(filter, edit) }
}

/// The size of the filter's window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_size(
    filter: *const ironwarp_filter,
    width: *mut usize,
    height: *mut usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let size = borrow(filter, "filter")?.inner.size();
        let (width, height) = (checked(width, 1, "width")?, checked(height, 1, "height")?);
        width.write(size.0);
        height.write(size.1);
        Ok(())
    })
}

/// The slices of the filter's window, or 0 if it is a filter of images.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_depth(
    filter: *const ironwarp_filter,
    out: *mut usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, 0, || Ok(borrow(filter, "filter")?.inner.depth().unwrap_or(0))) })
}

/// Frees a filter. Work that uses it need not be done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_filter_free(filter: *mut ironwarp_filter) {
    // SAFETY: the header's contract.
    unsafe { free(filter) }
}

//! Resizing.

use crate::{
    device::{ironwarp_device, on},
    filter::{alpha_of, ironwarp_alpha},
    pointer::{borrow, elements},
    status::{Result, ensure, failure, ironwarp_status},
    tensor::{Shaped, from_one, ironwarp_tensor},
};
use ironwarp::{Crop, Edges, PassOrder, Resize, Resizer, View};

/// How a source is weighted: one of `IRONWARP_RESIZE_`, which are Pillow's filters.
pub type ironwarp_resize_method = u32;
/// A windowed sinc of three lobes.
pub const IRONWARP_RESIZE_LANCZOS: ironwarp_resize_method = 0;
/// Keys's cubic.
pub const IRONWARP_RESIZE_BICUBIC: ironwarp_resize_method = 1;
/// A triangle.
pub const IRONWARP_RESIZE_BILINEAR: ironwarp_resize_method = 2;
/// The mean of the pixels that an output covers.
pub const IRONWARP_RESIZE_BOX: ironwarp_resize_method = 3;
/// The pixel under an output's centre.
pub const IRONWARP_RESIZE_NEAREST: ironwarp_resize_method = 4;

/// What becomes of the weights beyond a source: one of `IRONWARP_EDGES_`.
pub type ironwarp_edges = u32;
/// They are dropped, as in Pillow.
pub const IRONWARP_EDGES_DROPPED: ironwarp_edges = 0;
/// They fall on its mirror image, as in MATLAB. A crop may then end up to one output past the source.
pub const IRONWARP_EDGES_MIRRORED: ironwarp_edges = 1;

/// Which axis goes first, which matters for `IRONWARP_U8`: one of `IRONWARP_ORDER_`.
pub type ironwarp_order = u32;
/// As in Pillow 13.
pub const IRONWARP_ORDER_PILLOW: ironwarp_order = 0;
/// Along the rows, as in earlier versions of Pillow.
pub const IRONWARP_ORDER_ACROSS_FIRST: ironwarp_order = 1;
/// Down the columns.
pub const IRONWARP_ORDER_DOWN_FIRST: ironwarp_order = 2;

/// The settings of a resize. Zero is the default of each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_resizing {
    /// How the source is weighted.
    pub method: ironwarp_resize_method,
    /// Pillow's RGBA and LA are `IRONWARP_ALPHA_WEIGHTED`.
    pub alpha: ironwarp_alpha,
    /// What becomes of the weights beyond the source.
    pub edges: ironwarp_edges,
    /// Which axis goes first.
    pub order: ironwarp_order,
}

/// The rectangle of a source that the output shows, in pixels and fractions of them. Outputs at its edges still see the
/// pixels around it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_crop {
    /// From the source's left edge to its own.
    pub x: f64,
    /// From the source's top edge to its own.
    pub y: f64,
    /// More than 0.
    pub width: f64,
    /// More than 0.
    pub height: f64,
}

impl ironwarp_resizing {
    /// For an output whose images have this `shape`.
    pub(crate) fn resizer(&self, shape: &[usize]) -> Result<Resizer> {
        let unknown = |value: u32, kind: &str| {
            failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{value} is no IRONWARP_{kind}_ value")
        };
        let method = match self.method {
            IRONWARP_RESIZE_LANCZOS => Resize::Lanczos,
            IRONWARP_RESIZE_BICUBIC => Resize::Bicubic,
            IRONWARP_RESIZE_BILINEAR => Resize::Bilinear,
            IRONWARP_RESIZE_BOX => Resize::Box,
            IRONWARP_RESIZE_NEAREST => Resize::Nearest,
            method => return Err(unknown(method, "RESIZE")),
        };
        let edges = match self.edges {
            IRONWARP_EDGES_DROPPED => Edges::Dropped,
            IRONWARP_EDGES_MIRRORED => Edges::Mirrored,
            edges => return Err(unknown(edges, "EDGES")),
        };
        let order = match self.order {
            IRONWARP_ORDER_PILLOW => PassOrder::Pillow,
            IRONWARP_ORDER_ACROSS_FIRST => PassOrder::AcrossFirst,
            IRONWARP_ORDER_DOWN_FIRST => PassOrder::DownFirst,
            order => return Err(unknown(order, "ORDER")),
        };
        ensure!(
            shape.len() >= 2,
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "an image of `out` has the shape {shape:?}, with no rows and columns"
        );
        let rows = shape.len().saturating_sub(3);
        let resizer = Resizer::new([shape[rows], shape[rows + 1]], method)?;
        Ok(resizer.with_alpha(alpha_of(self.alpha)?).with_edges(edges).with_pass_order(order))
    }
}

/// The `count` crops at `crops`, or none if that is null.
pub(crate) unsafe fn crops_of(crops: *const ironwarp_crop, count: usize) -> Result<Vec<Crop>> {
    // SAFETY: the caller vouches for it.
    let given = if crops.is_null() { &[] } else { unsafe { elements(crops, count, "crops") }? };
    Ok(given.iter().map(|&ironwarp_crop { x, y, width, height }| Crop { x, y, width, height }).collect())
}

/// Resizes `x`, or unless that is null its `crop`, to the size of `out`. `IRONWARP_U8` gets Pillow's bits. The tensors are
/// images of one type, as for `ironwarp_pick_filter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_resize(
    device: *const ironwarp_device,
    resizing: *const ironwarp_resizing,
    x: ironwarp_tensor,
    crop: *const ironwarp_crop,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        from_one(device, [&x, &out], |device, x, out| {
            let resizer = borrow(resizing, "resizing")?.resizer(out.shape())?;
            Ok(device.resize(x, out, &crops_of(crop, 1)?.into_iter().fold(resizer, Resizer::with_crop))?)
        })
    }
}

/// Resizes `count` single images of any sizes into `out`, whose first axis counts them. `crops` is null, or has one for
/// each. If all are in a GPU's memory, it is one launch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_resize_batch(
    device: *const ironwarp_device,
    resizing: *const ironwarp_resizing,
    images: *const ironwarp_tensor,
    crops: *const ironwarp_crop,
    count: usize,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            ironwarp::fallible::probe_batch(count)?;
            let images: Vec<Shaped> = elements(images, count, "images")?
                .iter()
                .map(|image| image.shaped("images"))
                .collect::<Result<_>>()?;
            let crops = crops_of(crops, count)?;
            out.shaped("out")?.write(&images, |out| {
                let resizer =
                    borrow(resizing, "resizing")?.resizer(out.shape().get(1..).unwrap_or_default())?;
                let borrows = images.iter().map(Shaped::read).collect::<Result<Vec<_>>>()?;
                let sources = borrows
                    .iter()
                    .enumerate()
                    .map(|(index, image)| Ok((image.view()?, crops.get(index).copied())));
                Ok(device.resize_batch_into(
                    &sources.collect::<Result<Vec<(View, Option<Crop>)>>>()?,
                    &resizer,
                    out,
                )?)
            })
        })
    }
}

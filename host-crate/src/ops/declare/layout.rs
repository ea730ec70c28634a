//! Brings any axes of an array into the order in which the kernels take images and volumes.

use super::invocation::Invocation;
use crate::{
    error::{Result, ensure},
    exec::{self, Temporary},
    runtime::Device,
    tensor::{IntoViewMut, MAX_AXES, View, ViewMut},
};

/// Which axes of an array are slices, rows, columns and channels. All the others count separate images.
#[derive(Clone)]
pub struct ImageAxes {
    /// Slices if there are any, then rows, then columns.
    pub spatial: Vec<usize>,
    /// The axis along which the samples of one pixel lie. With none, every sample is a grey pixel.
    pub channel: Option<usize>,
}

pub type RunOnImages<'a> = &'a dyn Fn(View, ViewMut) -> Result<()>;

impl ImageAxes {
    /// The `count` spatial axes that a call names with `axes` and `channel_axis`.
    ///
    /// If it names none, an array with no further axes is grey. Otherwise the last axis is the channels, and the spatial
    /// axes come just before it.
    pub fn of(call: &Invocation, count: usize) -> Result<Self> {
        let shape = call.inputs[0].shape();
        let channel = call.axes("channel_axis", shape.len())?.map(|axes| axes[0]);
        let axes = match call.axes("axes", shape.len())? {
            Some(spatial) => Self { spatial, channel },
            None => {
                let channel = channel.or((shape.len() > count).then(|| shape.len() - 1));
                let others: Vec<usize> = (0..shape.len()).filter(|&axis| Some(axis) != channel).collect();
                let kind = if count == 3 { "a volume, which has three" } else { "an image, which has two" };
                ensure!(
                    others.len() >= count,
                    InvalidArgument,
                    "the shape {shape:?} is not {kind} axes or more"
                );
                Self { spatial: others[others.len() - count..].to_vec(), channel }
            }
        };
        let Self { spatial, channel } = &axes;
        ensure!(spatial.len() == count, InvalidArgument, "axes must name {count} axes, not {spatial:?}");
        if let Some(axis) = channel {
            ensure!(
                !spatial.contains(axis),
                InvalidArgument,
                "channel_axis {axis} is one of the rows and columns, which are axes {spatial:?}"
            );
        }
        Ok(axes)
    }

    /// Gives `run` both arrays with the channel axis last, and the spatial axes before it.
    pub fn run_on_pixels(&self, device: &Device, src: View, dst: ViewMut, run: RunOnImages) -> Result<()> {
        let Some(channel) = self.channel else {
            return run_on_samples(&self.spatial, 1, device, src, dst, run);
        };
        let order = order_ending_with(&[&self.spatial[..], &[channel]].concat(), src.shape().len());
        run(src.permute(&order)?, dst.permute(&order)?)
    }
}

/// Every axis, with the `last` ones at the end.
fn order_ending_with(last: &[usize], axes: usize) -> Vec<usize> {
    (0..axes).filter(|axis| !last.contains(axis)).chain(last.iter().copied()).collect()
}

/// For an operation that treats each channel by itself. Gives `run` both arrays with their axes in this order: any that
/// count images, the `spatial` ones, and one of up to `most_channels` channels.
///
/// Where the axes after the spatial ones can be those channels, nothing is transposed.
pub fn run_on_samples(
    spatial: &[usize],
    most_channels: usize,
    device: &Device,
    src: View,
    mut dst: ViewMut,
    run: RunOnImages,
) -> Result<()> {
    let (axes, first, end) = (src.shape().len(), spatial[0], spatial[0] + spatial.len());
    let are_neighbours = spatial.iter().copied().eq(first..end);
    if are_neighbours && src.shape()[end..].iter().product::<usize>() <= most_channels {
        if spatial.len() > 1 && (axes == spatial.len() || axes == end + 1) {
            return run(src, dst);
        }
        let merged = |shape: &[usize]| {
            [&[shape[..first].iter().product()], &shape[first..end], &[shape[end..].iter().product()]]
                .concat()
        };
        let from = src.geometry.try_reshape(&merged(src.shape()))?;
        if let Some((from, to)) = from.zip(dst.geometry.try_reshape(&merged(dst.shape()))?) {
            return run(View { geometry: from, ..src }, ViewMut { geometry: to, ..dst });
        }
    }

    let order = order_ending_with(spatial, axes);
    let (src, mut dst) = (src.permute(&order)?, (&mut dst).into_view_mut()?.permute(&order)?);
    if axes < MAX_AXES {
        // The executor packs these.
        let [from, to] = [src.shape(), dst.shape()].map(|shape| [shape, &[1]].concat());
        return run(src.reshape(from)?, dst.reshape(to)?);
    }
    // No axis is left for the channels. In contiguous copies, the axes that count images can merge.
    let (mut from, mut to) = (Temporary::beside(device, &src)?, Temporary::beside(device, &dst.alias())?);
    exec::copy(device, src, from.view_mut())?;
    let last: Vec<usize> = (axes - spatial.len()..axes).collect();
    run_on_samples(&last, 1, device, from.view(), to.view_mut(), run)?;
    exec::copy(device, to.view(), (&mut dst).into_view_mut()?)
}

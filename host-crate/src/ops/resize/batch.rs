//! Images of different sizes into one tensor.

use super::{
    description::{Crop, Resizer},
    fit::FittedResize,
    gpu,
};
use crate::{
    error::{Error, Result, ensure, error},
    exec::{self, PitchedArray},
    ops::image::ImageShape,
    runtime::{Access, Device, fallible},
    tensor::{Form, IntoViewMut, Shape, Tensor, View, ViewMut},
};

type Source<'a> = (View<'a>, Option<Crop>);

pub fn produce(device: &Device, sources: &[Source], resizer: &Resizer) -> Result<Tensor> {
    let mut batch = Tensor::unfilled(device, fit(sources, resizer)?.1)?;
    run(device, sources, resizer, batch.view_mut()?)?;
    Ok(batch)
}

/// Every check comes before anything is written.
pub fn run(device: &Device, sources: &[Source], resizer: &Resizer, mut out: ViewMut) -> Result<()> {
    let (fitted, form) = fit(sources, resizer)?;
    form.check_output(out.form())?;
    device.admit(out.region, Access::Write)?;
    for (source, _) in sources {
        device.admit(source.region, Access::Read)?;
        exec::check_apart(source, &out.alias(), false)?;
    }

    let in_row = ImageShape::axes_in_row(form.shape.len() - 1);
    let on_gpu = |view: &View<'_>| PitchedArray::new(view, in_row).is_some() && view.region.is_on_gpu();
    if on_gpu(&out.alias())
        && sources.iter().all(|(source, _)| on_gpu(source))
        && fitted.iter().all(gpu::is_one_segment)
    {
        let stacks: Vec<PitchedArray> =
            sources.iter().filter_map(|(source, _)| PitchedArray::new(source, in_row)).collect();
        let output = PitchedArray::new(&out.alias(), in_row).expect("its rows have just been checked");
        // SAFETY: the device has admitted the operands, and a `ViewMut` is an exclusive borrow.
        return device
            .on_gpu(|gpu| unsafe { gpu::launch_batch(gpu, device.cpu_side(), fitted, &stacks, &output) });
    }
    // The executor streams or packs each as it must.
    sources.iter().enumerate().try_for_each(|(index, &(source, crop))| {
        exec::run(device, &cropped(resizer, crop), [source], (&mut out).into_view_mut()?.select(0, index)?)
    })
}

fn cropped(resizer: &Resizer, crop: Option<Crop>) -> Resizer {
    crop.map_or(*resizer, |crop| resizer.with_crop(crop))
}

/// Each source's resize, and the type and shape of the batch.
fn fit(sources: &[Source], resizer: &Resizer) -> Result<(Vec<FittedResize>, Form)> {
    let (first, _) =
        sources.first().ok_or_else(|| error!(InvalidArgument, "a batch needs at least one image"))?;
    fallible::probe_batch(sources.len())?;
    let fit_one = |(source, crop): &Source| {
        let (shape, dtype) = (source.shape(), source.dtype());
        ensure!(
            matches!(shape.len(), 2 | 3),
            InvalidArgument,
            "the shape {shape:?} is not that of one image"
        );
        ensure!(
            dtype == first.dtype() && shape[2..] == first.shape()[2..],
            Mismatch,
            "it is {dtype} of the shape {shape:?}, but the first is {} of the shape {:?}",
            first.dtype(),
            first.shape()
        );
        FittedResize::new(&cropped(resizer, *crop), source.form())
    };
    let named = |(index, source): (usize, &Source)| {
        fit_one(source).map_err(|why| Error::new(why.kind(), format!("image {index} of the batch: {why}")))
    };
    let fitted: Vec<FittedResize> = sources.iter().enumerate().map(named).collect::<Result<_>>()?;
    let image = fitted[0].result(first.form())?;
    Ok((fitted, Form { shape: Shape::new(&[&[sources.len()], &*image.shape].concat())?, ..image }))
}

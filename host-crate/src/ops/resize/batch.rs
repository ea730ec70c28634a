//! Resizes images of different sizes into one tensor.

use super::{
    description::{Crop, Resizer},
    fit::FittedResize,
    gpu,
};
use crate::{
    error::{Error, Result, ensure, error},
    exec::{self, PitchedArray, StagedOperands, Staging, WholeArrayOperation},
    ops::image::ImageShape,
    runtime::{Device, Launcher, fallible},
    tensor::{Form, Shape, Tensor, View, ViewMut},
};

type CroppedSource<'a> = (View<'a>, Option<Crop>);

pub fn produce(device: &Device, sources: &[CroppedSource], resizer: &Resizer) -> Result<Tensor> {
    let mut batch = BatchResize::new(sources, resizer)?;
    exec::produce_whole(device, &mut batch, &views(sources)).map(|[images]| images)
}

pub fn run(device: &Device, sources: &[CroppedSource], resizer: &Resizer, out: ViewMut) -> Result<()> {
    let mut batch = BatchResize::new(sources, resizer)?;
    exec::run_whole(device, &mut batch, &views(sources), &mut [out])
}

fn views<'a>(sources: &[CroppedSource<'a>]) -> Vec<View<'a>> {
    sources.iter().map(|&(view, _)| view).collect()
}

/// A whole-array operation with an input for each source, and one output.
struct BatchResize<'a> {
    sources: &'a [CroppedSource<'a>],
    resizer: &'a Resizer,
    /// Each source's resize.
    fitted: Vec<FittedResize>,
    result: Form,
}

impl<'a> BatchResize<'a> {
    fn new(sources: &'a [CroppedSource<'a>], resizer: &'a Resizer) -> Result<Self> {
        fit(sources, resizer).map(|(fitted, result)| Self { sources, resizer, fitted, result })
    }

    /// Runs a banded resize for each image, which packs or streams that image as it must.
    fn one_by_one(&self, device: &Device, operands: StagedOperands) -> Result<()> {
        operands.inputs.iter().zip(self.sources).enumerate().try_for_each(|(index, (&source, &(_, crop)))| {
            exec::run(
                device,
                &cropped(self.resizer, crop),
                [source],
                operands.outputs[0].reborrow().select(0, index)?,
            )
        })
    }
}

impl WholeArrayOperation for BatchResize<'_> {
    fn results(&self, _: &[View]) -> Result<impl IntoIterator<Item = Form>> {
        Ok([self.result])
    }

    fn staging(&self) -> [Staging; 2] {
        [Staging::AsGiven; 2]
    }

    /// One launch does the batch if every image is pitched device memory, and has a small enough table of weights.
    unsafe fn on_gpu(&mut self, device: &Device, gpu: Launcher, operands: StagedOperands) -> Result<()> {
        let axes_in_row = ImageShape::axes_in_row(self.result.shape.len() - 1);
        let pitched = |view| PitchedArray::new(view, axes_in_row).filter(|array| array.region.is_on_gpu());
        let (out, sources) = (operands.outputs[0].alias(), operands.inputs.iter().filter_map(pitched));
        let shares_launch =
            sources.clone().count() == self.sources.len() && self.fitted.iter().all(gpu::is_one_segment);
        match pitched(&out).filter(|_| shares_launch) {
            // SAFETY: as the caller says, and each resize is fitted to its source and to the result.
            Some(output) => unsafe {
                gpu::launch_batch(gpu, device.cpu_side(), &self.fitted, sources, &output)
            },
            None => self.one_by_one(device, operands),
        }
    }

    fn on_cpu(&mut self, cpu: &Device, operands: StagedOperands) -> Result<()> {
        self.one_by_one(cpu, operands)
    }
}

fn cropped(resizer: &Resizer, crop: Option<Crop>) -> Resizer {
    crop.map_or(*resizer, |crop| resizer.with_crop(crop))
}

/// Each source's resize, and the type and shape of the batch.
fn fit(sources: &[CroppedSource], resizer: &Resizer) -> Result<(Vec<FittedResize>, Form)> {
    let (first, _) =
        sources.first().ok_or_else(|| error!(InvalidArgument, "a batch needs at least one image"))?;
    fallible::probe_batch(sources.len())?;
    let fit_one = |(source, crop): &CroppedSource| {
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
    let named = |(index, source): (usize, &CroppedSource)| {
        fit_one(source).map_err(|why| Error::new(why.kind(), format!("image {index} of the batch: {why}")))
    };
    let fitted: Vec<FittedResize> = sources.iter().enumerate().map(named).collect::<Result<_>>()?;
    let image = fitted[0].result(first.form())?;
    let lengths = [sources.len(), image.shape[0], image.shape[1], image.shape.get(2).copied().unwrap_or(1)];
    Ok((fitted, Form { shape: Shape::new(&lengths[..=image.shape.len()])?, ..image }))
}

//! A filter, as the executor sees it.

use super::{cpu, description::Filter, gpu, request::FilterRequest};
use crate::{
    error::{Result, ensure},
    exec::{CpuPlan, GpuPlan, Job, Operation},
    ops::image::ImageShape,
    runtime::{Cpu, Launcher},
    spec::number::DType,
    tensor::{Form, Layout, View, ViewMut},
};

fn check_types(sample: DType, result: DType) -> Result<()> {
    for dtype in [sample, result] {
        ensure!(
            dtype.is_float() || dtype.size() <= 2,
            Unsupported,
            "a filter takes and gives u8, u16, i16, f16, f32 or f64, not {dtype}; convert the tensor first"
        );
    }
    Ok(())
}

/// For a filter that takes any shape.
pub fn check_operands(src: &View, dst: &ViewMut) -> Result<()> {
    check_types(src.dtype(), dst.dtype())?;
    Form { dtype: dst.dtype(), ..src.form() }.check_output(dst.form())
}

/// That there is one of the `filters` for each image of `shape`, and that they can share a launch.
pub fn check_each(filters: &[Filter], shape: &[usize]) -> Result<()> {
    let (images, count) = (shape.iter().rev().skip(3).product::<usize>(), filters.len());
    let advice = if shape.len() == 3 { "; a batch of grey images has a last axis of 1" } else { "" };
    ensure!(
        count == images,
        Mismatch,
        "the shape {shape:?} needs a filter or a sigma for each image, which is {images} and not {count}{advice}"
    );
    for (index, filter) in filters.iter().enumerate() {
        filter.border().check_finite()?;
        ensure!(
            filter.depth().is_none(),
            InvalidArgument,
            "filter {index} has a depth, and so is not for one image"
        );
        let (own, first) = ((filter.border(), filter.alpha()), (filters[0].border(), filters[0].alpha()));
        ensure!(
            own == first,
            InvalidArgument,
            "the filters of a batch must be alike in border and alpha, but filter {index} has {own:?} and the first {first:?}"
        );
    }
    Ok(())
}

impl FilterRequest<'_> {
    fn check_shape(&self, form: Form) -> Result<()> {
        let shape = form.shape;
        ensure!(
            !self.has_depth() || shape.len() >= 3,
            InvalidArgument,
            "a filter with a depth needs a volume of at least three axes, not the shape {shape:?}"
        );
        let slice = ImageShape::checked(self.slice_form(form), Layout::MAX_EXTENT)?;
        if self.has_depth() && shape.elements() > 0 {
            let depth = shape[shape.len().saturating_sub(4)];
            ensure!(
                depth.max(slice.height * slice.row_len()) <= Layout::MAX_EXTENT,
                TooLarge,
                "the shape {shape:?} is past the limit of 2^30 slices, or samples in a slice"
            );
        }
        Ok(())
    }
}

impl Operation<1> for FilterRequest<'_> {
    fn result(&self, [src]: &[View; 1]) -> Result<Form> {
        check_types(src.dtype(), self.target.dtype)?;
        self.check_shape(src.form())?;
        self.filters.iter().try_for_each(|filter| filter.border().check_finite())?;
        Ok(Form { dtype: self.target.dtype, ..src.form() })
    }

    fn axes_in_row(&self, axes: usize) -> Option<usize> {
        let in_slice = if axes < 4 { 2 } else { 3 };
        Some(if self.has_depth() { in_slice } else { ImageShape::axes_in_row(axes) })
    }

    fn works_in_place(&self) -> bool {
        !self.has_depth() && self.filters.iter().all(|filter| filter.size() == (1, 1))
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        gpu::plan(gpu, self, job)
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::CpuFilterPlan::new(self, job, cpu)
    }
}

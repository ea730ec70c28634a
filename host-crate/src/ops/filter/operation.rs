//! A filter, as the executor sees it.

use super::{
    border::Border,
    cpu,
    description::Filter,
    fit::{Fitted, ImageShape},
    gpu,
};
use crate::{
    error::{Result, ensure, error},
    exec::{CpuPlan, GpuPlan, Job, Operation},
    runtime::{Cpu, Launcher},
    spec::number::DType,
    tensor::{Form, Layout, View},
};

/// One image of a tensor that has at least one axis.
fn image_shape(form: Form) -> Option<ImageShape> {
    let (height, width, channels) = match *form.shape {
        [] => return None,
        [width] => (1, width, 1),
        [height, width] => (height, width, 1),
        [.., height, width, channels] => (height, width, channels),
    };
    Some(ImageShape { width, height, channels, sample: form.dtype })
}

fn checked_shape(job: &Job<1>) -> ImageShape {
    image_shape(job.form).expect("a job has been checked")
}

impl Operation<1> for Filter {
    fn result(&self, [src]: &[View; 1]) -> Result<Form> {
        let (dtype, shape) = (src.dtype(), src.shape());
        ensure!(
            matches!(dtype, DType::U8 | DType::U16 | DType::F32 | DType::F64),
            Unsupported,
            "a filter takes u8, u16, f32 or f64, not {dtype}; convert the tensor first"
        );
        let image =
            image_shape(src.form()).filter(|image| (1..=4).contains(&image.channels)).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the shape {shape:?} is no image; that needs rows, columns and 1 to 4 channels"
                )
            })?;
        ensure!(
            src.is_empty() || image.row_len().max(image.height) <= Layout::MAX_EXTENT,
            TooLarge,
            "the shape {shape:?} is past the limit of 2^30 rows, or samples in a row"
        );
        if let Border::Constant(value) = self.border() {
            ensure!(value.is_finite(), InvalidArgument, "a constant border must be finite, not {value}");
        }
        Ok(src.form())
    }

    fn axes_in_row(&self, axes: usize) -> Option<usize> {
        Some(if axes < 3 { 1 } else { 2 })
    }

    fn works_in_place(&self) -> bool {
        self.size() == (1, 1)
    }

    fn on_gpu(&self, gpu: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        gpu::plan(gpu, self, checked_shape(job), job)
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::Plan::new(Fitted::new(self, checked_shape(job)), job.output.images, cpu)
    }
}

//! Chooses the arithmetic for a filter, and the size of its bands.

#[cfg(target_arch = "x86_64")]
use super::fixed::Pairs;
use super::{float::Sums, lines::Lanes, rows::Task};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    ops::filter::{fit::Fitted, spec::tuning::TAP_SEGMENT},
    runtime::Cpu,
    spec::number::DType,
    tensor::Sample,
};
use pulp::Arch;
use std::marker::PhantomData;

/// Below this many multiply-adds, waking the threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 21;

enum Method {
    #[cfg(target_arch = "x86_64")]
    FixedPoint(Pairs),
    /// With the type of the sums.
    Floats(DType),
}

pub struct Plan {
    fitted: Fitted,
    method: Method,
    split: Split,
    arch: Arch,
}

impl Plan {
    pub fn new(fitted: Fitted, images: usize, cpu: &Cpu) -> Self {
        Self { method: method(&fitted, cpu.arch), split: split(&fitted, images, cpu), fitted, arch: cpu.arch }
    }

    /// # Safety
    ///
    /// As for [`Task::new`].
    unsafe fn in_floats<T: Sample, A: Lanes>(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: as the caller says.
        self.arch.dispatch(Sums::<T, A>(unsafe { Task::new(&self.fitted, band) }, PhantomData))
    }
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn method(fitted: &Fitted, arch: Arch) -> Method {
    #[cfg(target_arch = "x86_64")]
    if let Some(pairs) = Pairs::new(fitted, arch) {
        return Method::FixedPoint(pairs);
    }
    // A general kernel is summed column by column, however long that is.
    Method::Floats(fitted.sum_type(if fitted.is_separable() { TAP_SEGMENT } else { usize::MAX }))
}

fn split(fitted: &Fitted, images: usize, cpu: &Cpu) -> Split {
    let height = fitted.shape.height;
    let is_parallel =
        (fitted.shape.row_len() * height * images).saturating_mul(fitted.taps() + 8) >= PARALLEL_WORK;
    let threads = if is_parallel { cpu.threads() } else { 1 };
    // More bands than threads even out their speeds, but each band filters its neighbours' edges again.
    let rounds = if threads == 1 { 1 } else { (height / (32 * fitted.window.y.taps * threads)).clamp(1, 4) };
    Split { rows: height.div_ceil((threads * rounds).div_ceil(images)), is_parallel }
}

impl CpuPlan<1> for Plan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        // SAFETY: the band is of this plan's job, and each arm has the type of its samples.
        unsafe {
            match (self.fitted.shape.sample, &self.method) {
                #[cfg(target_arch = "x86_64")]
                (_, Method::FixedPoint(pairs)) => pairs.run(self.arch, Task::new(&self.fitted, band)),
                (DType::U8, Method::Floats(DType::F32)) => self.in_floats::<u8, f32>(band),
                (DType::U8, _) => self.in_floats::<u8, f64>(band),
                (DType::U16, Method::Floats(DType::F32)) => self.in_floats::<u16, f32>(band),
                (DType::U16, _) => self.in_floats::<u16, f64>(band),
                (DType::F32, Method::Floats(DType::F32)) => self.in_floats::<f32, f32>(band),
                (DType::F32, _) => self.in_floats::<f32, f64>(band),
                _ => self.in_floats::<f64, f64>(band),
            }
        }
    }
}

//! The least and the greatest element in one call: two reductions that share each band of their input.

use super::{cpu, gpu, operation::Reduce, statistic::Statistic};
use crate::{
    error::Result,
    exec::{self, Band, CpuPlan, GpuPlan, Job, Merge, Operation, Split, Summary, Writes},
    runtime::{Cpu, Device, Launcher},
    tensor::{Element, Form, Slice, SliceMut, View, ViewMut},
};

/// # Reductions
impl Device {
    /// [`min`](Self::min) and [`max`](Self::max) together. Host data is uploaded once, and the GPU is awaited once.
    ///
    /// ```
    /// assert_eq!(ironwarp::Device::auto()?.min_max(&[3_u16, 9, 1, 4])?, (1, 9));
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn min_max<'a, T: Element>(&self, x: impl Into<Slice<'a, T>>) -> Result<(T, T)> {
        let min_max =
            MinMax([Statistic::Min, Statistic::Max].map(|statistic| Reduce::new(statistic, T::TYPE)));
        let (x, mut extremes): (Slice<T>, _) = (x.into(), [[T::ZERO]; 2]);
        let form = min_max.0[0].answer();
        let outputs =
            extremes.each_mut().map(|extreme| ViewMut::contiguous(SliceMut::from(extreme).region, form));
        min_max.run(self, x.into(), outputs).map(|()| (extremes[0][0], extremes[1][0]))
    }
}

/// The reduction for each output. The same pair, of plans, runs them on either device.
struct MinMax<R>([R; 2]);

impl MinMax<Reduce> {
    /// Not generic, so that the executor is compiled here and not in every crate that calls it.
    fn run(&self, device: &Device, x: View, outputs: [ViewMut; 2]) -> Result<()> {
        exec::run_many(device, self, [x, x], outputs)
    }
}

impl Operation<2, 2> for MinMax<Reduce> {
    fn result(&self, inputs: &[View; 2]) -> Result<Form> {
        self.0[0].result(inputs)
    }

    fn writes(&self) -> Writes<'_> {
        Writes::Summary(self)
    }

    fn on_gpu(&self, _: Launcher, job: &Job<2, 2>) -> Result<impl GpuPlan<2, 2>> {
        Ok(MinMax(self.0.map(|reduce| reduce.gpu_plan(job.is_on_gpu()))))
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<2, 2>) -> impl CpuPlan<2, 2> {
        MinMax(self.0.map(|reduce| reduce.cpu_plan(cpu, Split::of_elements(&job.inputs[0]))))
    }
}

impl Merge for MinMax<Reduce> {
    fn merge(&self, output: usize, summaries: &[Summary], elements: usize) -> Result<Summary> {
        self.0[output].merge(0, summaries, elements)
    }
}

impl GpuPlan<2, 2> for MinMax<gpu::ReduceGpuPlan> {
    unsafe fn launch(&self, gpu: Launcher, band: &Band<2, 2>) -> Result<()> {
        // SAFETY: as the caller says.
        (0..2).try_for_each(|output| unsafe { self.0[output].launch(gpu, &band.for_output(output)) })
    }
}

impl CpuPlan<2, 2> for MinMax<cpu::ReduceCpuPlan> {
    fn split(&self) -> Split {
        self.0[0].split()
    }

    unsafe fn compute(&self, band: &Band<2, 2>) -> Result<()> {
        // SAFETY: as the caller says.
        (0..2).try_for_each(|output| unsafe { self.0[output].compute(&band.for_output(output)) })
    }
}

//! A stencil as the executor sees it, which is always with an axis of channels.

use super::{cpu, gpu, window::Sweep};
use crate::{
    error::{Result, ensure},
    exec::{self, Band, CpuPlan, GpuPlan, Job, Operation},
    ops::{
        border::Border,
        custom::{
            item::{Item, ItemType},
            safe::Safe,
            spec::{STENCIL_CHANNELS, STENCIL_ITEM_BYTES},
        },
        image::ImageShape,
    },
    runtime::{Cpu, Device, Launcher},
    tensor::{Form, Tensor, View, ViewMut},
};
use pulp::Arch;

/// A stencil with its border.
pub struct UserStencil<'a> {
    safe: Safe,
    sides: [usize; 2],
    item: ItemType,
    result: ItemType,
    border: Border,
    body: Box<cpu::StencilLoop<'a>>,
}

impl Safe {
    /// As a stencil by `function`.
    pub fn stencil<'a, T: Item, U: Item, const W: usize, const H: usize>(
        self,
        border: Border,
        function: impl Fn([[T; W]; H]) -> U + Copy + Sync + 'a,
    ) -> UserStencil<'a> {
        const { assert!(size_of::<T>() <= STENCIL_ITEM_BYTES, "a stencil's pixel has up to 32 bytes") };
        // SAFETY: only the CPU's plan calls this, with a band of these types.
        let body = move |arch: Arch, sweep: &Sweep, band: &Band<1>| unsafe {
            cpu::band(arch, sweep, band, function)
        };
        UserStencil {
            safe: self,
            sides: [W, H],
            item: T::TYPE,
            result: U::TYPE,
            border,
            body: Box::new(body),
        }
    }
}

impl UserStencil<'_> {
    /// Into a new tensor.
    pub fn produce(&self, device: &Device, source: View) -> Result<Tensor> {
        let mut result = Tensor::unfilled(device, self.forms(&source)?.1)?;
        self.run(device, source, result.view_mut()?).map(|()| result)
    }

    /// Into `out`.
    pub fn run(&self, device: &Device, source: View, out: ViewMut) -> Result<()> {
        let (images, result) = self.forms(&source)?;
        result.check_output(out.form())?;
        let source = source.reshape(images)?;
        let out = out.reshape(&*self.result(&[source])?.shape)?;
        exec::run(device, self, [source], out)
    }

    /// The shape of `source` with rows, columns and channels, and the result as the user gets it.
    fn forms(&self, source: &View) -> Result<(Vec<usize>, Form)> {
        let (name, shape) = (self.safe.kernel.name, source.shape());
        self.item.places(source, || format!("the input of `{name}`"))?;
        self.border.check_finite()?;
        let most_channels = self.item.channels.unwrap_or(STENCIL_CHANNELS);
        let ImageShape { width, height, channels, .. } = ImageShape::checked(source.form(), most_channels)?;
        let (has_channels, batch) = (shape.len() >= 3, &shape[..shape.len().saturating_sub(3)]);
        let pixels = &shape[..shape.len() - usize::from(has_channels)];
        ensure!(
            has_channels || self.item.channels.is_none(),
            Mismatch,
            "`{name}` takes whole pixels, so its input needs rows, columns and channels, not the shape {shape:?}"
        );
        let result = match (self.item.channels, self.result.channels) {
            (None, None) => self.result.form(shape)?,
            (None, Some(_)) => {
                ensure!(
                    channels == 1,
                    Mismatch,
                    "`{name}` makes several values of one sample, so its input needs 1 channel, not {channels}"
                );
                self.result.form(pixels)?
            }
            (Some(_), _) => self.result.form(pixels)?,
        };
        Ok(([batch, &[height, width, channels]].concat(), result))
    }

    fn sweep(&self, job: &Job<1>) -> Sweep {
        Sweep { sides: self.sides, item: self.item, border: self.border, image: ImageShape::of_job(job.form) }
    }
}

impl Operation<1> for UserStencil<'_> {
    fn result(&self, [source]: &[View; 1]) -> Result<Form> {
        let (channels, pixels) = source.shape().split_last().expect("it has an axis of channels");
        ItemType { channels: Some(channels / self.item.elements() * self.result.elements()), ..self.result }
            .form(pixels)
    }

    fn axes_in_row(&self, _: usize) -> Option<usize> {
        Some(2)
    }

    fn on_gpu(&self, _: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        Ok(gpu::StencilGpuPlan {
            safe: &self.safe,
            sweep: self.sweep(job),
            result_bytes: self.result.bytes(),
        })
    }

    fn on_cpu(&self, cpu: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::StencilCpuPlan {
            arch: cpu.arch,
            body: &*self.body,
            sweep: self.sweep(job),
            images: job.outputs[0].images,
        }
    }
}

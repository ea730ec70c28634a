//! A stencil as the executor sees it, which is always with an axis of channels.

use super::{cpu, gpu, window::Sweep};
use crate::{
    error::{Result, ensure, error},
    exec::{self, CpuPlan, GpuPlan, Job, Operation},
    ops::{
        border::Border,
        custom::{
            bound::Bound,
            call::{Call, Kind},
            description::Role,
            instance::Instance,
            item::ItemType,
            settings::{Setting, Settings},
            spec::{STENCIL_CHANNELS, STENCIL_ITEM_BYTES},
        },
        declare::{Dependence, Halo},
        image::ImageShape,
    },
    runtime::{Cpu, Launcher},
    tensor::{Form, Shape, View, ViewMut},
};

pub struct Stencil;

impl Kind for Stencil {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        Ok(vec![Window::new(call.instance, call.settings)?.forms(inputs[0])?.1])
    }

    fn settings(&self, _: &Instance) -> Vec<Setting> {
        vec![Setting::Border]
    }

    fn dependences(&self, call: &Call, inputs: &[Form]) -> Result<Option<Vec<Vec<Dependence>>>> {
        let Window { sides: [width, height], border, .. } = Window::new(call.instance, call.settings)?;
        let (axes, rows) = (inputs[0].shape.len(), inputs[0].shape.len().saturating_sub(3));
        let along = |axis: usize| match axis.checked_sub(rows) {
            None => Dependence::point(axis),
            Some(own @ ..2) => Dependence::Window { axis, halo: Halo::new([height, width][own] / 2, border) },
            Some(_) => Dependence::Whole,
        };
        Ok(Some(vec![(0..axes).map(along).collect()]))
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        let stencil = UserStencil { kernel, window: Window::new(kernel.instance, kernel.settings)? };
        let source = inputs[0].reshape(stencil.window.forms(inputs[0].form())?.0)?;
        let out = outputs[0].reborrow().reshape(&*stencil.result(&[source])?.shape)?;
        exec::run(kernel.device, &stencil, [source], out)
    }
}

/// A stencil's types, and its border.
struct Window<'a> {
    name: &'a str,
    sides: [usize; 2],
    item: ItemType,
    result: ItemType,
    border: Border,
}

impl<'a> Window<'a> {
    fn new(instance: &'a Instance, settings: &Settings) -> Result<Self> {
        let name = &instance.description().name;
        let [window, result] = [Role::Window, Role::Result]
            .map(|role| instance.with_role(role).next().expect("a stencil has both").item);
        let is_plain = !window.is_struct && !result.is_struct && result.axes.len() <= 1;
        let (&[height, width, ref channels @ ..], true) = (&*window.axes, is_plain && window.axes.len() <= 3)
        else {
            return Err(error!(
                Unsupported,
                "the window and the result of `{name}` must hold numbers or arrays of numbers"
            ));
        };
        let item = ItemType { axes: Shape::new(channels)?, ..window };
        ensure!(
            item.bytes() <= STENCIL_ITEM_BYTES,
            TooLarge,
            "a stencil's pixel has up to {STENCIL_ITEM_BYTES} bytes"
        );
        let border =
            settings.border.ok_or_else(|| error!(InvalidArgument, "the stencil `{name}` needs a border"))?;
        Ok(Self { name, sides: [width, height], item, result, border })
    }

    /// The shape of `source` with rows, columns and channels, and the result as the user gets it.
    fn forms(&self, source: Form) -> Result<(Vec<usize>, Form)> {
        let (name, shape) = (self.name, &*source.shape);
        self.item.places(source, || format!("the input of `{name}`"))?;
        self.border.check_finite()?;
        let most_channels = self.item.axes.first().copied().unwrap_or(STENCIL_CHANNELS);
        let ImageShape { width, height, channels, .. } = ImageShape::checked(source, most_channels)?;
        let (has_channels, batch) = (shape.len() >= 3, &shape[..shape.len().saturating_sub(3)]);
        let pixels = &shape[..shape.len() - usize::from(has_channels)];
        ensure!(
            has_channels || self.item.axes.is_empty(),
            Mismatch,
            "`{name}` takes whole pixels, so its input needs rows, columns and channels, not the shape {shape:?}"
        );
        let result = match (self.item.axes.first(), self.result.axes.first()) {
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

struct UserStencil<'a> {
    kernel: &'a Bound<'a>,
    window: Window<'a>,
}

impl Operation<1> for UserStencil<'_> {
    fn result(&self, [source]: &[View; 1]) -> Result<Form> {
        let Window { item, result, .. } = self.window;
        let (channels, pixels) = source.shape().split_last().expect("it has an axis of channels");
        ItemType { axes: Shape::line(channels / item.elements() * result.elements()), ..result }.form(pixels)
    }

    fn axes_in_row(&self, _: usize) -> Option<usize> {
        Some(2)
    }

    fn on_gpu(&self, _: Launcher, job: &Job<1>) -> Result<impl GpuPlan<1>> {
        let (sweep, result_bytes) = (self.window.sweep(job), self.window.result.bytes());
        Ok(gpu::StencilGpuPlan { kernel: self.kernel, sweep, result_bytes })
    }

    fn on_cpu(&self, _: &Cpu, job: &Job<1>) -> impl CpuPlan<1> {
        cpu::StencilCpuPlan {
            kernel: self.kernel,
            sweep: self.window.sweep(job),
            images: job.outputs[0].images,
        }
    }
}

//! A kernel with the arguments that every kind passes in the same way: uniforms, whole arrays and atomics.

use super::{
    description::Role,
    instance::{Instance, Parameter},
    item::MOST_ALIGNMENT,
    launch::{Args, Grid},
    settings::Settings,
};
use crate::{
    error::{Result, ensure},
    exec::{Temporary, copy},
    runtime::{Access, Device, Launcher, Region},
    tensor::{View, ViewMut},
};

/// What a kind of kernel launches or calls, once it has added its own arguments.
pub struct Bound<'a> {
    pub instance: &'static Instance,
    pub settings: &'a Settings,
    pub device: &'a Device,
    /// The memory of the whole arrays and the atomics, which is on the device.
    pub regions: Vec<(Region<'a>, Access)>,
    /// The size of each table of atomics.
    pub table_bytes: Vec<usize>,
    values: Vec<Vec<u8>>,
}

impl Bound<'_> {
    /// Makes `gpu`'s stream wait for conflicting work on the whole arrays and the atomics.
    pub fn claim(&self, gpu: Launcher) -> Result<()> {
        self.regions.iter().try_for_each(|(region, access)| gpu.claim(region, *access))
    }

    /// Enqueues the kernel with `args`, and then the shared arguments.
    ///
    /// # Safety
    ///
    /// `args` and `grid` are as `spec` has them for this kind of kernel. `gpu`'s stream may use their memory, and has
    /// [claimed](Self::claim) the rest.
    pub unsafe fn enqueue(&self, gpu: Launcher, grid: Grid, args: Args) -> Result<()> {
        let (entry, args) = (self.instance.entry(gpu.gpu)?, args.and(&self.values));
        // SAFETY: as the caller says, and the shared arguments are the kernel's.
        unsafe { entry.enqueue(gpu, &entry.check(&grid, &args)?, &args) }
    }

    /// Calls the CPU's entry point on this thread, with `args` and then the shared arguments.
    ///
    /// # Safety
    ///
    /// `args` are as that entry point takes them. Their memory is idle host memory, and no other thread accesses what
    /// the call writes.
    pub unsafe fn call_on_cpu(&self, args: Args) -> Result<()> {
        let name = &self.instance.description().name;
        ensure!(
            self.instance.runs_on_cpu(),
            Unsupported,
            "`{name}` was loaded from PTX, so it needs its operands on the GPU"
        );
        let can_reach = self.regions.iter().all(|(region, _)| !region.is_on_gpu());
        ensure!(can_reach, OutOfMemory, "the GPU has too little memory for this call of `{name}`");
        let (arch, values) = (self.device.cpu_side().arch, args.and(&self.values).into_values());
        self.instance.cpu.iter().for_each(|function| function(arch, &values));
        Ok(())
    }
}

/// Brings the whole arrays and the atomics to the device, has `work` run the kernel, and takes the atomics back.
///
/// The device has admitted the operands, which suit their parameters.
pub fn bind(
    (instance, settings): (&'static Instance, &Settings),
    device: &Device,
    (inputs, tables): (&[View], &mut [ViewMut]),
    work: impl FnOnce(&Bound) -> Result<()>,
) -> Result<()> {
    let arrays =
        instance.inputs().zip(inputs.iter().copied()).filter(|(own, _)| own.entry.role == Role::Array);
    let atomics = instance.with_role(Role::Atomics).zip(tables.iter().map(ViewMut::alias));
    let wholes: Vec<(&Parameter, View)> = arrays.chain(atomics).collect();
    let mut copies =
        wholes.iter().map(|(own, view)| staged(device, own, *view)).collect::<Result<Vec<_>>>()?;

    let table_bytes = tables.iter().map(|table| table.form().bytes()).collect();
    let mut bound =
        Bound { instance, settings, device, regions: Vec::new(), table_bytes, values: Vec::new() };
    let views = wholes.iter().zip(&mut copies).map(|(&(parameter, view), copy)| {
        (parameter, copy.as_mut().map_or(view, |copy| copy.view_mut().alias()))
    });
    let (views, mut uniforms) = (views.collect::<Vec<_>>(), settings.uniforms.iter());
    for parameter in instance.parameters() {
        if parameter.entry.role == Role::Uniform {
            bound.values.extend(uniforms.next().map(|uniform| uniform.bytes.clone()));
        } else if let Some((_, view)) = views.iter().find(|(own, _)| std::ptr::eq(*own, parameter)) {
            bound.add_array(parameter, view)?;
        }
    }
    work(&bound)?;

    let copies_of_tables = &copies[copies.len() - tables.len()..];
    tables.iter_mut().zip(copies_of_tables).try_for_each(|(table, staged)| {
        staged.as_ref().map_or(Ok(()), |staged| copy(device, staged.view(), table.reborrow()))
    })
}

/// Contiguous, aligned memory on the device for `view`, unless the view is that already.
pub fn stand_in(device: &Device, parameter: &Parameter, view: &View) -> Result<Option<Temporary>> {
    let is_gpu = device.gpu_side().is_some();
    let is_usable =
        view.is_contiguous() && parameter.item.is_aligned_in(view) && view.region.is_on_gpu() == is_gpu;
    if is_usable || view.is_empty() {
        return Ok(None);
    }
    if is_gpu { Temporary::on_gpu(device, view.form()) } else { Temporary::on_host(view.form()) }.map(Some)
}

/// The same, with a copy of the view's items.
fn staged(device: &Device, parameter: &Parameter, view: View) -> Result<Option<Temporary>> {
    let Some(mut staged) = stand_in(device, parameter, &view)? else { return Ok(None) };
    copy(device, view, staged.view_mut()).map(|()| Some(staged))
}

impl<'a> Bound<'a> {
    /// Passes `view` as a slice, and then its shape if the parameter is an `Array`.
    fn add_array(&mut self, parameter: &Parameter, view: &View<'a>) -> Result<()> {
        let places = parameter.places(view.form())?;
        // Even an empty slice needs an aligned address that is not null.
        let address = if view.is_empty() { MOST_ALIGNMENT } else { view.origin().expose_provenance() };
        let is_aligned = address.is_multiple_of(parameter.item.align);
        ensure!(is_aligned, Unsupported, "the host's allocator cannot align a copy of {}", parameter.label);
        self.values.extend([address, places.elements()].map(|word| word.to_ne_bytes().to_vec()));
        self.values.extend(parameter.entry.numbers.first().map(|_| bytemuck::cast_slice(&places).to_vec()));
        let access = if parameter.entry.role == Role::Atomics { Access::Write } else { Access::Read };
        self.regions.extend((!view.is_empty()).then(|| (view.span(), access)));
        Ok(())
    }
}

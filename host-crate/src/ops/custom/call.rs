//! One call of a safe kernel: the checks that all kinds share, and what each kind adds.

use super::{
    bound::{self, Bound},
    description::Role,
    instance::{Instance, Parameter},
    settings::{Setting, Settings},
};
use crate::{
    error::{Result, ensure, error},
    exec::{check_apart, check_outputs_apart},
    ops::declare::Dependence,
    runtime::{Access, Device},
    spec::number::DType,
    tensor::{Form, Shape, View, ViewMut},
};

/// A kind of safe kernel, which has an attribute of its own. Each method gets as many inputs as the instance takes.
pub(super) trait Kind: Sync {
    /// The type and shape of each result, or why these inputs are refused. The whole arrays have been checked.
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>>;

    /// The settings that a call of `instance` takes, for a caller that has only the description.
    fn settings(&self, _instance: &Instance) -> Vec<Setting> {
        Vec::new()
    }

    /// What the results need of each axis of each input, which [`results`](Self::results) has accepted. By this a pipeline cuts
    /// a call into tiles with halos. `None` means that they need everything.
    fn dependences(&self, _call: &Call, _inputs: &[Form]) -> Result<Option<Vec<Vec<Dependence>>>> {
        Ok(None)
    }

    /// Whether an output may be an [operand](Role::Operand), item for item.
    fn works_in_place(&self) -> bool {
        false
    }

    /// Runs the kernel. The operands may lie anywhere, have any strides, and be empty.
    ///
    /// # Safety
    ///
    /// The device has admitted them, and the outputs hold the items that [`results`](Self::results) gave for the inputs.
    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()>;

    /// Allocates the results, and runs the kernel into them. Only a length that depends on the data needs more than this.
    fn produce(
        &self,
        call: &Call,
        device: &Device,
        (inputs, tables): (&[View], &mut [ViewMut]),
        results: &mut [&mut dyn Output],
    ) -> Result<()> {
        let forms = call.results(&forms_of(inputs))?;
        call.run(device, inputs, tables, &mut allocate(device, &forms, results)?)
    }
}

/// Where a new result goes.
pub trait Output {
    /// Makes a contiguous result of this form, which the caller fills.
    fn allocate(&mut self, device: &Device, form: Form) -> Result<ViewMut<'_>>;
}

/// An instance of a kernel, with the values of a call. [`SafeKernel::call`](super::SafeKernel::call) makes it.
///
/// A call has three lists of arrays, each in the order of the function's signature: the [inputs](Instance::inputs), the
/// tables of [atomics](Role::Atomics), and the [results](Role::Result).
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The instance that the operands' types have chosen.
    pub instance: &'static Instance,
    /// The values of the call.
    pub settings: &'a Settings,
    pub(super) kind: &'static dyn Kind,
}

impl Call<'_> {
    /// The type and shape of each result, or why these inputs are refused. It needs no data and no device.
    pub(crate) fn results(&self, inputs: &[Form]) -> Result<Vec<Form>> {
        self.check_count("arrays to read", self.instance.inputs().count(), inputs.len())?;
        let arrays = self.instance.inputs().zip(inputs).filter(|(own, _)| own.entry.role == Role::Array);
        arrays.into_iter().try_for_each(|(parameter, &form)| parameter.places(form).map(drop))?;
        self.kind.results(self, inputs)
    }

    /// The type and shape of each result. A selection needs a [capacity](Settings::capacity) for this.
    pub fn result_shapes(&self, inputs: &[View]) -> Result<Vec<(DType, Vec<usize>)>> {
        Ok(self.results(&forms_of(inputs))?.iter().map(|form| (form.dtype, form.shape.to_vec())).collect())
    }

    /// Runs the kernel into new results.
    pub fn produce(
        &self,
        device: &Device,
        inputs: &[View],
        tables: &mut [ViewMut],
        results: &mut [&mut dyn Output],
    ) -> Result<()> {
        self.kind.produce(self, device, (inputs, tables), results)
    }

    /// Runs the kernel into `outputs`. Every check comes before anything is written.
    pub fn run(
        &self,
        device: &Device,
        inputs: &[View],
        tables: &mut [ViewMut],
        outputs: &mut [ViewMut],
    ) -> Result<()> {
        let name = &self.instance.description().name;
        let can_run = self.instance.runs_on_cpu() || device.gpu_side().is_some();
        ensure!(
            can_run,
            WrongDevice,
            "`{name}` was loaded from PTX, so it needs a GPU, but the device is the CPU"
        );
        self.check_uniforms()?;
        self.check_outputs(&self.results(&forms_of(inputs))?, outputs)?;
        self.check_tables(tables.iter().map(ViewMut::form))?;

        // On the CPU, this also waits for transfers of pinned memory.
        inputs.iter().try_for_each(|input| device.admit(input.region, Access::Read).map(drop))?;
        let table_count = tables.len();
        let mut written: Vec<ViewMut> = tables.iter_mut().map(ViewMut::reborrow).collect();
        written.extend(outputs.iter_mut().map(ViewMut::reborrow));
        for (index, output) in written.iter().map(ViewMut::alias).enumerate() {
            device.admit(output.region, Access::Write)?;
            for (parameter, input) in self.instance.inputs().zip(inputs) {
                let may_be_same = self.kind.works_in_place()
                    && index >= table_count
                    && parameter.entry.role == Role::Operand;
                let layout = |view: &View| (view.dtype.size(), view.geometry.shape);
                let is_alike = layout(input) == layout(&output) && input.strides() == output.strides();
                check_apart(input, &output, may_be_same && is_alike)?;
            }
        }
        check_outputs_apart(&written)?;

        let (tables, outputs) = written.split_at_mut(table_count);
        // SAFETY: the operands have been checked and admitted above.
        let work = |kernel: &Bound| unsafe { self.kind.run(kernel, inputs, outputs) };
        bound::bind((self.instance, self.settings), device, (inputs, tables), work)
    }

    /// One result of each of the function's result types at each of `places`.
    pub(super) fn results_at(&self, places: &[usize]) -> Result<Vec<Form>> {
        self.instance.with_role(Role::Result).map(|result| result.item.form(places)).collect()
    }

    fn check_count(&self, what: &str, wanted: usize, given: usize) -> Result<()> {
        let name = &self.instance.description().name;
        ensure!(wanted == given, Mismatch, "`{name}` takes {wanted} {what}, not {given}");
        Ok(())
    }

    pub(super) fn check_tables(&self, tables: impl ExactSizeIterator<Item = Form>) -> Result<()> {
        let parameters = || self.instance.with_role(Role::Atomics);
        self.check_count("tables of atomics", parameters().count(), tables.len())?;
        parameters().zip(tables).try_for_each(|(parameter, table)| parameter.places(table).map(drop))
    }

    pub(super) fn check_uniforms(&self) -> Result<()> {
        let (parameters, uniforms) = (|| self.instance.with_role(Role::Uniform), &self.settings.uniforms);
        self.check_count("uniform values", parameters().count(), uniforms.len())?;
        for (Parameter { entry, label, .. }, uniform) in parameters().zip(uniforms) {
            let bytes = uniform.bytes.len();
            ensure!(
                bytes == entry.ty.size,
                Mismatch,
                "{label} is {}, but its value has {bytes} bytes",
                entry.ty
            );
        }
        Ok(())
    }

    /// An output of structs may have any element type.
    fn check_outputs(&self, results: &[Form], outputs: &[ViewMut]) -> Result<()> {
        self.check_count("outputs", results.len(), outputs.len())?;
        let mut parameters = self.instance.with_role(Role::Result);
        results.iter().zip(outputs).try_for_each(|(result, output)| {
            let form = match parameters.next().filter(|parameter| parameter.item.is_struct) {
                Some(parameter) => parameter.item.form(&parameter.places(output.form())?)?,
                None => output.form(),
            };
            result.check_output(form)
        })
    }
}

pub(super) fn forms_of(views: &[View]) -> Vec<Form> {
    views.iter().map(View::form).collect()
}

pub(super) fn allocate<'a>(
    device: &Device,
    forms: &[Form],
    results: &'a mut [&mut dyn Output],
) -> Result<Vec<ViewMut<'a>>> {
    ensure!(
        forms.len() == results.len(),
        Mismatch,
        "there are {} results, not {}",
        forms.len(),
        results.len()
    );
    results.iter_mut().zip(forms).map(|(result, &form)| result.allocate(device, form)).collect()
}

/// [`Setting::Shape`], if `instance` has no element-wise operand that gives the shape.
pub(super) fn shape_setting(instance: &Instance) -> Vec<Setting> {
    instance.with_role(Role::Operand).next().is_none().then_some(Setting::Shape).into_iter().collect()
}

/// The shape to which the element-wise operands and the settings' shape broadcast. The `#[index]` must suit it.
pub(super) fn common_places(instance: &Instance, settings: &Settings, inputs: &[Form]) -> Result<Shape> {
    let mut places = settings.shape.as_deref().map(Shape::new).transpose()?;
    for (parameter, &form) in instance.inputs().zip(inputs).filter(|(own, _)| own.entry.role == Role::Operand)
    {
        places = Some(places.unwrap_or(Shape::SCALAR).broadcast(&parameter.places(form)?)?);
    }
    let name = &instance.description().name;
    ensure!(places.is_some(), InvalidArgument, "`{name}` has no element-wise operand, so it needs a shape");
    let places = places.unwrap_or(Shape::SCALAR);
    check_index(instance, &places).map(|()| places)
}

/// Checks that the `#[index]`, if there is one, has the axes of `places`, and a type that can count them.
pub(super) fn check_index(instance: &Instance, places: &Shape) -> Result<()> {
    let name = &instance.description().name;
    if let Some(Parameter { item, entry, .. }) = instance.with_role(Role::Index).next() {
        let ty = &entry.ty.name;
        let count = match *item.axes {
            [axes] if axes != places.len() => {
                return Err(error!(Mismatch, "the index of `{name}` is `{ty}`, but the shape is {places:?}"));
            }
            [_] => places.iter().copied().max().unwrap_or(0),
            _ => places.elements(),
        };
        let bits = 8 * item.dtype.size() - usize::from(!item.dtype.is_unsigned());
        ensure!(
            count as u128 <= 1 << bits,
            TooLarge,
            "the index of `{name}` is `{ty}`, which is too small for the shape {places:?}; make it 64 bits"
        );
    }
    Ok(())
}

//! A call of a safe kernel as a step of a pipeline.
//!
//! ```text
//! the step's inputs     the kernel's inputs | its tables of atomics | a number for each supplied uniform
//! the step's results    the kernel's results | a selection's count | the updated tables
//! ```
//!
//! A pipeline's values never change, so the step copies each table and updates the copy.

use super::{
    call::{Call, common_places},
    description::Role,
    instance::{Instance, Parameter},
    safe::SafeKernel,
    settings::{Setting, Settings, Uniform},
};
use crate::{
    error::{Result, ensure, error},
    exec,
    ops::declare::{Conduct, Cost, Dataflow, Outcome, Value},
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Shape, Slice, View, ViewMut},
};
use std::{slice, sync::Arc};

/// The seconds of one CPU thread for one of the instructions that an attribute's `cost` counts.
const CPU_INSTRUCTION: f64 = 0.3e-9;

/// Adds a call of `kernel` to `flow`.
pub fn expand(
    flow: &mut Dataflow,
    kernel: &'static SafeKernel,
    inputs: &[Value],
    settings: &Arc<Settings>,
) -> Result<Outcome> {
    let [read, tables, numbers] = split_inputs(&kernel.instances()[0], inputs, settings)?;
    let forms: Vec<Form> = read.iter().map(|input| input.form).collect();
    let chosen = kernel.call_on_forms(&forms, settings)?;
    let (instance, kind) = (chosen.instance, chosen.kind);

    let is_counted = kernel.settings().contains(&Setting::Capacity);
    let mut settings = settings.clone();
    if is_counted && settings.capacity.is_none() {
        Arc::make_mut(&mut settings).capacity =
            Some(common_places(instance, chosen.settings, &forms)?.elements());
    }
    // Every type holds 0, so any error about these stand-ins is one about the parameters.
    let zero = View::from(Slice::from(&[0_i64]));
    let example = with_numbers(instance, &settings, &vec![zero; numbers.len()])?;
    let call = Call { instance, settings: &example, kind };
    call.check_uniforms()?;
    call.check_tables(tables.iter().map(|table| table.form))?;
    let mut results = call.results(&forms)?;
    for (result, parameter) in results.iter_mut().zip(instance.with_role(Role::Result)) {
        *result = result_form(instance, &forms, parameter, *result)?;
    }
    let result_count = results.len();
    results.extend(tables.iter().map(|table| table.form));
    let name = kernel.name();
    ensure!(!results.is_empty(), InvalidArgument, "`{name}` has neither a result nor a table of atomics");

    // A table sums over all the indices, so a call with one is never cut.
    let dependences = if tables.is_empty() { kind.dependences(&call, &forms)? } else { None };
    let (input_count, table_count) = (read.len(), tables.len());
    let run = move |device: &Device, operands: &[View], outputs: &mut [ViewMut]| {
        let (inputs, others) = operands.split_at(input_count);
        let ((tables, numbers), (results, updated)) =
            (others.split_at(table_count), outputs.split_at_mut(result_count));
        let supplied =
            (!numbers.is_empty()).then(|| with_numbers(instance, &settings, numbers)).transpose()?;
        for (table, copy) in
            tables.iter().zip(&mut *updated).filter(|(table, copy)| !table.is_same(&copy.alias()))
        {
            operands.iter().try_for_each(|operand| exec::check_apart(operand, &copy.alias(), false))?;
            exec::copy(device, *table, copy.reborrow())?;
        }
        Call { instance, settings: supplied.as_ref().unwrap_or(&settings), kind }
            .run(device, inputs, updated, results)
    };
    let mut values = flow.work(inputs, &results, cost(instance, &forms, &results), run);
    let works_in_place =
        kind.works_in_place() && instance.inputs().all(|input| input.entry.role == Role::Operand);
    flow.declare_conduct(Conduct { works_in_place, ..Conduct::default() });

    if let (true, [kept @ .., count]) = (is_counted, &mut values[..result_count]) {
        kept.iter_mut().for_each(|value| *value = value.with_length(Some(count.index)));
    }
    let mut outcome = Outcome::of_whole(values, inputs);
    outcome
        .dependences
        .iter_mut()
        .zip(dependences.into_iter().flatten())
        .for_each(|(whole, own)| *whole = own);
    Ok(outcome)
}

/// The results of a step, whose number the generated code knows.
pub fn results_of_step<const COUNT: usize>(results: Vec<Value>) -> Result<[Value; COUNT]> {
    results.try_into().map_err(|results| error!(Mismatch, "a step gave {results:?}, and not {COUNT} results"))
}

/// The kernel's inputs, its tables and the supplied numbers.
fn split_inputs<'a>(
    instance: &Instance,
    inputs: &'a [Value],
    settings: &Settings,
) -> Result<[&'a [Value]; 3]> {
    let arrays = || instance.inputs().chain(instance.with_role(Role::Atomics));
    let uniforms = instance.with_role(Role::Uniform).zip(&settings.uniforms);
    let supplied = uniforms.filter(|(_, uniform)| uniform.bytes.is_empty()).map(|(parameter, _)| parameter);
    let parameters: Vec<&Parameter> = arrays().chain(supplied).collect();
    let (name, wanted, given) = (&instance.description().name, parameters.len(), inputs.len());
    ensure!(wanted == given, Mismatch, "the inputs of `{name}` number {wanted}, not {given}");
    for (Parameter { entry, label, .. }, input) in parameters.into_iter().zip(inputs) {
        let [wanted, given] = [entry.role == Role::Uniform, input.is_number()]
            .map(|is_number| if is_number { "a number" } else { "an array" });
        ensure!(wanted == given, Mismatch, "{label} takes {wanted}, not {given}");
    }
    let (arrays, numbers) = inputs.split_at(arrays().count());
    let (read, tables) = arrays.split_at(instance.inputs().count());
    Ok([read, tables, numbers])
}

/// `settings`, with one of the `numbers` for each uniform that is supplied.
fn with_numbers(instance: &Instance, settings: &Settings, numbers: &[View]) -> Result<Settings> {
    let mut settings = settings.clone();
    let uniforms = instance.with_role(Role::Uniform).zip(&mut settings.uniforms);
    let supplied = uniforms.filter(|(_, uniform): &(_, &mut Uniform)| uniform.bytes.is_empty());
    for ((parameter, uniform), number) in supplied.zip(numbers) {
        *uniform = parameter.uniform_of(slice::from_ref(number))?;
    }
    Ok(settings)
}

/// A result of structs has the element type of the first input that holds the same struct, so that a step's result can be
/// its next input. Without such an input it has words of at most 32 bits, which every array library has.
fn result_form(instance: &Instance, inputs: &[Form], result: &Parameter, form: Form) -> Result<Form> {
    let (true, [places @ .., _]) = (result.item.is_struct, &*form.shape) else { return Ok(form) };
    let alike = instance.inputs().zip(inputs).find(|(input, _)| input.entry.ty == result.entry.ty);
    let words = if form.dtype == DType::U64 { DType::U32 } else { form.dtype };
    let dtype = alike.map_or(words, |(_, input)| input.dtype);
    Ok(Form { dtype, shape: Shape::new(&[places, &[result.item.bytes() / dtype.size()]].concat())? })
}

/// One pass over each array, and the instructions that the attribute declares for each item of the largest.
fn cost(instance: &Instance, inputs: &[Form], results: &[Form]) -> Cost {
    let elements = inputs.iter().chain(results).map(|form| form.shape.elements());
    let parameters = instance.inputs().chain(instance.with_role(Role::Result));
    let items =
        parameters.zip(inputs.iter().chain(results)).map(|(own, form)| form.bytes() / own.item.bytes());
    let instructions = instance.description().option("cost").first().map_or(0.0, |&cost| cost as f64);
    Cost::of_passes(1, elements.fold(0, usize::saturating_add))
        + Cost::by_count(CPU_INSTRUCTION * instructions, items.max().unwrap_or(0))
}

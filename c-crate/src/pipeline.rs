//! Calls by name: one at a time, or several as a pipeline that is planned once.

use crate::{
    argument::{ironwarp_argument, named},
    device::{ironwarp_device, on},
    element::{dtype_of, ironwarp_type, type_of},
    pointer::{borrow, borrow_mut, checked, create, elements, free, put, text},
    status::{Result, ensure, failure, guard, ironwarp_status},
    tensor::{IRONWARP_MAX_AXES, ironwarp_tensor, with_views},
};
use ironwarp::{
    Pipeline,
    pipeline::{self, Plan, Value},
};
use std::{
    array,
    collections::HashMap,
    ffi::c_char,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// A graph of operations that is being built. Only one thread may use it at a time.
#[derive(Default)]
pub struct ironwarp_pipeline {
    inner: Pipeline,
    values: HashMap<u64, Value>,
}

/// A pipeline that is ready to run, any number of times and on any device. Threads may share it.
pub struct ironwarp_plan {
    inner: Plan,
}

/// An array within a pipeline. It has a type and a shape, but no elements until a plan runs.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ironwarp_value {
    /// By which its pipeline knows it. It is never 0.
    pub id: u64,
    /// The type of its elements.
    pub element: ironwarp_type,
    /// The number of axes.
    pub rank: usize,
    /// The length of each axis, the outermost first. Where a length depends on the data, this is the most that it can be.
    pub shape: [usize; IRONWARP_MAX_AXES],
}

impl ironwarp_pipeline {
    fn export(&mut self, value: Value) -> ironwarp_value {
        // No two pipelines share an id, so that each can refuse the other's values.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (id, lengths) = (NEXT.fetch_add(1, Relaxed), value.shape());
        self.values.insert(id, value);
        let shape = array::from_fn(|axis| lengths.get(axis).copied().unwrap_or_default());
        ironwarp_value { id, element: type_of(value.dtype()), rank: lengths.len(), shape }
    }

    /// The `count` values at `list`, which must be null or valid.
    unsafe fn import(&self, list: *const ironwarp_value, count: usize, name: &str) -> Result<Vec<Value>> {
        let find = |(place, value): (usize, &ironwarp_value)| {
            self.values.get(&value.id).copied().ok_or_else(|| {
                failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "`{name}[{place}]` is no value of this pipeline")
            })
        };
        // SAFETY: the caller vouches for it.
        unsafe { elements(list, count, name) }?.iter().enumerate().map(find).collect()
    }
}

fn check_results(operation: &str, results: &[Value], count: usize) -> Result<()> {
    let own = results.len();
    ensure!(own == count, IRONWARP_ERROR_MISMATCH, "the results of {operation} number {own}, not {count}");
    Ok(())
}

/// Calls one of the `ironwarp_operations` on the tensors `inputs`, and writes each of its results to one of the `outputs`.
/// If it has the parameter "type" and no argument gives that, the result gets the type of its output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_call(
    device: *const ironwarp_device,
    operation: *const c_char,
    inputs: *const ironwarp_tensor,
    input_count: usize,
    arguments: *const ironwarp_argument,
    argument_count: usize,
    outputs: *const ironwarp_tensor,
    output_count: usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            let declaration = pipeline::operation(&text(operation, "operation")?)?;
            let mut arguments = named(arguments, argument_count)?;
            let tensors =
                [elements(inputs, input_count, "inputs")?, elements(outputs, output_count, "outputs")?];
            with_views(tensors, |inputs, outputs| {
                let takes_type = declaration.parameters.iter().any(|parameter| parameter.name == "type");
                if let Some(output) =
                    outputs.first().filter(|_| takes_type && arguments.get("type").is_none())
                {
                    arguments = arguments.with("type", output.dtype());
                }
                let mut pipeline = Pipeline::new();
                let values = inputs.iter().map(|input| pipeline.input(input.shape(), input.dtype()));
                let values: Vec<Value> = values.collect::<ironwarp::Result<_>>()?;
                let (results, _) = pipeline.call(declaration.name, &values, &arguments)?;
                check_results(declaration.name, &results, outputs.len())?;
                Ok(pipeline.finish(&results)?.run_into(device, inputs, outputs)?)
            })
        })
    }
}

/// Makes a pipeline with no inputs and no calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pipeline_new(out: *mut *mut ironwarp_pipeline) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { create(out, || Ok(ironwarp_pipeline::default())) })
}

/// Adds the next input. Each run gives a tensor of this type and shape for it, with any strides and in any memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pipeline_input(
    pipeline: *mut ironwarp_pipeline,
    element: ironwarp_type,
    rank: usize,
    shape: *const usize,
    out: *mut ironwarp_value,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        put(out, ironwarp_value::default(), || {
            let pipeline = borrow_mut(pipeline, "pipeline")?;
            let value =
                pipeline.inner.input(elements(shape, rank, "shape")?, dtype_of(element, "element")?)?;
            Ok(pipeline.export(value))
        })
    })
}

/// Adds a call of one of the `ironwarp_operations`, and sets `results` to the values that it gives. The call is checked
/// now, and one that fails leaves the pipeline usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pipeline_call(
    pipeline: *mut ironwarp_pipeline,
    operation: *const c_char,
    inputs: *const ironwarp_value,
    input_count: usize,
    arguments: *const ironwarp_argument,
    argument_count: usize,
    results: *mut ironwarp_value,
    result_count: usize,
) -> ironwarp_status {
    // SAFETY: the header's contract. The inputs are copied before any result is written, so the two may overlap.
    guard(|| unsafe {
        let (pipeline, operation) = (borrow_mut(pipeline, "pipeline")?, text(operation, "operation")?);
        let (inputs, out) =
            (pipeline.import(inputs, input_count, "inputs")?, checked(results, result_count, "results")?);
        let (results, _) = pipeline.inner.call(&operation, &inputs, &named(arguments, argument_count)?)?;
        check_results(&operation, &results, result_count)?;
        for (place, result) in results.into_iter().enumerate() {
            out.add(place).write(pipeline.export(result));
        }
        Ok(())
    })
}

/// Plans the calls that the `count` values `outputs` need: it merges neighbouring formulas into one kernel, and lets
/// intermediate arrays share memory. The plan does not depend on the pipeline, which stays usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pipeline_plan(
    pipeline: *const ironwarp_pipeline,
    outputs: *const ironwarp_value,
    count: usize,
    out: *mut *mut ironwarp_plan,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        create(out, || {
            let pipeline = borrow(pipeline, "pipeline")?;
            let outputs = pipeline.import(outputs, count, "outputs")?;
            Ok(ironwarp_plan { inner: pipeline.inner.clone().finish(&outputs)? })
        })
    })
}

/// Frees a pipeline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_pipeline_free(pipeline: *mut ironwarp_pipeline) {
    // SAFETY: the header's contract.
    unsafe { free(pipeline) }
}

/// Makes a copy of a plan that records itself as a CUDA graph the first time that it runs on tensors in a GPU's memory.
/// Later runs replay the graph in one launch, on any tensors with the same strides and alignment. The copy keeps its
/// intermediate arrays until it is freed. Where it cannot be recorded, it runs as `plan` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_plan_recorded(
    plan: *const ironwarp_plan,
    out: *mut *mut ironwarp_plan,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { create(out, || Ok(ironwarp_plan { inner: borrow(plan, "plan")?.inner.recorded() })) })
}

/// Counts the CUDA graphs that a plan holds. It is 0 until a recorded plan has run on a GPU, or if it cannot be recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_plan_graph_count(
    plan: *const ironwarp_plan,
    out: *mut usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, 0, || Ok(borrow(plan, "plan")?.inner.graphs())) })
}

/// Runs a plan, with a tensor for each of its pipeline's inputs and for each of its outputs, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_plan_run(
    device: *const ironwarp_device,
    plan: *const ironwarp_plan,
    inputs: *const ironwarp_tensor,
    input_count: usize,
    outputs: *const ironwarp_tensor,
    output_count: usize,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            let plan = &borrow(plan, "plan")?.inner;
            let tensors =
                [elements(inputs, input_count, "inputs")?, elements(outputs, output_count, "outputs")?];
            with_views(tensors, |inputs, outputs| Ok(plan.run_into(device, inputs, outputs)?))
        })
    }
}

/// Frees a plan, and any graphs that it has recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_plan_free(plan: *mut ironwarp_plan) {
    // SAFETY: the header's contract.
    unsafe { free(plan) }
}

//! Kernel fusion: chooses the element-wise results that are never stored, but computed within their readers' kernels.
//!
//! ```text
//! x ──> calc ──> view ──> calc ──> reduce          one kernel, which reads x and y and writes the sums
//!                 y ───────┘
//! ```
//!
//! A result is merged if every reader can take an expression. It is stored after all if a reader's kernel would then pass
//! the limits of an expression, or would compute in `f64` what has to be computed in `f32` to keep its value.

use crate::{
    error::{ErrorKind, Result},
    ops::{
        declare::{Elementwise, Node, Value, Work},
        expression::Expr,
    },
    runtime::Device,
    spec::number::DType,
    tensor::View,
};

/// An element-wise result, as an expression on placeholders.
#[derive(Clone)]
struct Merged {
    expr: Expr<'static>,
    /// Whether some step in it gives other values in `f64` than in `f32`.
    needs_f32: bool,
    /// The index of the element-wise result that it is, or is a view of.
    root: usize,
}

/// For each of the `count` values, whether it is merged. The `outputs` never are.
pub fn choose(nodes: &[&Node], count: usize, outputs: &[Value]) -> Result<Vec<bool>> {
    let mut may_merge = vec![true; count];
    outputs.iter().for_each(|output| may_merge[output.index] = false);
    for node in nodes.iter().rev() {
        let takes_expressions = match node.work {
            Work::Elementwise(_) | Work::Sink(_) => true,
            Work::View(_) => may_merge[node.outputs[0].index],
            Work::Memory(_) => false,
        };
        node.inputs.iter().for_each(|input| may_merge[input.index] &= takes_expressions);
    }
    let device = Device::cpu();
    loop {
        if let Some(merged) = attempt(nodes, &mut may_merge, &device)? {
            return Ok(merged);
        }
    }
}

/// The values that `work` gives its readers. `dtype` is that of its result.
pub fn as_read<'a>(work: &Elementwise, values: Expr<'a>, dtype: DType) -> Expr<'a> {
    values.stored_as(dtype, work.is_exact)
}

/// Goes through the nodes once. It gives `None` if it had to store a value that an earlier reader has merged.
fn attempt(nodes: &[&Node], may_merge: &mut [bool], device: &Device) -> Result<Option<Vec<bool>>> {
    let mut merged: Vec<Option<Merged>> = vec![None; may_merge.len()];
    // For each element-wise result, how many nodes have read it so far.
    let mut readers = vec![0_usize; may_merge.len()];
    for node in nodes {
        let output = node.outputs.first();
        let roots = |merged: &[Option<Merged>]| {
            let mut roots: Vec<usize> =
                node.inputs.iter().filter_map(|input| Some(merged[input.index].as_ref()?.root)).collect();
            roots.dedup();
            roots
        };
        roots(&merged).into_iter().for_each(|root| readers[root] += 1);
        let (Some(output), Work::Elementwise(work)) = (output, &node.work) else {
            if let (Some(output), Work::View(rearrange)) = (output, &node.work) {
                let view = |source: Merged| Merged { expr: source.expr.rearranged(&**rearrange), ..source };
                merged[output.index] = merged[node.inputs[0].index].clone().map(view);
            }
            continue;
        };

        let mut result = combine(node, work, &merged, device)?;
        if result.is_none() {
            let roots = roots(&merged);
            roots.iter().for_each(|&root| may_merge[root] = false);
            if roots.iter().any(|&root| readers[root] > 1) {
                return Ok(None);
            }
            node.inputs.iter().for_each(|input| merged[input.index] = None);
            result = combine(node, work, &merged, device)?;
        }
        merged[output.index] =
            result.filter(|result| may_merge[output.index] && result.expr.compile(None).is_ok());
    }
    Ok(Some(merged.iter().map(Option::is_some).collect()))
}

/// The result of `node`, or `None` if its merged inputs have to be stored first.
fn combine(
    node: &Node,
    work: &Elementwise,
    merged: &[Option<Merged>],
    device: &Device,
) -> Result<Option<Merged>> {
    let (output, sources) =
        (node.outputs[0], || node.inputs.iter().filter_map(|input| merged[input.index].as_ref()));
    let stored = |input: &Value| match input.is_number {
        // Any number will do that no other input has, and that no function treats specially.
        true => Expr::from(input.index as f64 + 2.5),
        false => device.expr(View::placeholder(input.form, input.index)),
    };
    let compute = |inputs: Vec<Expr<'static>>| {
        let values = (work.compute)(&inputs)?;
        let real = values.compile(Some(output.dtype()))?.real;
        Ok((values, real))
    };

    let (mut values, mut real): (Expr, DType) = compute(node.inputs.iter().map(stored).collect())?;
    let needs_f32 = (real == DType::F32 && !work.suits_f64) || sources().any(|source| source.needs_f32);
    if sources().next().is_some() {
        let read = |input: &Value| {
            merged[input.index].as_ref().map_or_else(|| stored(input), |source| source.expr.clone())
        };
        match compute(node.inputs.iter().map(read).collect()) {
            Err::<_, crate::error::Error>(why) if why.kind() == ErrorKind::TooLarge => return Ok(None),
            outcome => (values, real) = outcome?,
        }
    }
    let is_sound = real == DType::F32 || !needs_f32;
    Ok(is_sound.then_some(Merged {
        expr: as_read(work, values, output.dtype()),
        needs_f32,
        root: output.index,
    }))
}

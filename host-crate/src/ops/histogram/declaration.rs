//! `histogram`, as an operation of a pipeline.

use super::operation::Histogram;
use crate::{
    exec::{self, Operation},
    ops::declare::{Cost, Declaration, Outcome},
    tensor::View,
};

/// The seconds of one CPU thread for an element.
const CPU_COUNT: f64 = 0.5e-9;

pub static HISTOGRAM: Declaration = Declaration {
    name: "histogram",
    summary: "How often each value of u8 or u16 occurs",
    inputs: 1..=1,
    parameters: &[],
    command: None,
    expand: |call| {
        let input = call.inputs[0];
        let form = Histogram.result(&[View::placeholder(input.form, 0)])?;
        let counts = call.flow.pass(
            &[input],
            form,
            Cost::by_count(CPU_COUNT, input.elements()),
            |device, inputs, out| exec::run(device, &Histogram, [inputs[0]], out),
        );
        Ok(Outcome::of_whole(vec![counts], &[input]))
    },
};

//! `--type`: a step whose result has another type than its input.

use super::{
    cost::Cost,
    step::{Origin, Pass, Step, Subject},
    workspace::Workspace,
};
use crate::formats::AlphaKind;
use anyhow::Result;
use clap::Args;
use ironwarp::{DType, IntoViewMut, View, ViewMut};

#[derive(Args)]
pub struct ResultType {
    /// The result's type, such as i16 or f32. Values are not rescaled; integers round and saturate [default: the input's, or for an edge filter one that holds its results]
    #[arg(long = "type", value_name = "TYPE", global = true)]
    dtype: Option<DType>,
}

impl ResultType {
    pub fn is_given(&self) -> bool {
        self.dtype.is_some()
    }

    pub fn impose(&self, step: Box<dyn Step>) -> Box<dyn Step> {
        match self.dtype {
            Some(gives) => Box::new(Retyped { step, gives }),
            None => step,
        }
    }
}

struct Retyped {
    step: Box<dyn Step>,
    gives: DType,
}

impl Step for Retyped {
    fn guess_cost(&self, pixels: u64) -> Cost {
        self.step.guess_cost(pixels)
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let (from, metadata) = (subject.dtype, &mut subject.series.metadata);
        let opaque = metadata.opaque(from);
        metadata.retype(from, self.gives, subject.notes);
        let has_alpha = subject.is_image && subject.series.alpha != AlphaKind::Not;
        let alpha_gain = if has_alpha { metadata.opaque(self.gives) / opaque } else { 1.0 };
        if from != self.gives && self.step.origin() == Origin::Rounded {
            subject.dtype = unrounded(from, self.gives);
        }
        // Alpha must not saturate before it is rescaled.
        let wanted = if alpha_gain == 1.0 { self.gives } else { unrounded(from, self.gives) };
        (subject.wanted, subject.is_typed) = (Some(wanted), true);
        let pass = Pass { gives: wanted, ..self.step.plan(subject)? };
        subject.wanted = None;
        Ok(if alpha_gain == 1.0 { pass } else { self.with_alpha_gain(subject, pass, alpha_gain) })
    }

    fn origin(&self) -> Origin {
        self.step.origin()
    }
}

impl Retyped {
    /// `pass`, which gives floats, and then their conversion, in which alpha keeps its opacity.
    fn with_alpha_gain<'a>(&self, subject: &Subject, pass: Pass<'a>, gain: f64) -> Pass<'a> {
        let Pass { cost, takes, is_difference, depth_axis, .. } = pass;
        let work = move |space: &Workspace, from: View, mut to: ViewMut| {
            let (mut floats, alpha) = (space.room(to.shape(), pass.frame_type())?, to.shape()[3] - 1);
            pass.run(space, from, floats.view_mut()?)?;
            space.convert(floats.view()?, (&mut to).into_view_mut()?)?;
            Ok((space.device.expr(floats.view()?.select(3, alpha)?) * gain)
                .eval_into(to.select(3, alpha)?)?)
        };
        let (writes, gives) = (self.gives, self.gives);
        Pass { takes, writes, gives, is_difference, depth_axis, ..Pass::new(subject, cost, work) }
    }
}

/// The float in which to work on samples of the type `from`, so that they keep the bound of the type `to`.
fn unrounded(from: DType, to: DType) -> DType {
    use DType::{F16, F32, F64, I16, U8, U16};
    match (from, to) {
        (U8, U16 | I16) | (U8 | U16 | I16 | F16 | F32, F16 | F32) => F32,
        _ => F64,
    }
}

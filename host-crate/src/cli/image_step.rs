//! One operation on images, as a command or a `--then` asks for it.

use super::{operations, options::InputOptions, region::Rectangle, usage::usage, weights::Weights};
use anyhow::{Result, anyhow};
use clap::ArgMatches;
use ironwarp::{
    DType, Pipeline,
    pipeline::{Argument, Arguments, Cost, Declaration, Effect, Kind, Plan, Value},
};
use std::path::PathBuf;

/// The shapes and types on which arguments are tried before any file is read: one grey pixel, and a small colour volume.
/// Arguments that neither allows are a fault in the command line.
const PROBES: [([usize; 4], DType); 2] = [([1, 1, 1, 1], DType::U8), ([4, 16, 16, 3], DType::F32)];

pub struct ImageStep {
    pub declaration: &'static Declaration,
    /// Those of the command line. What depends on a file is added for each file.
    pub arguments: Arguments,
    pub region: Option<Rectangle>,
    pub effect: Effect,
}

impl ImageStep {
    /// `matches` are those of [`operations::with_options`].
    pub fn new(
        declaration: &'static Declaration,
        matches: &ArgMatches,
        reading: &InputOptions,
    ) -> Result<Self> {
        let region = operations::takes_region(declaration).then(|| matches.get_one("region").cloned());
        let mut step = Self {
            declaration,
            arguments: Arguments::new(),
            region: region.flatten(),
            effect: Effect::default(),
        };
        let mut weights: Option<Weights> = None;
        for parameter in operations::options(declaration) {
            let argument = match parameter.kind {
                Kind::Flag => matches.get_flag(parameter.name).then_some(Argument::Flag(true)),
                Kind::Array => match matches.get_one::<PathBuf>(parameter.name) {
                    Some(text) => {
                        Some(weights.insert(Weights::read(parameter, text, reading)?).array.clone())
                    }
                    None => None,
                },
                _ => matches.get_one::<Argument>(parameter.name).cloned(),
            };
            if let Some(argument) = argument {
                step.arguments = step.arguments.with(parameter.name, argument);
            }
        }
        if weights.as_ref().is_some_and(Weights::is_named) {
            step.arguments = step.with_if_declared(step.arguments.clone(), "correlate", true);
        }

        let probe = |(shape, dtype): ([usize; 4], DType)| step.alone(&shape, dtype, &step.arguments);
        step.effect = match (probe(PROBES[0]).or_else(|why| probe(PROBES[1]).or(Err(why))), weights) {
            (Ok(trial), _) => trial.effect,
            (Err(why), Some(weights)) => return Err(weights.refusal(why)),
            (Err(why), None) => return Err(usage(why)),
        };
        Ok(step)
    }

    /// What `--type` asks for.
    pub fn dtype(&self) -> Option<DType> {
        match self.arguments.get("type")? {
            Argument::Text(name) => name.parse().ok(),
            _ => None,
        }
    }

    /// Adds an argument that only some operations need to know.
    pub fn with_if_declared(
        &self,
        arguments: Arguments,
        name: &str,
        value: impl Into<Argument>,
    ) -> Arguments {
        let is_declared = self.declaration.parameters.iter().any(|parameter| parameter.name == name);
        if is_declared { arguments.with(name, value) } else { arguments }
    }

    /// Adds the operation to `pipeline`.
    pub fn call(
        &self,
        pipeline: &mut Pipeline,
        input: Value,
        arguments: &Arguments,
    ) -> Result<(Value, Effect)> {
        match pipeline.call(self.declaration.name, &[input], arguments) {
            Ok((results, effect)) => Ok((results[0], effect)),
            Err(why) => Err(anyhow!(operations::spelled(self.declaration, &why.to_string()))),
        }
    }

    /// The operation in a pipeline of its own, which tells what it would do to such an input.
    pub fn alone(&self, shape: &[usize], dtype: DType, arguments: &Arguments) -> Result<StepTrial> {
        let mut pipeline = Pipeline::new();
        let input = pipeline.input(shape, dtype)?;
        let (result, effect) = self.call(&mut pipeline, input, arguments)?;
        Ok(StepTrial { pipeline, result, effect })
    }

    /// The likely cost for a file of which only the number of pixels is known: that for a square photograph.
    pub fn guess_cost(&self, pixels: u64) -> Cost {
        let side = self.region.as_ref().map_or(pixels, |region| pixels.min(region.area())).isqrt() as usize;
        let plan = self.alone(&[1, side, side, 3], DType::U8, &self.arguments).and_then(StepTrial::finish);
        plan.map(|plan| plan.cost()).unwrap_or_default()
    }
}

pub struct StepTrial {
    pipeline: Pipeline,
    pub result: Value,
    effect: Effect,
}

impl StepTrial {
    pub fn finish(self) -> Result<Plan> {
        Ok(self.pipeline.finish(&[self.result])?)
    }
}

//! One call of an operation, as its declaration sees it.

use super::{
    argument::{Argument, Arguments},
    dataflow::{Dataflow, Value},
};
use crate::error::{Result, ensure, error};
use std::str::FromStr;

/// The inputs, the checked arguments, and the dataflow to which the call adds its nodes.
///
/// A getter gives `None` for an argument that was left out and has no default.
pub struct Invocation<'a> {
    pub flow: &'a mut Dataflow,
    pub inputs: &'a [Value],
    pub(super) arguments: &'a Arguments,
}

impl<'a> Invocation<'a> {
    pub fn flag(&self, name: &str) -> bool {
        self.arguments.get(name) == Some(&Argument::Flag(true))
    }

    /// The shape, and the numbers in row-major order.
    pub fn array(&self, name: &str) -> Option<(&'a [usize], &'a [f64])> {
        match self.arguments.get(name)? {
            Argument::Numbers { shape, values } => Some((shape, values)),
            _ => None,
        }
    }

    pub fn numbers(&self, name: &str) -> Option<&'a [f64]> {
        self.array(name).map(|(_, values)| values)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.numbers(name).map(|values| values[0])
    }

    /// For a parameter whose domain has only whole numbers of 0 or more.
    pub fn sizes(&self, name: &str) -> Option<Vec<usize>> {
        self.numbers(name).map(|values| values.iter().map(|&value| value as usize).collect())
    }

    /// Axes of an array that has `count` of them. As in NumPy, -1 is the last.
    pub fn axes(&self, name: &str, count: usize) -> Result<Option<Vec<usize>>> {
        let Some(given) = self.numbers(name) else { return Ok(None) };
        let mut axes: Vec<usize> = Vec::new();
        for &named in given {
            let axis = if named < 0.0 { named + count as f64 } else { named };
            ensure!(
                (0.0..count as f64).contains(&axis),
                InvalidArgument,
                "an array of {count} axes has no axis {named}"
            );
            ensure!(!axes.contains(&(axis as usize)), InvalidArgument, "axis {axis} is named twice");
            axes.push(axis as usize);
        }
        Ok(Some(axes))
    }

    /// A number for each of `count` axes, where the call gave one for all or one for each.
    pub fn per_axis(&self, name: &str, count: usize) -> Result<Option<Vec<f64>>> {
        match self.numbers(name) {
            None => Ok(None),
            Some(&[all]) => Ok(Some(vec![all; count])),
            Some(each) if each.len() == count => Ok(Some(each.to_vec())),
            Some(each) => Err(error!(
                InvalidArgument,
                "`{name}` has {} numbers for {count} axes; give 1 or {count}",
                each.len()
            )),
        }
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        match self.arguments.get(name)? {
            Argument::Text(text) => Some(text),
            _ => None,
        }
    }

    /// For a parameter whose kind has already made sure that the text parses.
    pub fn parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.text(name)?.parse().ok()
    }

    pub fn argument(&self, name: &str) -> Option<&'a Argument> {
        self.arguments.get(name)
    }
}

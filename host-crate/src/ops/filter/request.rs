//! One call's filters, and how they take the axes of its source.

use super::{description::Filter, fit::ResultTarget};
use crate::{
    ops::image::ImageShape,
    spec::number::DType,
    tensor::{Form, Shape},
};
use std::{slice, sync::OnceLock};

/// One way in which a GPU can run a filter.
#[derive(Clone, Debug)]
pub struct FilterCandidate {
    /// Its kernels in the order of their launches, joined by ` + `.
    pub name: String,
    /// The planner's estimate of its time, on a GPU as fast as an H100.
    pub microseconds: f64,
    /// The inputs of that estimate: for each launch, `kernel,multiplier,work,lanes,bytes,loads,stores,samples`.
    pub cost_terms: Vec<String>,
}

/// Which of its candidates a GPU's planner takes.
#[derive(Clone, Copy)]
pub enum KernelChoice<'a> {
    Cheapest,
    /// None: the planner lists them all here, and ends the call with an error before any launch.
    List(&'a OnceLock<Vec<FilterCandidate>>),
    Named(&'a str),
}

/// With a depth, the executor's rows are the slices of a volume, and its images are volumes.
pub struct FilterRequest<'a> {
    /// One for all images, or one for each. Several have no depth, and are alike in border and alpha.
    pub filters: &'a [Filter],
    pub target: ResultTarget,
    pub choice: KernelChoice<'a>,
}

impl<'a> FilterRequest<'a> {
    pub fn new(filters: &'a [Filter], sample: DType, result: DType) -> Self {
        Self { filters, target: ResultTarget::new(sample, result), choice: KernelChoice::Cheapest }
    }

    /// For one filter, with a tolerance of the caller's.
    pub fn with_target(filter: &'a Filter, target: ResultTarget) -> Self {
        Self { filters: slice::from_ref(filter), target, choice: KernelChoice::Cheapest }
    }

    pub fn has_depth(&self) -> bool {
        self.filters.iter().any(|filter| filter.depth.is_some())
    }

    /// A form whose images are those of `form` or, with a depth, its slices.
    pub fn slice_form(&self, form: Form) -> Form {
        match *form.shape {
            [_, height, width] if self.has_depth() => {
                Form { shape: Shape::new(&[height, width]).expect("two axes are allowed"), ..form }
            }
            _ => form,
        }
    }

    /// Of the images or slices of a job, which has been checked.
    pub fn shape(&self, form: Form) -> ImageShape {
        ImageShape::of_job(self.slice_form(form))
    }
}

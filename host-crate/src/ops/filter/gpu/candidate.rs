//! A way to run a job, with its estimated time.

use super::{cost::LaunchCost, method::BuiltMethod};

/// Listing a candidate is cheap. The slow part, rounding and laying out its weights, waits until it is chosen.
pub struct Candidate {
    /// In the order in which they run.
    pub launches: Vec<LaunchCost>,
    /// Gives `None` if the rounded weights turn out to miss the error bound.
    pub build: Box<dyn FnOnce() -> Option<BuiltMethod>>,
}

impl Candidate {
    pub fn new(
        launches: impl Into<Vec<LaunchCost>>,
        build: impl FnOnce() -> Option<BuiltMethod> + 'static,
    ) -> Self {
        Self { launches: launches.into(), build: Box::new(build) }
    }

    pub fn microseconds(&self) -> f64 {
        self.launches.iter().map(LaunchCost::microseconds).sum()
    }

    /// The names of its kernels, joined by ` + `. No two candidates of a job have the same name.
    pub fn name(&self) -> String {
        self.launches.iter().map(LaunchCost::to_string).collect::<Vec<String>>().join(" + ")
    }
}

pub fn sorted_by_cost(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // The bits of positive floats order as their values do.
    candidates.sort_by_cached_key(|candidate| candidate.microseconds().to_bits());
    candidates
}

/// Builds the cheapest of the `candidates` that keeps the error bound.
pub fn build_cheapest(candidates: Vec<Candidate>) -> (Vec<LaunchCost>, BuiltMethod) {
    sorted_by_cost(candidates)
        .into_iter()
        .find_map(|Candidate { launches, build }| Some((launches, build()?)))
        .expect("the column kernels take any filter")
}

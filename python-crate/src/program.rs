//! A plan, with its results as Python sees them.

use crate::{element::Element, failure::Result, pipeline::Plan};
use pyo3::{prelude::*, types::PyTuple};

/// A complex result is two of the plan's outputs.
#[pyclass(frozen, module = "ironwarp._native")]
pub struct Program {
    #[pyo3(get)]
    pub plan: Py<Plan>,
    /// Python's own description of the results.
    #[pyo3(get)]
    results: Py<PyTuple>,
    /// The type and shape of each.
    pub forms: Vec<(Element, Vec<usize>)>,
}

#[pymethods]
impl Program {
    /// Each of the `results` starts with a type's name and a shape.
    #[new]
    fn new(plan: Py<Plan>, results: Bound<PyTuple>) -> Result<Self> {
        let form = |result: Bound<PyAny>| {
            Ok((Element::named(result.get_item(0)?.extract()?)?, result.get_item(1)?.extract()?))
        };
        Ok(Self { plan, forms: results.iter().map(form).collect::<Result<_>>()?, results: results.unbind() })
    }

    fn __getnewargs__(&self) -> (&Py<Plan>, &Py<PyTuple>) {
        (&self.plan, &self.results)
    }
}

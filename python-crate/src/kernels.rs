//! Users' safe kernels, loaded from PTX. A pipeline calls them as it calls the library's own operations.

use crate::{
    element::Element,
    failure::{Result, failure, guard},
    number::PlanNumber,
};
use ironwarp::{
    Axes, View,
    generated::{Entry, Instance, ItemType, Role, SafeKernel, Setting, Settings, Uniform},
};
use pyo3::{prelude::*, types::PyString};

#[pyclass(frozen, from_py_object, module = "ironwarp._native")]
#[derive(Clone, Copy)]
pub struct Kernel(pub &'static SafeKernel);

/// An entry's role, name and numbers, Rust's name for its type, and the size of that type. Then NumPy's name for its elements and
/// the lengths of its nested arrays, unless it is a struct or a const generic. Last, whether a call takes an array to read for it.
type Described = (&'static str, String, Vec<usize>, String, usize, Option<&'static str>, Vec<usize>, bool);

/// The library's [`Settings`], as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct KernelSettings {
    instance: Option<usize>,
    /// The bytes of each. One that is empty stands for a number among the pipeline's inputs.
    uniforms: Vec<Vec<u8>>,
    #[pyo3(default)]
    shape: Option<Vec<usize>>,
    #[pyo3(default)]
    border: Option<String>,
    /// `None` for all of them, and then whether they are kept.
    #[pyo3(default)]
    axes: Option<(Option<Vec<isize>>, bool)>,
    #[pyo3(default)]
    capacity: Option<usize>,
}

impl KernelSettings {
    pub fn of(settings: &Settings) -> Self {
        let Settings { uniforms, shape, instance, border, axes, capacity, types: _ } = settings.clone();
        let axes =
            axes.as_ref().map(Axes::parts).map(|(named, are_kept)| (named.map(<[_]>::to_vec), are_kept));
        let uniforms = uniforms.iter().map(|uniform| uniform.bytes().to_vec()).collect();
        Self { instance, uniforms, shape, border: border.map(|border| border.to_string()), axes, capacity }
    }

    pub fn into_settings(self) -> Result<Settings> {
        let Self { instance, uniforms, shape, border, axes, capacity } = self;
        let axes = axes.map(|(named, are_kept)| {
            let axes = named.map_or(Axes::from(..), |named| Axes::signed(&named));
            if are_kept { axes.kept() } else { axes }
        });
        let uniforms = uniforms.into_iter().map(Uniform::from_bytes).collect();
        let border = border.map(|name| name.parse()).transpose()?;
        Ok(Settings { uniforms, shape, instance, border, axes, capacity, types: Vec::new() })
    }
}

/// The safe kernels that `ptx` describes, by name.
#[pyfunction]
pub fn load_kernels(ptx: &str) -> Result<Vec<Kernel>> {
    // SAFETY: PTX is code. As with an extension module, whoever loads it vouches for it, and `load`'s help says so.
    let kernels = guard(|| unsafe { SafeKernel::load(ptx) }.map_err(|why| failure!(PyValueError, "{why}")))?;
    Ok(kernels.iter().map(Kernel).collect())
}

#[pymethods]
impl Kernel {
    /// What `__getnewargs__` gave, made again.
    #[new]
    fn new(ptx: &str, name: &str) -> Result<Self> {
        let found = load_kernels(ptx)?.into_iter().find(|kernel| kernel.0.name() == name);
        found.ok_or_else(|| failure!(PyValueError, "the PTX has no safe kernel `{name}`"))
    }

    /// The text is interned, so that a pickle with many calls holds it once.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyString>, &str) {
        (PyString::intern(py, self.0.ptx()), self.0.name())
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Its attribute, such as `map`.
    #[getter]
    fn kind(&self) -> &str {
        &self.0.instances()[0].description().kind
    }

    /// The path of its Rust module.
    #[getter]
    fn module(&self) -> &str {
        &self.0.instances()[0].description().module
    }

    /// The keys of `KernelSettings` that it takes, besides the instance and the uniforms.
    #[getter]
    fn settings(&self) -> Vec<&'static str> {
        let name = |setting: Setting| match setting {
            Setting::Shape => "shape",
            Setting::Border => "border",
            Setting::Axes => "axes",
            Setting::Capacity => "capacity",
        };
        self.0.settings().into_iter().map(name).collect()
    }

    /// For each instance, its generic arguments, parameters and results.
    #[getter]
    fn instances(&self) -> Vec<Vec<Described>> {
        let entries = |instance: &Instance| {
            instance
                .description()
                .entries
                .iter()
                .filter(|entry| entry.role != Role::Option)
                .map(described)
                .collect()
        };
        self.0.instances().iter().map(entries).collect()
    }

    /// The bytes of the uniform `name` of that instance, whose elements are the `numbers`.
    fn uniform(&self, instance: usize, name: &str, numbers: Vec<Bound<PyAny>>) -> Result<Vec<u8>> {
        let uniforms =
            self.0.instances().get(instance).into_iter().flat_map(|own| own.with_role(Role::Uniform));
        let parameter = uniforms.into_iter().find(|parameter| parameter.entry.name == name);
        let parameter = parameter.ok_or_else(|| failure!(PyValueError, "there is no uniform `{name}`"))?;
        let numbers: Vec<PlanNumber> = numbers.iter().map(PlanNumber::of).collect::<PyResult<_>>()?;
        let views: Vec<View> = numbers.iter().map(PlanNumber::view).collect::<ironwarp::Result<_>>()?;
        Ok(parameter.uniform_of(&views)?.bytes().to_vec())
    }
}

fn described(Entry { role, name, numbers, ty }: &Entry) -> Described {
    let item = ItemType::new(ty).ok().filter(|item| !item.is_struct());
    let (dtype, axes) = item.map(|item| (Element::Plain(item.dtype()).name(), item.axes().to_vec())).unzip();
    (
        role.word(),
        name.clone(),
        numbers.clone(),
        ty.name.clone(),
        ty.size,
        dtype,
        axes.unwrap_or_default(),
        role.is_input(),
    )
}

//! One compiled form of a safe kernel: a plain function, or a generic one with one choice of its types.

use super::{
    description::{Description, Entry, Role},
    embedded,
    item::{ItemType, MOST_ALIGNMENT},
    launch::KernelEntry,
    settings::Uniform,
    spec::REVISION,
    types,
};
use crate::{
    error::{Result, ensure, error},
    ops::expression::Literal,
    runtime::Gpu,
    tensor::{Form, Shape, View},
};
use pulp::Arch;
use std::{ptr, sync::Arc};

/// The entry point that an attribute generates for the CPU. It takes the bytes of each parameter, as a launch does.
pub(super) type CpuFunction = Box<dyn Fn(Arch, &[Vec<u8>]) + Send + Sync>;

/// A kernel's description, its PTX and, unless it was loaded from the PTX alone, its code for the CPU.
pub struct Instance {
    description: Description,
    parameters: Vec<Parameter>,
    pub(super) ptx: &'static &'static str,
    pub(super) cpu: Option<CpuFunction>,
}

/// A parameter or result of an [`Instance`].
pub struct Parameter {
    /// As the description has it.
    pub entry: Entry,
    /// How a tensor holds its items.
    pub item: ItemType,
    /// What a message calls it, such as "the parameter `a` of `add`".
    pub label: String,
}

impl Parameter {
    /// The axes of `form` that count its items, or why it cannot stand for this parameter.
    pub(crate) fn places(&self, form: Form) -> Result<Shape> {
        let places = self.item.places(form, || self.label.clone())?;
        if let (Role::Array | Role::Atomics, &[axes]) = (self.entry.role, &self.entry.numbers[..]) {
            let label = &self.label;
            ensure!(
                places.len() == axes,
                Mismatch,
                "{label} must have {axes} axes of items, but it has {places:?}"
            );
        }
        Ok(places)
    }

    /// The value of a uniform that is an element or an array of elements. Each of `numbers` is one element of any type, in host
    /// memory. A float type takes the nearest value, and any other type must hold the number exactly.
    pub fn uniform_of(&self, numbers: &[View]) -> Result<Uniform> {
        let (Self { entry, item, label }, given) = (self, numbers.len());
        let (dtype, ty) = (item.dtype, &entry.ty.name);
        let fits = !item.is_struct && given == item.elements();
        ensure!(fits, Mismatch, "{label} is `{ty}`, which cannot be made of {given} numbers");
        let mut bytes = Vec::with_capacity(item.bytes());
        for number in numbers {
            let number = Literal::in_view(number)
                .ok_or_else(|| error!(InvalidArgument, "{label} takes numbers in host memory"))?;
            let (word, real) = (number.to_word(dtype), number.to_f64());
            let whole = number.whole().or((real.fract() == 0.0).then_some(real as i128));
            ensure!(
                dtype.is_float() || whole.is_some(),
                InvalidArgument,
                "{label} is `{ty}`, so it needs a whole number, not {real}"
            );
            ensure!(
                dtype.is_float() || Literal::from_word(dtype, word).whole() == whole,
                Overflow,
                "{label} is `{ty}`, which cannot hold {}",
                number.whole().map_or(format!("{real:?}"), |whole| whole.to_string())
            );
            bytes.extend(&word.to_le_bytes()[..dtype.size()]);
        }
        Ok(Uniform::from_bytes(bytes))
    }
}

impl Instance {
    /// An instance of a kernel crate that the program has compiled too.
    ///
    /// # Safety
    ///
    /// An attribute of `ironwarp-kernel` has generated `description` and `on_cpu` for one instance, and `ptx` is from the
    /// same crate.
    pub unsafe fn embedded<const ITS_REVISION: u32>(
        ptx: &'static &'static str,
        description: &str,
        on_cpu: impl Fn(&[Vec<u8>]) + Copy + Send + Sync + 'static,
    ) -> Result<Self> {
        const { assert!(ITS_REVISION == REVISION, "take `host` and `ironwarp-kernel` from the same commit") };
        let cpu = move |arch: Arch, parameters: &[Vec<u8>]| {
            arch.dispatch(
                #[inline(always)]
                move || on_cpu(parameters),
            )
        };
        Self::new(ptx, description, Some(Box::new(cpu)))
    }

    pub(super) fn new(ptx: &'static &'static str, text: &str, cpu: Option<CpuFunction>) -> Result<Self> {
        let description = Description::parse(text).filter(|description| description.revision == REVISION);
        let description = description.ok_or_else(|| {
            let symbol = text.split(' ').next().unwrap_or_default();
            error!(
                InvalidPtx,
                "cannot read the description of `{symbol}`; build it with this version of ironwarp"
            )
        })?;
        let parameter = |entry: &Entry| {
            let label = types::label(&description, entry);
            ensure!(
                entry.ty.align <= MOST_ALIGNMENT || entry.role == Role::Uniform,
                Unsupported,
                "{label} is {}, but an item can be aligned to at most {MOST_ALIGNMENT}",
                entry.ty
            );
            Ok(Parameter { entry: entry.clone(), item: ItemType::new(&entry.ty)?, label })
        };
        let entries =
            description.entries.iter().filter(|entry| !matches!(entry.role, Role::Generic | Role::Option));
        let parameters = entries.map(parameter).collect::<Result<_>>()?;
        Ok(Self { description, parameters, ptx, cpu })
    }

    /// All that the PTX records of it.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The parameters in the function's order, and then the results.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The parameters or results that have this `role`.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(move |parameter| parameter.entry.role == role)
    }

    /// The parameter for each of a call's inputs.
    pub fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.entry.role.is_input())
    }

    /// Whether it can run on the CPU device.
    pub fn runs_on_cpu(&self) -> bool {
        self.cpu.is_some()
    }

    /// The kernel, once the PTX has been found to describe the same types.
    pub(super) fn entry(&'static self, gpu: &Gpu) -> Result<Arc<KernelEntry>> {
        gpu.modules.kept(ptr::from_ref(self).addr(), || {
            types::check_safe(self.ptx, &self.description)?;
            embedded::entry(self.ptx, &self.description.symbol, gpu)
        })
    }
}

//! A safe kernel with all its instances, and the choice among them.

use super::{
    block::Block,
    call::{Call, Kind, forms_of},
    description::{Description, Role, TypeRecord},
    fields::Fields,
    instance::Instance,
    item::ItemType,
    map::Map,
    reduce::Reduce,
    select::Select,
    settings::{Setting, Settings},
    signature,
    stencil::Stencil,
};
use crate::{
    error::{Result, ensure, error},
    ops::declare::Value,
    tensor::{Form, View},
};
use parking_lot::Mutex;
use std::collections::BTreeMap;

/// By the name of the attribute.
const KINDS: [(&str, &dyn Kind); 6] = [
    ("map", &Map),
    ("for_each", &Map),
    ("select", &Select),
    ("stencil", &Stencil),
    ("reduce", &Reduce),
    ("block", &Block),
];

/// A function with one of `ironwarp-kernel`'s attributes. It lasts as long as the program, as a loaded library does.
pub struct SafeKernel {
    /// At least one.
    instances: Vec<Instance>,
    kind: &'static dyn Kind,
}

impl SafeKernel {
    /// From the instances of one function.
    pub fn new(instances: impl IntoIterator<Item = Result<Instance>>) -> Result<Self> {
        let instances = instances.into_iter().collect::<Result<Vec<Instance>>>()?;
        let first = instances.first().ok_or_else(|| error!(InvalidArgument, "a kernel needs an instance"))?;
        let Description { name, kind, .. } = first.description();
        let is_one = instances.iter().all(|own| own.description().kind == *kind);
        ensure!(is_one, InvalidPtx, "kernels of two kinds have the name `{name}`");
        let unknown =
            || error!(InvalidPtx, "`{name}` is a #[{kind}], which needs a newer version of ironwarp");
        let kind = KINDS.iter().find(|(own, _)| own == kind).ok_or_else(unknown)?.1;
        let kind = if first.description().kind == "stencil" && Fields::takes(first) { &Fields } else { kind };
        Ok(Self { instances, kind })
    }

    /// The safe kernels that `ptx` describes, by name. They run on a GPU alone. Each text is read, and kept, only once.
    ///
    /// # Safety
    ///
    /// `cargo ptx` or `ironwarp-build` has written the PTX. Nothing checks that its code does what it describes.
    pub unsafe fn load(ptx: &str) -> Result<&'static [SafeKernel]> {
        static LOADED: Mutex<BTreeMap<&str, &[SafeKernel]>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock();
        if let Some(kernels) = loaded.get(ptx) {
            return Ok(kernels);
        }
        check_complete(ptx)?;
        let ptx: &'static &'static str = Box::leak(Box::new(&*ptx.to_owned().leak()));
        let mut functions: BTreeMap<String, Vec<Result<Instance>>> = BTreeMap::new();
        for line in Description::lines(ptx) {
            let instance = Instance::new(ptx, line, None)?;
            functions.entry(instance.description().name.clone()).or_default().push(Ok(instance));
        }
        let kernels = functions.into_values().map(Self::new).collect::<Result<Vec<Self>>>()?;
        Ok(*loaded.entry(ptx).or_insert(kernels.leak()))
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.instances[0].description().name
    }

    /// One for each choice of a generic function's types, and otherwise one. They differ in their types alone.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The module that holds its code.
    pub fn ptx(&self) -> &'static str {
        self.instances[0].ptx
    }

    /// The fields of [`Settings`] that a call takes, besides the uniforms and the choice of an instance.
    pub fn settings(&self) -> Vec<Setting> {
        self.kind.settings(&self.instances[0])
    }

    /// The places among the [instances](Self::instances) of those whose types agree with the `inputs` of a pipeline's step.
    pub fn instances_for(&self, inputs: &[Value]) -> Vec<usize> {
        let forms: Vec<Form> = inputs.iter().map(|input| input.form).collect();
        (0..self.instances.len())
            .filter(|&place| takes(&self.instances[place], &forms, &Settings::default()))
            .collect()
    }

    /// Chooses the first instance that takes these inputs and settings. The uniforms may still be missing.
    pub fn call<'a>(&'static self, inputs: &[View], settings: &'a Settings) -> Result<Call<'a>> {
        self.call_on_forms(&forms_of(inputs), settings)
    }

    /// The same, before the inputs exist.
    pub(crate) fn call_on_forms<'a>(
        &'static self,
        inputs: &[Form],
        settings: &'a Settings,
    ) -> Result<Call<'a>> {
        let chosen = match &self.instances[..] {
            // An instance's own checks give a better message.
            instances if let Some(place) = settings.instance => instances.get(place),
            [only] if only.description().with_role(Role::Generic).next().is_none() => Some(only),
            instances => instances.iter().find(|instance| takes(instance, inputs, settings)),
        };
        let instance = chosen.ok_or_else(|| {
            let compiled: Vec<String> = self.instances.iter().map(generics).collect();
            let arrays = inputs.iter().map(|form| format!("{} of shape {:?}", form.dtype, form.shape));
            let uniforms =
                settings.uniforms.iter().filter_map(|own| Some(TypeRecord::new(0, 0, own.type_name?).name));
            let types = settings.types.iter().map(|(name, dtype)| format!("{name} = {dtype}"));
            let given: Vec<String> = arrays.chain(uniforms).chain(types).collect();
            let name = self.name();
            error!(
                Mismatch,
                "`{name}` is compiled for {}, and none takes {}",
                compiled.join("; "),
                given.join(", ")
            )
        })?;
        Ok(Call { instance, settings, kind: self.kind })
    }
}

/// Refuses a text that is not all of a module from our compiler, with at least one safe kernel.
fn check_complete(ptx: &str) -> Result<()> {
    let has_line = |start: &str| ptx.lines().any(|line| line.starts_with(start));
    ensure!(has_line(".version"), InvalidPtx, "this is not PTX: it has no `.version` directive");
    ensure!(
        has_line("// ironwarp crate "),
        InvalidPtx,
        "the PTX lacks the comments at its end that describe its kernels: it was not written by `cargo ptx` or \
         `ironwarp-build`, or it has been cut short"
    );
    ensure!(ptx.ends_with('\n'), InvalidPtx, "the PTX is damaged: it ends in the middle of a line");
    ensure!(
        Description::lines(ptx).next().is_some(),
        InvalidPtx,
        "the PTX has no safe kernels, such as a #[map]; a raw #[kernel] can only be launched from Rust"
    );
    let entries = signature::parse(ptx)?;
    for symbol in Description::lines(ptx).filter_map(|line| line.split(' ').next()) {
        let has_code = entries.iter().any(|entry| entry.name == symbol);
        ensure!(
            has_code,
            InvalidPtx,
            "the PTX is damaged: it describes the kernel `{symbol}`, but lacks its code"
        );
    }
    Ok(())
}

/// Whether the types agree. A window's shape is for its kind to judge.
fn takes(instance: &Instance, inputs: &[Form], settings: &Settings) -> bool {
    let takes_inputs = instance.inputs().zip(inputs).all(|(parameter, &form)| match parameter.entry.role {
        Role::Window if parameter.entry.numbers.is_empty() => {
            parameter.item.is_struct || parameter.item.dtype == form.dtype
        }
        _ => parameter.item.places(form, String::new).is_ok(),
    });
    let takes_uniforms =
        instance.with_role(Role::Uniform).zip(&settings.uniforms).all(|(parameter, uniform)| {
            uniform.type_name.is_none_or(|name| TypeRecord::new(0, 0, name).name == parameter.entry.ty.name)
        });
    let has_types = settings.types.iter().all(|(name, dtype)| {
        let generic = instance.description().with_role(Role::Generic).find(|generic| generic.name == *name);
        generic.is_some_and(|own| {
            ItemType::new(&own.ty).is_ok_and(|item| item.dtype == *dtype && item.axes.is_empty())
        })
    });
    takes_inputs && takes_uniforms && has_types
}

/// Such as `T = f32, N = 3`.
fn generics(instance: &Instance) -> String {
    let generics = instance.description().with_role(Role::Generic).map(|generic| {
        format!(
            "{} = {}",
            generic.name,
            generic.numbers.first().map_or(generic.ty.name.clone(), usize::to_string)
        )
    });
    generics.collect::<Vec<String>>().join(", ")
}

//! What the launch functions of all safe kernels share. They take their arguments in the order of the user's function.
//!
//! | The kernel's parameter or result | The launch function's |
//! |---|---|
//! | An input, of elements or of a generic type | `impl IntoView` |
//! | An input of arrays or structs | `impl IntoItems<T>` |
//! | Atomics | `impl IntoViewMut` |
//! | A uniform | Its value |
//! | An index, if there is no element-wise operand | The length, or the shape |
//! | A generic type that no input or uniform decides | A `DType`, after the others |
//! | A result | A `Tensor`, or a `Buffer` of structs |
//!
//! The function that adds a step to a pipeline takes and gives a `Value` for each array, and `impl IntoUniform` for a number.

use crate::description::{Description, Entry, Role};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeMap;

/// The names that a launch function uses for itself.
const TAKEN: [&str; 8] = ["device", "pipeline", "border", "axes", "capacity", "out", "settings", "inputs"];

/// The parts of a kernel's launch functions, which its kind may edit.
#[derive(Clone)]
pub struct Launcher<'a> {
    instances: &'a [Description],
    /// The generic parameters after the lifetime.
    pub generics: Vec<Ident>,
    /// The parameters after the device.
    pub declared: Vec<TokenStream>,
    /// Fields of `Settings`.
    pub settings: Vec<TokenStream>,
    pub results: Vec<Returned>,
    /// What follows the kernel's name in the functions' names, such as `_along`.
    pub variant: &'static str,
    inputs: Vec<TokenStream>,
    tables: Vec<TokenStream>,
    uniforms: Vec<TokenStream>,
    step: StepParts,
}

/// Where the function that adds a step to a pipeline differs from the launch functions.
#[derive(Clone, Default)]
struct StepParts {
    /// By the index of the declaration that each replaces.
    declared: BTreeMap<usize, TokenStream>,
    inputs: Vec<Ident>,
    tables: Vec<Ident>,
    uniforms: Vec<TokenStream>,
}

/// One result.
#[derive(Clone)]
pub struct Returned {
    name: Ident,
    item: Item,
    /// What the launch function returns, and the `Output` that makes it.
    ty: TokenStream,
    output: TokenStream,
    /// Turns what the `Output` has made into `ty`.
    conversion: TokenStream,
}

/// The type of a parameter's items.
#[derive(Clone)]
enum Item {
    /// It differs between the instances.
    Generic,
    /// An element in this many nested arrays, as the host spells it.
    Elements { ty: TokenStream, depth: usize, is_bool: bool },
    /// The alias by which the kernel crate names it.
    Struct(TokenStream),
}

impl Item {
    /// For entry number `index`.
    fn new(instances: &[Description], index: usize) -> Self {
        let Entry { role, name, ty, .. } = &instances[0].entries[index];
        if instances.iter().any(|instance| instance.entries[index].ty != *ty) {
            return Self::Generic;
        }
        let Some((element, lengths)) = ty.elements() else {
            return Self::Struct(path(&instances[0], &format!("__{}_{name}", role.word())));
        };
        let (is_bool, is_ours) = (element == "bool", ["Bool", "f16", "bf16"].contains(&element));
        let element = format_ident!("{element}");
        let element = if is_ours { quote!(::ironwarp::#element) } else { quote!(#element) };
        let ty = lengths
            .iter()
            .map(|&len| Literal::usize_unsuffixed(len))
            .rfold(element, |ty, len| quote!([#ty; #len]));
        Self::Elements { ty, depth: lengths.len(), is_bool }
    }

    /// Its type, if a slice of that type needs `IntoItems` to be an operand.
    fn compound(&self) -> Option<&TokenStream> {
        match self {
            Self::Elements { ty, depth: 1.., is_bool: false } | Self::Struct(ty) => Some(ty),
            _ => None,
        }
    }
}

/// `value`, with `convert` applied to each element in `depth` nested arrays.
fn map_elements(value: TokenStream, depth: usize, convert: &TokenStream) -> TokenStream {
    let Some(inner) = depth.checked_sub(1) else { return quote!(#convert(#value)) };
    let inner = map_elements(quote!(inner), inner, convert);
    quote!(#value.map(|inner| #inner))
}

/// One item as it is, and any other number of them as a tuple.
fn tuple(items: Vec<&impl ToTokens>) -> TokenStream {
    if let [only] = items[..] { quote!(#only) } else { quote!((#(#items),*)) }
}

/// `name` as an identifier, even if it is a keyword.
fn identifier(name: &str) -> Ident {
    syn::parse_str(name)
        .ok()
        .filter(|_| name != "gen")
        .unwrap_or_else(|| Ident::new_raw(name, Span::call_site()))
}

/// The path of an item that the attribute has put beside the user's function.
fn path(instance: &Description, suffix: &str) -> TokenStream {
    let modules = instance.module.split("::").map(|module| identifier(module.trim_start_matches("r#")));
    let item = format_ident!("__{}{suffix}", instance.symbol);
    quote!(#(::#modules)*::#item)
}

impl Returned {
    fn new(entry: &Entry, item: Item) -> Self {
        let (ty, output) = match &item {
            Item::Struct(ty) => (quote!(::ironwarp::Buffer<#ty>), quote!(NewBuffer::<#ty>)),
            _ => (quote!(::ironwarp::Tensor), quote!(NewTensor)),
        };
        let name = identifier(&entry.name);
        Self { conversion: quote!(#name.finish()), name, item, ty, output }
    }

    /// Makes the launch function return the result's one item, on the host. One of a generic type stays a tensor.
    pub fn return_by_value(&mut self) {
        let (Item::Elements { ty, .. } | Item::Struct(ty)) = &self.item else { return };
        (self.ty, self.output) = (ty.clone(), quote!(NewValue::<#ty>));
        if let Item::Elements { depth, is_bool: true, .. } = self.item {
            let stored = ty.to_string().replace("bool", "::ironwarp::Bool");
            let stored: TokenStream = stored.parse().expect("it is a type");
            self.output = quote!(NewValue::<#stored>);
            self.conversion = map_elements(self.conversion.clone(), depth, &quote!(::ironwarp::Bool::get));
        }
    }
}

impl<'a> Launcher<'a> {
    pub fn new(instances: &'a [Description]) -> Self {
        let (generics, declared, settings, results, inputs, tables, uniforms, step) = Default::default();
        let mut launcher = Self {
            instances,
            generics,
            declared,
            settings,
            results,
            variant: "",
            inputs,
            tables,
            uniforms,
            step,
        };
        for (index, entry) in instances[0].entries.iter().enumerate() {
            let is_taken = TAKEN.contains(&&*entry.name) || entry.name.starts_with("out_");
            let name = if is_taken { format_ident!("{}_", entry.name) } else { identifier(&entry.name) };
            let item = Item::new(instances, index);
            match entry.role {
                Role::Generic | Role::Option => {}
                Role::Result => launcher.results.push(Returned::new(entry, item)),
                Role::Uniform => launcher.declare_uniform(&name, &item),
                Role::Index => launcher.declare_shape(entry),
                Role::Atomics => {
                    let table = launcher.declare_array(&name, None, true);
                    launcher.tables.push(table);
                    launcher.step.tables.push(name);
                }
                role => {
                    let input = launcher.declare_array(
                        &name,
                        item.compound().filter(|_| role != Role::Window || !entry.numbers.is_empty()),
                        false,
                    );
                    launcher.inputs.push(input);
                    launcher.step.inputs.push(name);
                }
            }
        }
        launcher.declare_open_types();
        launcher
    }

    /// Declares an array of `compound` items or else of elements, and returns its view.
    fn declare_array(
        &mut self,
        name: &Ident,
        compound: Option<&TokenStream>,
        is_written: bool,
    ) -> TokenStream {
        let (suffix, method_suffix) = if is_written { ("Mut", "_mut") } else { ("", "") };
        let (bound, method) = match compound {
            Some(ty) => {
                let (via, items) =
                    (format_ident!("Via{}", self.generics.len()), format_ident!("IntoItems{suffix}"));
                self.generics.push(via.clone());
                (quote!(#items<'a, #ty, #via>), format_ident!("into_items{method_suffix}"))
            }
            None => {
                let view = format_ident!("IntoView{suffix}");
                (quote!(#view<'a>), format_ident!("into_view{method_suffix}"))
            }
        };
        self.step.declared.insert(self.declared.len(), quote!(#name: ::ironwarp::pipeline::Value));
        self.declared.push(quote!(#name: impl ::ironwarp::#bound));
        quote!(#name.#method()?)
    }

    fn declare_uniform(&mut self, name: &Ident, item: &Item) {
        let (ty, uniform) = match item {
            Item::Generic => (quote!(impl ::ironwarp::Pod), quote!(generic(#name))),
            Item::Elements { ty, depth, is_bool: true } => {
                let stored = map_elements(quote!(#name), *depth, &quote!(::ironwarp::Bool::new));
                (ty.clone(), quote!(new(#stored)))
            }
            Item::Elements { ty, .. } | Item::Struct(ty) => (ty.clone(), quote!(new(#name))),
        };
        let uniform = quote!(::ironwarp::generated::Uniform::#uniform);
        if let Item::Elements { depth: 0, .. } = item {
            self.step.declared.insert(self.declared.len(), quote!(#name: impl ::ironwarp::IntoUniform<#ty>));
            self.step.uniforms.push(quote!(#name.into_uniform(&mut inputs)));
        } else {
            self.step.uniforms.push(uniform.clone());
        }
        self.declared.push(quote!(#name: #ty));
        self.uniforms.push(uniform);
    }

    /// In place of an index, unless the operands give the shape.
    fn declare_shape(&mut self, index: &Entry) {
        let kernel = &self.instances[0];
        if kernel.entries.iter().any(|entry| matches!(entry.role, Role::Operand | Role::Window)) {
            return;
        }
        self.declare_shape_of(index.ty.elements().and_then(|(_, lengths)| lengths.first().copied()));
    }

    /// Declares a shape of this many `axes`, or else a length.
    pub fn declare_shape_of(&mut self, axes: Option<usize>) {
        let (kernel, axes) = (&self.instances[0], axes.map(Literal::usize_unsuffixed));
        let name = if axes.is_some() { "shape" } else { "len" };
        let suffix = if kernel.entries.iter().any(|entry| entry.name == name) { "_of_call" } else { "" };
        let name = format_ident!("{name}{suffix}");
        let (ty, shape) = match axes {
            Some(axes) => (quote!([usize; #axes]), quote!(#name.to_vec())),
            None => (quote!(usize), quote!(vec![#name])),
        };
        self.declared.push(quote!(#name: #ty));
        self.settings.push(quote!(shape: Some(#shape)));
    }

    /// A generic type is open if two instances differ in it, though their inputs and uniforms have the same types.
    fn declare_open_types(&mut self) {
        let look_alike = |a: &Description, b: &Description| {
            let mut pairs = a.entries.iter().zip(&b.entries);
            pairs.all(|(a, b)| a.ty == b.ty || !a.role.is_input() && a.role != Role::Uniform)
        };
        let instances = self.instances;
        let is_open = |index: usize| {
            let mut pairs = instances.iter().flat_map(|a| instances.iter().map(move |b| (a, b)));
            pairs.any(|(a, b)| a.entries[index].ty != b.entries[index].ty && look_alike(a, b))
        };
        let entries = instances[0].entries.iter().enumerate();
        let open = entries.filter(|&(index, entry)| entry.role == Role::Generic && is_open(index));
        let mut types: Vec<TokenStream> = Vec::new();
        for (_, Entry { name, .. }) in open {
            let parameter = format_ident!("type_of_{}", name.to_lowercase());
            self.declared.push(quote!(#parameter: ::ironwarp::DType));
            types.push(quote!((#name.to_owned(), #parameter)));
        }
        self.settings.extend((!types.is_empty()).then(|| quote!(types: vec![#(#types),*])));
    }

    /// The function `__NAME`, which gives the `SafeKernel`. It is inlined, so that a program compiles the CPU's code
    /// only for the kernels that it calls.
    pub fn kernel(&self) -> TokenStream {
        let instances = self.instances.iter().map(|instance| {
            let (holder, revision) = (path(instance, ""), instance.revision);
            quote!(::ironwarp::__trusted!(::ironwarp::generated::Instance::embedded::<#revision>(
                &PTX,
                &#holder::description(),
                #[inline(always)] |parameters| #holder::on_cpu(parameters),
            )))
        });
        let name = format_ident!("__{}", self.instances[0].name);
        quote! {
            #[doc(hidden)]
            #[inline]
            pub fn #name() -> ::ironwarp::Result<&'static ::ironwarp::generated::SafeKernel> {
                static KERNEL: ::std::sync::OnceLock<::ironwarp::Result<::ironwarp::generated::SafeKernel>> =
                    ::std::sync::OnceLock::new();
                let kernel = KERNEL.get_or_init(|| ::ironwarp::generated::SafeKernel::new([#(#instances),*]));
                kernel.as_ref().map_err(Clone::clone)
            }
        }
    }

    /// The function `NAME`, which returns new results. In `summary`, `{}` stands for the kernel's name.
    pub fn producing(&self, summary: &str) -> TokenStream {
        let names: Vec<&Ident> = self.results.iter().map(|result| &result.name).collect();
        let outputs = self.results.iter().map(|result| &result.output);
        let (call, tables) = (self.call(), &self.tables);
        let finished = tuple(self.results.iter().map(|result| &result.conversion).collect());
        let body = quote! {
            #(let mut #names = ::ironwarp::generated::#outputs::default();)*
            #call.produce(device, &inputs, &mut [#(#tables),*], &mut [#(&mut #names),*])?;
            Ok(#finished)
        };
        self.function("", summary, tuple(self.results.iter().map(|result| &result.ty).collect()), body)
    }

    /// The function `NAME_into`, which takes an output for each result.
    pub fn writing(&self) -> TokenStream {
        let mut launcher = self.clone();
        let outputs: Vec<TokenStream> = self
            .results
            .iter()
            .map(|result| launcher.declare_array(&result.name, result.item.compound(), true))
            .collect();
        let (call, tables) = (self.call(), &self.tables);
        let body = quote!(#call.run(device, &inputs, &mut [#(#tables),*], &mut [#(#outputs),*]));
        launcher.function(
            "_into",
            &format!("As [`{{}}{}`], into the given outputs.", self.variant),
            quote!(()),
            body,
        )
    }

    /// The function `steps::NAME`, which adds a call to a pipeline. It gives the kernel's results, the `further` results that
    /// its kind adds, and the updated tables.
    pub fn step(&self, further: &[&str]) -> TokenStream {
        let Self { settings, step: StepParts { inputs, tables, uniforms, .. }, .. } = self;
        let declared = self
            .declared
            .iter()
            .enumerate()
            .map(|(index, own)| self.step.declared.get(&index).unwrap_or(own));
        let results = self.results.iter().map(|result| result.name.clone());
        let results = results.chain(further.iter().map(|name| format_ident!("out_{name}")));
        let results: Vec<Ident> = results.chain(tables.iter().cloned()).collect();
        let (name, value) = (&self.instances[0].name, quote!(::ironwarp::pipeline::Value));
        let listed: Vec<String> = results.iter().map(|result| format!("`{result}`")).collect();
        let summary = format!(" Adds a call of `{name}` to `pipeline`, and gives {}.", listed.join(", "));
        let (kernel, name) = (format_ident!("__{name}"), identifier(&format!("{name}{}", self.variant)));
        let (returned, finished) = (tuple(vec![&value; results.len()]), tuple(results.iter().collect()));
        quote! {
            pub mod steps {
                #[doc = #summary]
                #[inline]
                pub fn #name(pipeline: &mut ::ironwarp::Pipeline #(, #declared)*) -> ::ironwarp::Result<#returned> {
                    let mut inputs = vec![#(#inputs,)* #(#tables),*];
                    let settings = ::ironwarp::generated::Settings {
                        uniforms: vec![#(#uniforms),*], #(#settings,)* ..Default::default()
                    };
                    let [#(#results),*] =
                        ::ironwarp::generated::results_of_step(pipeline.kernel(super::#kernel()?, &inputs, settings)?)?;
                    Ok(#finished)
                }
            }
        }
    }

    fn call(&self) -> TokenStream {
        let kernel = format_ident!("__{}", self.instances[0].name);
        quote!(#kernel()?.call(&inputs, &settings)?)
    }

    fn function(&self, suffix: &str, summary: &str, returned: TokenStream, body: TokenStream) -> TokenStream {
        let Self { generics, declared, settings, inputs, uniforms, .. } = self;
        let name = &self.instances[0].name;
        let (summary, name) = (
            format!(" {}", summary.replace("{}", name)),
            identifier(&format!("{name}{}{suffix}", self.variant)),
        );
        quote! {
            #[doc = #summary]
            #[inline]
            pub fn #name<'a #(, #generics)*>(device: &::ironwarp::Device #(, #declared)*) -> ::ironwarp::Result<#returned> {
                let settings = ::ironwarp::generated::Settings { uniforms: vec![#(#uniforms),*], #(#settings,)* ..Default::default() };
                let inputs = [#(#inputs),*];
                #body
            }
        }
    }
}

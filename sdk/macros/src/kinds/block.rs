//! `#[block]`.

use crate::{
    emit::{Entry, Kernel, variable},
    instance::Instance,
    parameter::{Parameter, Role, generic_arguments, name_of},
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Error, Expr, GenericArgument, Ident, Result, Type, parse_quote, parse_quote_spanned, spanned::Spanned,
};

/// The types that implement `SharedParameter`.
const SHARED: [&str; 2] = ["Shared", "Stages"];

/// What the function's parameters add to its entry points.
#[derive(Default)]
struct Parts {
    threads: Option<TokenStream>,
    /// The size of each parameter in shared memory.
    shared_bytes: Vec<TokenStream>,
    /// The outputs. The numbers of each are its tile's sides, and a `Row` has none.
    results: Vec<Parameter>,
    /// A pointer and a shape for each output.
    own: Vec<(Ident, Type)>,
    /// The parameters for which the launch function takes an argument.
    passed: Vec<Parameter>,
}

pub fn block(instance: &mut Instance) -> Result<Kernel> {
    if let Some(result) = instance.results.first() {
        return Err(refusal(
            result,
            "a block kernel returns nothing: it stores into a parameter such as `Tile<f32, 256>`",
        ));
    }
    let mut parts = Parts::default();
    let arguments =
        instance.parameters.iter().map(|parameter| parts.add(parameter)).collect::<Result<Vec<_>>>()?;
    let Parts { threads, shared_bytes, mut results, mut own, passed } = parts;
    instance.ensure(threads.is_some(), "add a parameter such as `block: Block<256>`")?;
    instance.ensure(
        !results.is_empty() || passed.iter().any(|parameter| parameter.role == Role::Atomics),
        "this would have no effect: add an output such as `Tile<f32, 256>`, or `Atomics<u32, 1>`",
    )?;
    if let [only] = &mut results[..] {
        only.name = "out".to_owned();
    }
    let has_columns = results.first().is_some_and(|first| first.numbers.len() == 2);
    (instance.parameters, instance.results) = (passed, results);

    let shared_bytes = quote!(0 #(+ #shared_bytes)*);
    let resident = instance.take_argument(Some("resident")).map_or(quote!(0), |count| quote!(#count));
    let shape =
        instance.take_argument(Some("shape")).map(|shape| shape_option(instance, &shape)).transpose()?;
    instance.take_option("cost");
    instance.options.extend([
        ("threads", Vec::from_iter(threads.clone())),
        ("shared", vec![shared_bytes.clone()]),
        ("shape", shape.unwrap_or_default()),
    ]);

    let (part, invocation, function) = (variable("part"), variable("invocation"), instance.function());
    own.push((part.clone(), parse_quote!(__drivers::Part)));
    let call = quote!(#[inline(always)] |#invocation| #function(#(#arguments),*));
    let gpu = quote!(__drivers::blocks::<{ #threads }, { #resident }, #has_columns>(&#part, #call));
    let cpu = quote!(__drivers::blocks_on_cpu::<#has_columns>(&#part, #shared_bytes, #call));
    Ok(Kernel::new(Entry { parameters: own.clone(), body: gpu }, Entry { parameters: own, body: cpu }))
}

fn refusal(parameter: &Parameter, complaint: &str) -> Error {
    Error::new_spanned(&parameter.ty, complaint)
}

/// The item and the numbers of `Name<Item, NUMBER, ..>`, which must have one of these `counts` of numbers.
fn item_and_numbers(
    parameter: &Parameter,
    counts: &[usize],
    example: &str,
) -> Result<(Type, Vec<TokenStream>)> {
    match &generic_arguments(&parameter.ty)[..] {
        [GenericArgument::Type(item), numbers @ ..] if counts.contains(&numbers.len()) => {
            Ok((item.clone(), numbers.iter().map(ToTokens::to_token_stream).collect()))
        }
        _ => Err(refusal(parameter, &format!("write this as in {example}"))),
    }
}

impl Parts {
    /// Returns the argument for `parameter`. It names each size that the host is told, so that a type of the user's
    /// with the same name cannot have another.
    fn add(&mut self, parameter: &Parameter) -> Result<TokenStream> {
        let (ty, invocation) = (&parameter.ty, variable("invocation"));
        match (parameter.role, name_of(ty).as_str()) {
            (Role::Uniform | Role::Array, _) => {
                self.passed.push(parameter.clone());
                Ok(parameter.argument())
            }
            (Role::Atomics, _) => {
                Err(refusal(parameter, "a block kernel takes its tables as in `Atomics<u32, 1>`"))
            }
            (Role::Operand, "Block") => {
                let ([threads], None) = (&generic_arguments(ty)[..], &self.threads) else {
                    return Err(refusal(
                        parameter,
                        "take one block, with its number of threads, as in `Block<256>`",
                    ));
                };
                self.threads =
                    Some(quote_spanned!(ty.span()=> ::ironwarp_kernel::drivers::checked_threads(#threads)));
                Ok(quote!(#invocation.block::<#threads>()))
            }
            (Role::Operand, name) if SHARED.contains(&name) => {
                let shared = quote_spanned!(ty.span()=> <#ty as ::ironwarp_kernel::drivers::SharedParameter>);
                let earlier = &self.shared_bytes;
                let argument = quote!(#shared::at(#invocation, 0 #(+ #earlier)*));
                self.shared_bytes.push(quote!(#shared::BYTES));
                Ok(argument)
            }
            (Role::Operand, "Tile") => {
                let (item, sides) =
                    item_and_numbers(parameter, &[1, 2], "`Tile<f32, 256>` or `Tile<f32, 16, 16>`")?;
                let (rows, columns) = (&sides[0], sides.get(1).cloned().unwrap_or(quote!(1)));
                let output = self.add_output(parameter, item, &sides)?;
                Ok(quote!(#invocation.tile::<_, #rows, #columns>(#output)))
            }
            (Role::Operand, "Row") => {
                let output =
                    self.add_output(parameter, item_and_numbers(parameter, &[0], "`Row<f32>`")?.0, &[])?;
                Ok(quote!(#invocation.row(#output)))
            }
            (Role::Operand, "Atomics") => {
                let (number, numbers) = item_and_numbers(parameter, &[1], "`Atomics<u32, 2>`")?;
                let item = parse_quote_spanned!(number.span()=> <#number as ::ironwarp_kernel::AtomicNumber>::Atomic);
                let table =
                    Parameter { item, numbers, ..Parameter::new(Role::Atomics, parameter.name.clone(), ty) };
                let (items, shape) = (table.variable.clone(), table.shape_variable());
                self.passed.push(table);
                Ok(quote!(#invocation.atomics(#items, #shape)))
            }
            _ => Err(refusal(
                parameter,
                "a block kernel takes a `Block`, whole arrays, `Shared` arrays, outputs and `Atomics`; mark a value #[uniform]",
            )),
        }
    }

    /// Returns the variables of the output's pointer and shape.
    fn add_output(
        &mut self,
        parameter: &Parameter,
        item: Type,
        sides: &[TokenStream],
    ) -> Result<TokenStream> {
        match (self.results.first().map(|first| first.numbers.len()), sides.len()) {
            (Some(2), ..2) => {
                return Err(refusal(
                    parameter,
                    "the grid has two axes, so this must too, as in `Tile<f32, 1, 1>`",
                ));
            }
            (Some(1), 0) => {
                return Err(refusal(parameter, "a `Row` must be the first output, which sets the grid"));
            }
            _ => {}
        }
        if name_of(&item) == "bool" {
            return Err(refusal(parameter, "write `ironwarp_kernel::Bool` in place of `bool` here"));
        }
        let span = parameter.ty.span();
        let numbers =
            sides.iter().map(|side| quote_spanned!(span=> ::ironwarp_kernel::drivers::checked_side(#side)));
        let name = format!("out_{}", self.results.len() + 1);
        let result = Parameter { numbers: numbers.collect(), ..Parameter::new(Role::Result, name, &item) };
        let (pointer, shape, stored) = (result.variable.clone(), result.shape_variable(), result.stored());
        self.own.extend([
            (pointer.clone(), parse_quote!(*mut #stored)),
            (shape.clone(), parse_quote!([usize; 2])),
        ]);
        self.results.push(result);
        Ok(quote!(#pointer, #shape))
    }
}

/// For `shape = [a[0], b[1]]`, or `shape = a` for the leading axes of `a`: the number of an input and one of its axes,
/// for each axis of the first output.
fn shape_option(instance: &Instance, shape: &Expr) -> Result<Vec<TokenStream>> {
    let axes = if instance.results.first().is_some_and(|first| first.numbers.len() != 1) { 2 } else { 1 };
    let complaint = match axes {
        1 => "write `shape = a` or `shape = [a[1]]`, where `a` is a whole array",
        _ => "write `shape = a` or `shape = [a[0], b[1]]`, where `a` and `b` are whole arrays",
    };
    let arrays = instance.with_role(Role::Array);
    let pair = |array: &Expr, axis: TokenStream| {
        let name = array.to_token_stream().to_string();
        let input = arrays.iter().position(|own| own.name == name.trim_start_matches("r#"));
        let input = input.ok_or_else(|| Error::new_spanned(array, complaint))?;
        let own_axes = arrays[input].numbers.first().cloned().unwrap_or(quote!(1));
        let axis = quote_spanned!(array.span()=> { assert!(#axis < #own_axes, "the array has too few axes for this shape"); #axis });
        Ok([quote!(#input), axis])
    };
    let pairs: Result<Vec<[TokenStream; 2]>> = match shape {
        Expr::Array(list) if list.elems.len() == axes => (list.elems.iter())
            .map(|length| match length {
                Expr::Index(length) => pair(&length.expr, length.index.to_token_stream()),
                other => Err(Error::new_spanned(other, complaint)),
            })
            .collect(),
        array => (0..axes).map(|axis| pair(array, quote!(#axis))).collect(),
    };
    Ok(pairs?.concat())
}

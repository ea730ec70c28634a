//! `#[stencil]` on a function of `Window`s.

use super::elementwise::check_one_index;
use crate::{
    emit::{Entry, Kernel, variable},
    instance::{Instance, nested},
    parameter::{Parameter, Role},
};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, Ident, Result, Type, parse_quote, spanned::Spanned};

pub fn fields(instance: &mut Instance) -> Result<Kernel> {
    let is_long = instance.take_option("cost").is_some();
    check(instance)?;
    let (windows, [cursor, args]) = (instance.with_role(Role::Window), ["cursor", "args"].map(variable));
    let mut parameters: Vec<(Ident, Type)> = Vec::new();

    let mut values: Vec<TokenStream> = Vec::new();
    for parameter in &instance.parameters {
        let (name, stored) = (&parameter.variable, parameter.stored());
        let value = match parameter.role {
            Role::Window => {
                let (field, fill) = (field(parameter, &mut parameters), variable(&format!("fill_of_{name}")));
                parameters.push((fill.clone(), stored.clone()));
                // The sides are spelled out, so that an alias named `Window` cannot differ from what the host is told.
                let sides = &parameter.numbers;
                let ty =
                    quote_spanned!(parameter.ty.span()=> ::ironwarp_kernel::Window::<#stored, #(#sides),*>);
                quote!(#ty::from_parts(#field, #fill, #cursor))
            }
            Role::Operand => {
                let field = field(parameter, &mut parameters);
                quote!(#field.read(#cursor))
            }
            Role::Index => quote!(#cursor.index::<#stored>()),
            _ => continue,
        };
        values.push(quote!(let #name = #value;));
    }
    let outputs: Vec<TokenStream> =
        instance.results.iter().map(|result| field(result, &mut parameters)).collect();
    parameters.push((args.clone(), parse_quote!(__drivers::FieldArgs)));

    let results: Vec<&Ident> = instance.results.iter().map(|result| &result.variable).collect();
    let (stored, pattern) = (instance.stored_results(instance.call()), nested(results.iter()));
    let closures = quote! {
        #[inline(always)] move |#cursor: &__drivers::Cursor| { #(#values)* #stored },
        #[inline(always)] move |#cursor: &__drivers::Cursor, #pattern| { #(#outputs.write(#cursor, #results);)* }
    };
    let axes = windows[0].numbers.len();
    let cross_sections = windows.iter().map(|window| {
        let (stored, others) = (window.stored(), &window.numbers[1..]);
        quote!(size_of::<#stored>().div_ceil(4) #(* (#others))*)
    });
    // A long function is treated as the largest windows are: it gets a short run, and all the registers.
    let words = if is_long { quote!(usize::MAX) } else { quote!(0 #(+ #cross_sections)*) };
    let run = quote!(::ironwarp_kernel::drivers::run_len(#axes, #words));
    let widths = windows.iter().map(|window| &window.numbers[axes - 1]);
    let gpu = quote!(__drivers::fields::<#axes, { #run }, { __drivers::resident_blocks(#words) }, _>(&#args, #closures));
    let cpu = quote!(__drivers::fields_on_cpu(&#args, 0_usize #(.max(#widths))* / 2, #closures));
    let items = windows.iter().map(|Parameter { ty, numbers, .. }| {
        quote_spanned!(ty.span()=> #[allow(unused_braces)] const _: () = ::ironwarp_kernel::drivers::check_sides(&[#(#numbers),*]);)
    });
    let items = items.collect();
    instance.options.push(("run", vec![run]));
    let (gpu, cpu) = (Entry { parameters: parameters.clone(), body: gpu }, Entry { parameters, body: cpu });
    Ok(Kernel { items, ..Kernel::new(gpu, cpu) })
}

fn check(instance: &Instance) -> Result<()> {
    instance.allow_only(
        &[Role::Window, Role::Operand, Role::Uniform, Role::Index, Role::Array, Role::Atomics],
        "this belongs to another kind of kernel; take a `Window`, an item by value, or a whole array",
    )?;
    instance.ensure(!instance.results.is_empty(), "a stencil must return a result")?;
    let windows = instance.with_role(Role::Window);
    let refuse = |window: &Parameter, complaint: &str| Err(Error::new_spanned(&window.ty, complaint));
    for window in &windows {
        if window.numbers.len() > 3 {
            return refuse(window, "a window has 1 to 3 sides; further axes of the array are a batch");
        }
        if window.numbers.len() != windows[0].numbers.len() {
            return refuse(window, "give every window as many sides as the first; a side may be 1");
        }
    }
    check_one_index(instance)
}

/// Adds a pointer and four strides to `parameters`, and returns the `Field` that they make.
fn field(parameter: &Parameter, parameters: &mut Vec<(Ident, Type)>) -> TokenStream {
    let [pointer, strides] =
        ["pointer", "strides"].map(|what| variable(&format!("{what}_of_{}", parameter.variable)));
    let stored = parameter.stored();
    parameters
        .extend([(pointer.clone(), parse_quote!(*mut #stored)), (strides.clone(), parse_quote!([i64; 4]))]);
    quote!(__drivers::Field(#pointer, #strides))
}

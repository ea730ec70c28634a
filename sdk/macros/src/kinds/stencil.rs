//! `#[stencil]` on a function of one array of pixels. A function of `Window`s goes on to `fields.rs`.

use super::fields::fields;
use crate::{
    emit::{Entry, Kernel, variable},
    instance::Instance,
    parameter::Role,
};
use quote::quote;
use syn::{Result, parse_quote};

pub fn stencil(instance: &mut Instance) -> Result<Kernel> {
    const ONE_WINDOW: &str = "a stencil takes one window such as `[[f32; 3]; 3]`, and uniforms; for any other \
                              parameters, write each window as `Window<f32, 3, 3>`";
    if !instance.with_role(Role::Window).is_empty() {
        return fields(instance);
    }
    instance.allow_only(&[Role::Operand, Role::Uniform], ONE_WINDOW)?;
    instance.ensure(instance.with_role(Role::Operand).len() == 1, ONE_WINDOW)?;
    instance.ensure(
        instance.results.len() == 1,
        "a stencil of an array must return one result; for several, take a `Window<f32, 3, 3>`",
    )?;
    let operands = instance.parameters.iter_mut().filter(|parameter| parameter.role == Role::Operand);
    operands.for_each(|window| window.role = Role::Window);

    let (window, result) = (instance.with_role(Role::Window)[0], &instance.results[0]);
    let (cells, window_type, result_type) = (&window.variable, window.stored(), result.stored());
    let stored = result.store(instance.call());
    let function = quote!(#[inline(always)] move |#cells: #window_type| #stored);
    let [source, output, args, len] = ["source", "output", "args", "len"].map(variable);
    let gpu = Entry {
        body: quote!(__drivers::stencil(#source, #output, &#args, #function)),
        parameters: vec![
            (source.clone(), parse_quote!(*const u8)),
            (output.clone(), parse_quote!(*mut u8)),
            (args, parse_quote!(__drivers::StencilArgs)),
        ],
    };
    let cpu = Entry {
        body: quote!(__drivers::stencil_on_cpu(#source, #output, #len, #function)),
        parameters: vec![
            (source, parse_quote!(*const *const u8)),
            (output, parse_quote!(*mut #result_type)),
            (len, parse_quote!(usize)),
        ],
    };
    Ok(Kernel::new(gpu, cpu))
}

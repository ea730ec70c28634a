//! What the kinds share that call a function once for each index: `#[map]`, `#[for_each]` and `#[select]`.

use crate::{
    emit::variable,
    instance::{Instance, nested},
    parameter::{Parameter, Role},
};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Ident, Result, Type, parse_quote};

pub fn check(instance: &mut Instance) -> Result<()> {
    instance.take_option("cost");
    instance.allow_only(
        &[Role::Operand, Role::Uniform, Role::Index, Role::Array, Role::Atomics],
        "this belongs to another kind of kernel; take an item by value, or a whole array as `&[T]` or `Array<T, N>`",
    )?;
    check_one_index(instance)?;
    instance.ensure(
        !instance.with_role(Role::Index).is_empty() || !instance.with_role(Role::Operand).is_empty(),
        "nothing says how often to call this: add an `#[index] i: usize`, or an operand that is not #[uniform]",
    )
}

pub fn check_one_index(instance: &Instance) -> Result<()> {
    const ONE_INDEX: &str = "write one #[index], such as `#[index] [y, x]: [u32; 2]`";
    instance
        .with_role(Role::Index)
        .get(1)
        .map_or(Ok(()), |second| Err(Error::new_spanned(&second.ty, ONE_INDEX)))
}

/// A pointer and the strides for each of `operands`, and the value that gives them to a driver.
pub fn strided(operands: &[&Parameter], parameters: &mut Vec<(Ident, Type)>) -> TokenStream {
    let strided = |operand: &&Parameter| {
        let [pointer, strides] =
            ["pointer", "strides"].map(|what| variable(&format!("{what}_of_{}", operand.variable)));
        let stored = operand.stored();
        parameters.extend([
            (pointer.clone(), parse_quote!(*mut #stored)),
            (strides.clone(), parse_quote!([i64; 3])),
        ]);
        quote!(__drivers::Strided(#pointer, #strides))
    };
    nested(operands.iter().map(strided).collect::<Vec<TokenStream>>().into_iter())
}

/// A closure of the operands' items and the index.
pub fn closure(instance: &Instance, body: TokenStream) -> TokenStream {
    let items = nested(instance.with_role(Role::Operand).into_iter().map(|operand| &operand.variable));
    let index = instance.with_role(Role::Index).first().map_or(quote!(_: ()), |index| {
        let (variable, stored) = (&index.variable, index.stored());
        quote!(#variable: #stored)
    });
    quote!(#[inline(always)] move |#items, #index| #body)
}

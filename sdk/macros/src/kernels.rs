//! The kernel that each attribute adds. Its parameters are those that the host's `ops/custom` passes: a pointer for each
//! input, one for the output, one argument that describes the launch, and then the uniform ones. The pointers have the
//! user's types, so that the PTX records them.

use crate::function::Function;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, ExprClosure, Ident, Pat, Result, ext::IdentExt, parse_quote};

/// The kernel lies in a block of its own, where it can have the function's name.
///
/// The link step follows `__BODY` to the user's function and its `helper`, and refuses any thread intrinsic in them.
fn kernel(
    kind: &str,
    function: &Function,
    helper: Option<&Ident>,
    parameters: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let (name, signature, uniforms) = (function.name(), function.signature(), function.uniforms());
    let (symbol, helper) = (format!("// ironwarp body {}", name.unraw()), helper.unwrap_or(name));
    quote! {
        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            use ::ironwarp_kernel::drivers as __drivers;
            ::ironwarp_kernel::__describe!(#kind, #signature);
            #[unsafe(export_name = #symbol)]
            static mut __BODY: [*const (); 2] = [self::#name as *const (), self::#helper as *const ()];
            #[::ironwarp_kernel::cuda_std::kernel]
            pub unsafe fn #name(#parameters #uniforms) {
                unsafe { #body }
            }
        };
    }
}

fn ensure(holds: bool, function: &Function, complaint: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new_spanned(function.name(), complaint)) }
}

pub fn map(arguments: TokenStream, function: &Function) -> Result<TokenStream> {
    let operands = function.operands();
    ensure(arguments.is_empty(), function, "#[map] takes no arguments")?;
    ensure(!operands.is_empty(), function, "a map needs a parameter that is not #[uniform]")?;
    let names: Vec<_> = operands.iter().map(|operand| &operand.own_name).collect();
    let types: Vec<_> = operands.iter().map(|operand| &operand.ty).collect();
    let nested = names.iter().rev().fold(quote!(()), |rest, name| quote!((#name, #rest)));
    let (result, call) = (function.result(), function.call());
    let per_vector = quote!(__drivers::per_vector(&[#(size_of::<#types>(),)* size_of::<#result>()]));
    Ok(kernel(
        "map",
        function,
        None,
        quote!(#(#names: *const #types,)* __output: *mut #result, __len: usize),
        quote!(__drivers::map::<{ #per_vector }, _, _>(#nested, __output, __len, #[inline(always)] |#nested| #call)),
    ))
}

pub fn stencil(arguments: TokenStream, function: &Function) -> Result<TokenStream> {
    let operands = function.operands();
    ensure(arguments.is_empty(), function, "#[stencil] takes no arguments")?;
    ensure(
        operands.len() == 1,
        function,
        "a stencil takes one window, such as `[[f32; 3]; 3]`; mark other parameters #[uniform]",
    )?;
    let (window, window_type) = (&operands[0].own_name, &operands[0].ty);
    let (result, call) = (function.result(), function.call());
    let body = quote!(__drivers::stencil(__source.cast(), __output.cast(), &__args, #[inline(always)] |#window| #call));
    Ok(kernel(
        "stencil",
        function,
        None,
        quote!(__source: *const #window_type, __output: *mut #result, __args: __drivers::StencilArgs),
        body,
    ))
}

pub fn reduce(arguments: TokenStream, function: &Function) -> Result<TokenStream> {
    let (operands, partial) = (function.operands(), function.result());
    ensure(
        operands.len() == 2,
        function,
        "a reduction takes two partial results; mark other parameters #[uniform]",
    )?;
    let single: ExprClosure = if arguments.is_empty() {
        parse_quote!(|element: #partial| element)
    } else {
        syn::parse2(arguments)?
    };
    let (Some(Pat::Type(element)), 1) = (single.inputs.first(), single.inputs.len()) else {
        return Err(Error::new_spanned(single, "write one element and its type, as in `|x: f32| [x, x]`"));
    };
    let (of_one, element_type, made) =
        (format_ident!("__{}_of_one", function.name()), &element.ty, &single.body);
    let (a, b, call) = (&operands[0].own_name, &operands[1].own_name, function.call());
    let body = quote! {
        __drivers::reduce::<{ __drivers::per_vector(&[size_of::<#element_type>()]) }, _, _>(
            (__input, __output),
            &__args,
            self::#of_one,
            #[inline(always)] |#a, #b| #call,
        )
    };
    let kernel = kernel(
        "reduce",
        function,
        Some(&of_one),
        quote!(__input: *const #element_type, __output: *mut #partial, __args: __drivers::ReductionArgs),
        body,
    );
    Ok(quote! {
        #[doc(hidden)]
        #[inline]
        pub fn #of_one(#element) -> #partial { #made }
        #kernel
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_a_kernel_is_refused_with_its_remedy() {
        type Attribute = fn(TokenStream, &Function) -> Result<TokenStream>;
        let cases: [(Attribute, &str, &str, &str); 10] = [
            (map, "", "fn f(a: u8) -> u8 {}", "`pub`"),
            (map, "", "pub fn f<T>(a: T) -> T {}", "generic"),
            (map, "", "pub unsafe fn f(a: u8) -> u8 {}", "plain `fn`"),
            (map, "", "pub fn f(a: u8) {}", "return"),
            (map, "", "pub fn f(a: &u8) -> u8 {}", "by value"),
            (map, "", "pub fn f(#[uniform] a: u8) -> u8 {}", "not #[uniform]"),
            (map, "3", "pub fn f(a: u8) -> u8 {}", "no arguments"),
            (stencil, "", "pub fn f(a: [[u8; 3]; 3], b: u8) -> u8 {}", "one window"),
            (reduce, "", "pub fn f(a: u8) -> u8 {}", "two partial results"),
            (reduce, "|x| x", "pub fn f(a: u8, b: u8) -> u8 {}", "its type"),
        ];
        for (attribute, arguments, source, words) in cases {
            let function = Function::parse(source.parse().unwrap()).unwrap();
            let error =
                function.check().and_then(|()| attribute(arguments.parse().unwrap(), &function)).unwrap_err();
            assert!(error.to_string().contains(words), "{source}: {error}");
        }
    }
}

//! Finishes the work of `#[kernel]` and `#[address_space]`.
//!
//! A kernel build compiles this file as a module of `cuda_std_macros`, so it keeps to Rust 2018.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, FnArg, ItemFn, ItemStatic, Type, ext::IdentExt, parse_quote, spanned::Spanned};

/// Makes `function` a kernel entry on the GPU, where each slice is two parameters: pointer and length.
pub fn kernel(function: ItemFn) -> TokenStream {
    let ItemFn { attrs, vis, mut sig, block } = function.clone();
    if let Some(generic) = sig.generics.type_params().map(|p| &p.ident).next() {
        return not_generic(generic);
    }
    if let Some(generic) = sig.generics.const_params().map(|p| &p.ident).next() {
        return not_generic(generic);
    }
    let note = note(&sig);
    sig.abi = Some(parse_quote!(extern "ptx-kernel"));
    let mut prologue = TokenStream::new();
    for (i, input) in std::mem::take(&mut sig.inputs).into_iter().enumerate() {
        prologue.extend(type_record(&sig, i, &input));
        let (parameters, statement) = lower(i, input);
        sig.inputs.extend(parameters);
        prologue.extend(statement);
    }
    let statements = &block.stmts;
    // The body keeps its own braces, and with them its place in the source.
    let mut body = TokenStream::new();
    block.brace_token.surround(&mut body, |body| body.extend(quote!(#note #prologue #(#statements)*)));
    let (inner, outer): (Vec<_>, Vec<_>) =
        attrs.into_iter().partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    let inner =
        inner.into_iter().map(|attribute| syn::Attribute { style: syn::AttrStyle::Outer, ..attribute });
    quote! {
        #[cfg(not(target_os = "cuda"))]
        #function
        #[cfg(target_os = "cuda")]
        #[allow(improper_ctypes_definitions)]
        #(#outer)* #(#inner)* #vis #sig #body
    }
}

/// A static whose name the link step leaves in the PTX, from which `ironwarp-build` makes the host's function.
fn note(signature: &syn::Signature) -> TokenStream {
    let (name, inputs) = (&signature.ident, &signature.inputs);
    let text = quote!(fn #name(#inputs)).to_string().replace('\n', " ");
    quote! {
        const _: () = {
            #[unsafe(export_name = ::core::concat!("// ironwarp raw 0 ", ::core::module_path!(), " ", #text))]
            static NOTE: u8 = 0;
        };
    }
}

/// A static with the size, alignment and name of the `i`th parameter's type, or of the elements that it points to.
/// The link step leaves these in the PTX.
fn type_record(signature: &syn::Signature, i: usize, input: &FnArg) -> TokenStream {
    let FnArg::Typed(syn::PatType { attrs, ty, .. }) = input else { return TokenStream::new() };
    let target = match bare(ty) {
        Type::Reference(syn::TypeReference { elem, .. }) | Type::Ptr(syn::TypePtr { elem, .. }) => bare(elem),
        value => value,
    };
    let element = match target {
        Type::Slice(slice) => slice.elem.to_token_stream(),
        Type::Path(name) if name.path.is_ident("str") => quote!(u8),
        _ => target.to_token_stream(),
    };
    let lifetimes: Vec<&Ident> = signature.generics.lifetimes().map(|own| &own.lifetime.ident).collect();
    let ty = as_static(element, &lifetimes);
    let symbol = format!("// ironwarp type {} {}", signature.ident.unraw(), i);
    quote! {
        #(#attrs)*
        const _: () = {
            const __TYPE_NAME: &[u8] = ::core::any::type_name::<#ty>().as_bytes();
            #[repr(C)]
            #[allow(dead_code)]
            struct __TypeRecord([u8; 8], [u8; 8], [u8; __TYPE_NAME.len()]);
            #[unsafe(export_name = #symbol)]
            static __TYPE_RECORD: __TypeRecord = __TypeRecord(
                ::core::mem::size_of::<#ty>().to_le_bytes(),
                ::core::mem::align_of::<#ty>().to_le_bytes(),
                *__TYPE_NAME.first_chunk().unwrap(),
            );
        };
    }
}

/// `tokens` with `'static` for each of the function's `lifetimes`, which a static within it cannot name.
fn as_static(tokens: TokenStream, lifetimes: &[&Ident]) -> TokenStream {
    let mut follows_tick = false;
    let replace = |token: TokenTree| {
        let is_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (token, std::mem::replace(&mut follows_tick, is_tick)) {
            (TokenTree::Ident(name), true) if lifetimes.contains(&&name) => {
                Ident::new("static", name.span()).into()
            }
            (TokenTree::Group(group), _) => {
                Group::new(group.delimiter(), as_static(group.stream(), lifetimes)).into()
            }
            (other, _) => other,
        }
    };
    tokens.into_iter().map(replace).collect()
}

fn not_generic(parameter: &impl ToTokens) -> TokenStream {
    let message = "a kernel cannot be generic; call a generic function from one kernel for each type";
    Error::new_spanned(parameter, message).into_compile_error()
}

/// The entry's parameters for the `i`th of the source, and a statement that opens its body.
fn lower(i: usize, input: FnArg) -> (Vec<FnArg>, TokenStream) {
    let FnArg::Typed(typed) = &input else { return (vec![input], TokenStream::new()) };
    let (attrs, pattern, ty) = (&typed.attrs, &typed.pat, &typed.ty);
    let pointer = format_ident!("pointer_{}", i, span = Span::mixed_site());
    let len = format_ident!("len_{}", i, span = Span::mixed_site());
    let elements = quote!(::core::slice::from_raw_parts(#pointer.as_ptr(), #len));
    // A reference, unlike a raw pointer, tells LLVM that nothing changes the elements.
    let (pointer_type, value) = match bare(ty) {
        Type::Reference(reference) if reference.mutability.is_none() => {
            let lifetime = &reference.lifetime;
            match bare(&reference.elem) {
                Type::Slice(syn::TypeSlice { elem, .. }) => (quote!(&#lifetime [#elem; 0]), elements),
                Type::Path(name) if name.path.is_ident("str") => {
                    (quote!(&#lifetime [u8; 0]), quote!(::core::str::from_utf8_unchecked(#elements)))
                }
                _ => return whole(typed),
            }
        }
        Type::Ptr(raw) => match bare(&raw.elem) {
            Type::Slice(syn::TypeSlice { elem, .. }) => {
                (quote!(*mut #elem), quote!(::core::ptr::slice_from_raw_parts_mut(#pointer, #len)))
            }
            _ => return whole(typed),
        },
        _ => return whole(typed),
    };
    (
        vec![parse_quote!(#(#attrs)* #pointer: #pointer_type), parse_quote!(#(#attrs)* #len: usize)],
        quote!(#(#attrs)* let #pattern: #ty = unsafe { #value };),
    )
}

/// A parameter that stays one. A macro cannot see through a type alias, so the compiler checks that it is no slice.
fn whole(parameter: &syn::PatType) -> (Vec<FnArg>, TokenStream) {
    let ty = &parameter.ty;
    let refuse = quote_spanned! {ty.span()=>
        ::core::panic!("a kernel's slice parameter must be written as `&[T]`, not through a type alias")
    };
    let check = quote! {
        const {
            struct Parameter<T>(T);
            #[allow(dead_code)]
            trait Other { const IS_WIDE: bool = false; }
            impl<T> Other for Parameter<T> {}
            #[allow(dead_code)]
            impl<T: ?Sized> Parameter<&T> { const IS_WIDE: bool = ::core::mem::size_of::<&T>() > 8; }
            #[allow(dead_code)]
            impl<T: ?Sized> Parameter<*const T> { const IS_WIDE: bool = ::core::mem::size_of::<&T>() > 8; }
            #[allow(dead_code)]
            impl<T: ?Sized> Parameter<*mut T> { const IS_WIDE: bool = ::core::mem::size_of::<&T>() > 8; }
            if Parameter::<#ty>::IS_WIDE { #refuse }
        };
    };
    (vec![FnArg::Typed(parameter.clone())], check)
}

/// `ty` without parentheses, and without the invisible ones around a macro's argument.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        _ => ty,
    }
}

/// Puts `variable` in the section from which the link step moves it to NVPTX's address space `space`.
pub fn place(variable: ItemStatic, space: i32) -> TokenStream {
    let section = match space {
        1 => ".global",
        3 => ".shared",
        4 => ".const",
        _ => {
            let message = "`#[address_space(local)]` is not supported: PTX has no local statics; use `let`";
            let error = Error::new_spanned(&variable.ident, message).into_compile_error();
            return quote!(#error #variable);
        }
    };
    quote!(#[cfg_attr(target_os = "cuda", unsafe(link_section = #section))] #variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signature of the entry for `source`, without spaces.
    fn entry(source: &str) -> String {
        let out = kernel(syn::parse_str(source).unwrap()).to_string().replace(' ', "");
        out.split_once("extern\"ptx-kernel\"").unwrap().1.split_once('{').unwrap().0.to_owned()
    }

    #[test]
    fn each_slice_becomes_a_pointer_and_a_length() {
        assert_eq!(
            entry("unsafe fn k<'a>(a: &'a [f32], n: u8, s: &str, mut o: (*mut [u8]), t: &[u8; 2]) {}"),
            "fnk<'a>(pointer_0:&'a[f32;0],len_0:usize,n:u8,pointer_2:&[u8;0],len_2:usize,\
             pointer_3:*mutu8,len_3:usize,t:&[u8;2])"
        );
    }

    #[test]
    fn a_record_is_of_the_elements_that_a_parameter_points_to() {
        let source = "unsafe fn k<'a>(a: &'a [Real], b: *mut [u8; 3], c: (Pair<'a>,), d: &str) {}";
        let out = kernel(syn::parse_str(source).unwrap()).to_string().replace(' ', "");
        let types = out.split("any::type_name::<").skip(1).map(|rest| rest.split(">()").next().unwrap());
        assert_eq!(types.collect::<Vec<_>>(), ["Real", "[u8;3]", "(Pair<'static>,)", "u8"]);
    }

    #[test]
    fn a_generic_kernel_is_refused() {
        for source in ["unsafe fn k<T>(a: T) {}", "unsafe fn k<const N: usize>() {}"] {
            assert!(kernel(syn::parse_str(source).unwrap()).to_string().contains("cannot be generic"));
        }
    }

    #[test]
    fn every_address_space_but_local_has_a_section() {
        let placed = |space| place(syn::parse_str("static S: u8 = 0;").unwrap(), space).to_string();
        for (space, expected) in [(1, ".global"), (3, ".shared"), (4, ".const"), (5, "address_space(local)")]
        {
            assert!(placed(space).contains(expected), "{}", placed(space));
        }
    }
}

//! What the host passes for each type of a raw kernel's parameter.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Type};

/// A parameter of a generated function.
pub struct Argument {
    pub ty: TokenStream,
    /// The call of `Args` that passes it.
    pub pass: TokenStream,
    /// The type that must be `Pod`.
    pub plain: TokenStream,
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare(&inner.elem),
        Type::Group(inner) => bare(&inner.elem),
        _ => ty,
    }
}

/// The name of `ty`, without its module.
fn name_of(ty: &Type) -> String {
    let Type::Path(path) = bare(ty) else { return String::new() };
    path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

/// The number in an atomic of `core` or `cuda_std`, such as `u32` for `AtomicU32`.
fn atomic_number(ty: &Type) -> Option<Ident> {
    let number = name_of(ty).split_once("Atomic")?.1.to_lowercase();
    let is_number = number
        .strip_prefix(['u', 'i', 'f'])
        .is_some_and(|bits| ["8", "16", "32", "64", "size"].contains(&bits));
    is_number.then(|| quote::format_ident!("{number}"))
}

fn is_atomic(ty: &Type) -> bool {
    if let Type::Array(array) = bare(ty) { is_atomic(&array.elem) } else { atomic_number(ty).is_some() }
}

/// `ty` as the host names it. A type of the user's own is looked up, by its last name, where the functions are included.
fn on_host(ty: &Type) -> TokenStream {
    match bare(ty) {
        _ if name_of(ty) == "f16" => quote!(::ironwarp::f16),
        Type::Array(array) => {
            let (element, len) = (on_host(&array.elem), &array.len);
            quote!([#element; #len])
        }
        Type::Path(path) => {
            let last = path.path.segments.last();
            atomic_number(ty).map_or(quote!(#last), |number| quote!(#number))
        }
        other => quote!(#other),
    }
}

pub fn argument(name: &Ident, ty: &Type) -> Argument {
    let (target, is_mutable) = match bare(ty) {
        Type::Reference(reference) => (bare(&reference.elem), false),
        Type::Ptr(pointer) => (bare(&pointer.elem), pointer.mutability.is_some()),
        _ if name_of(ty) == "bool" => {
            return Argument { ty: quote!(bool), pass: quote!(.value(u8::from(#name))), plain: quote!(u8) };
        }
        _ => return Argument { ty: on_host(ty), pass: quote!(.value(#name)), plain: on_host(ty) },
    };
    let (plain, has_len, is_written) = match target {
        Type::Slice(slice) => (on_host(&slice.elem), true, is_mutable || is_atomic(&slice.elem)),
        _ if name_of(target) == "str" => (quote!(u8), true, is_mutable),
        _ => (on_host(target), false, is_mutable || is_atomic(target)),
    };
    let (view, method) = match (has_len, is_written) {
        (true, false) => (quote!(IntoSlice), quote!(slice)),
        (true, true) => (quote!(IntoSliceMut), quote!(slice_mut)),
        (false, false) => (quote!(IntoSlice), quote!(pointer)),
        (false, true) => (quote!(IntoSliceMut), quote!(pointer_mut)),
    };
    // The launch function appends `_` to a name that it uses itself.
    let label = format!("the parameter `{}`", name.to_string().trim_end_matches('_'));
    Argument {
        ty: quote!(impl ::ironwarp::#view<'a, #plain>),
        pass: quote!(.#method::<#plain>(#name).checked(device, #label)?),
        plain,
    }
}

#[test]
fn each_kind_of_parameter_has_its_way_in() {
    for (ty, host, method) in [
        ("&'k [f32]", "Slice<'a,f32>", ".slice:"),
        ("*mut [cuda_std::f16]", "SliceMut<'a,::ironwarp::f16>", ".slice_mut:"),
        ("&str", "Slice<'a,u8>", ".slice:"),
        ("&[AtomicU32]", "SliceMut<'a,u32>", ".slice_mut:"),
        ("&[atomic::SystemAtomicF64; 2]", "SliceMut<'a,[f64;2]>", ".pointer_mut:"),
        ("*const crate::Atomicity", "Slice<'a,Atomicity>", ".pointer:"),
        ("(*mut u8)", "SliceMut<'a,u8>", ".pointer_mut:"),
        ("bool", "bool", ".value(u8::from(x))"),
        ("[u16; 3]", "[u16;3]", ".value(x)"),
    ] {
        let Argument { ty: got, pass, .. } =
            argument(&quote::format_ident!("x"), &syn::parse_str(ty).unwrap());
        let [got, pass] = [got, pass].map(|tokens| tokens.to_string().replace(' ', ""));
        assert!(got.contains(host) && pass.starts_with(method), "{ty}: {got} {pass}");
    }
}

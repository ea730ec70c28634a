//! The launch functions of `#[map]`, `#[for_each]` and `#[select]`.

use super::safe::Launcher;
use proc_macro2::TokenStream;
use quote::quote;

pub fn map(launcher: Launcher) -> TokenStream {
    let (producing, writing) = (launcher.producing("Applies `{}` at every index."), launcher.writing());
    let step = launcher.step(&[]);
    quote!(#producing #writing #step)
}

pub fn for_each(launcher: Launcher) -> TokenStream {
    let producing =
        launcher.producing("Calls `{}` for every index. The tables of atomics start from what they hold.");
    let step = launcher.step(&[]);
    quote!(#producing #step)
}

pub fn select(mut launcher: Launcher) -> TokenStream {
    let producing =
        launcher.producing("The `Some` values of `{}`, in index order. It waits for their number.");
    launcher.declared.push(quote!(capacity: usize));
    launcher.settings.push(quote!(capacity: Some(capacity)));
    let step = launcher.step(&["count"]);
    quote!(#producing #step)
}

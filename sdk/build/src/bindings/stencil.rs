//! The launch functions of `#[stencil]`.

use super::safe::Launcher;
use proc_macro2::TokenStream;
use quote::quote;

pub fn stencil(mut launcher: Launcher) -> TokenStream {
    launcher.declared.push(quote!(border: ::ironwarp::Border));
    launcher.settings.push(quote!(border: Some(border)));
    let (producing, writing) =
        (launcher.producing("Applies `{}` at every position, to the windows around it."), launcher.writing());
    let step = launcher.step(&[]);
    quote!(#producing #writing #step)
}

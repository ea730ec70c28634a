//! The launch function of `#[reduce]`.

use super::safe::Launcher;
use proc_macro2::TokenStream;
use quote::quote;

pub fn reduce(mut launcher: Launcher) -> TokenStream {
    launcher.results.iter_mut().for_each(|result| result.return_by_value());
    let (producing, step) = (launcher.producing("Merges all of `input` by `{}`."), launcher.step(&[]));
    quote!(#producing #step)
}

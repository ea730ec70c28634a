//! The launch functions of `#[block]`.

use super::safe::Launcher;
use crate::description::{Description, Role};
use proc_macro2::TokenStream;
use quote::quote;

pub fn block(mut launcher: Launcher, kernel: &Description) -> TokenStream {
    if kernel.option("shape").is_empty() {
        let has_two_axes =
            kernel.with_role(Role::Result).next().is_some_and(|first| first.numbers.len() != 1);
        launcher.declare_shape_of(has_two_axes.then_some(2));
    }
    let producing = launcher.producing("Runs `{}` in a thread block for each tile or row of its output.");
    let writing = (!launcher.results.is_empty()).then(|| launcher.writing());
    let step = launcher.step(&[]);
    quote!(#producing #writing #step)
}

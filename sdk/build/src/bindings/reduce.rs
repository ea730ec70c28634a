//! The launch functions of `#[reduce]`.

use super::safe::Launcher;
use proc_macro2::TokenStream;
use quote::quote;

pub fn reduce(mut launcher: Launcher) -> TokenStream {
    let mut along = launcher.clone();
    along.variant = "_along";
    along.declared.push(quote!(axes: impl Into<::ironwarp::Axes>));
    along.settings.push(quote!(axes: Some(axes.into())));
    let (producing, writing) = (along.producing("Merges `input` along `axes` by `{}`."), along.writing());

    launcher.results.iter_mut().for_each(|result| result.return_by_value());
    let whole = launcher.producing("Merges all of `input` by `{}`.");
    let (step, step_along) = (launcher.step(&[]), along.step(&[]));
    quote!(#whole #producing #writing #step #step_along)
}

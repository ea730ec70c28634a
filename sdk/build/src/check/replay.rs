//! A procedural macro that reports the errors of the GPU's build as rustc's own. `defer` compiles this file as a crate.

use proc_macro::TokenStream;
use std::io::Write;

/// Takes the diagnostics as a string of hexadecimal bytes, and ends the compilation. Any further error would only be about missing bindings.
#[proc_macro]
pub fn errors(input: TokenStream) -> TokenStream {
    let digits: Vec<u8> = input.to_string().chars().filter_map(|digit| Some(digit.to_digit(16)? as u8)).collect();
    let text: Vec<u8> = digits.chunks_exact(2).map(|pair| 16 * pair[0] + pair[1]).collect();
    std::io::stderr().write_all(&text).expect("rustc has a standard error");
    std::process::exit(1)
}

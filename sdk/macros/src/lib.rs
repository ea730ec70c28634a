//! The attributes of `ironwarp-kernel`. Each leaves its function as it is, and in a GPU build adds a kernel of the same name.

mod function;
mod kernels;

use function::Function;
use proc_macro::TokenStream;

fn expand(
    arguments: TokenStream,
    item: TokenStream,
    kernel: fn(proc_macro2::TokenStream, &Function) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = Function::parse(item.into()).map(|function| {
        // The function stays after an error, so that its callers give no further ones.
        let kernel = function.check().and_then(|()| kernel(arguments.into(), &function));
        function.with(kernel.unwrap_or_else(syn::Error::into_compile_error))
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a kernel of a function of elements, which it applies at every index of its operands.
///
/// A parameter or the result may be an array, such as `[u8; 3]`, which stands for a tensor's last axis. A parameter
/// marked `#[uniform]` is one value for the whole call.
#[proc_macro_attribute]
pub fn map(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, kernels::map)
}

/// Makes a kernel of a function of a window, `[[T; WIDTH]; HEIGHT]`, which it applies around every pixel of an image.
///
/// With a number for `T`, each channel is taken by itself. With an array, the window holds whole pixels. Other
/// parameters are marked `#[uniform]`.
#[proc_macro_attribute]
pub fn stencil(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, kernels::stencil)
}

/// Makes a kernel of a function of two partial results, by which it merges all elements of a tensor, in any order.
///
/// Where a partial result is not an element, a closure makes one of an element: `#[reduce(|x: f32| [x, x])]`.
#[proc_macro_attribute]
pub fn reduce(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, kernels::reduce)
}

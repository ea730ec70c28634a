//! The attributes of `ironwarp-kernel`. On a CPU, each leaves its function as it is.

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

/// `cuda_std`'s `#[kernel]` on a GPU, and nothing on a CPU.
///
/// `cuda_std`'s own exports the function there too. In a program that depends on the crate, a kernel called `exp` or
/// `read` would then take the place of the C library's function.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (arguments, item) = (proc_macro2::TokenStream::from(arguments), proc_macro2::TokenStream::from(item));
    quote::quote!(#[cfg_attr(target_arch = "nvptx64", ::ironwarp_kernel::cuda_std::kernel(#arguments))] #item)
        .into()
}

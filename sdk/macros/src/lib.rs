//! The attributes of `ironwarp-kernel`.
//!
//! Each leaves its function as it is, and adds a GPU kernel, a CPU loop and a description for each instance of it.
//!
//! | File | Job |
//! |---|---|
//! | `function.rs` | Checks the function, reads the attribute's arguments, and makes an instance for each listed type |
//! | `parameter.rs` | Finds the role of a parameter or result from its type |
//! | `instance.rs` | One instance, as each kind of kernel sees it |
//! | `emit.rs` | Writes the description and both entry points |
//! | `kinds/` | One file for each attribute: its rules, its own parameters, and the call of its driver |

mod emit;
mod function;
mod instance;
mod kinds;
mod parameter;

use function::expand;
use proc_macro::TokenStream;

/// Makes a kernel of a function of elements, which it applies at every index of its operands.
///
/// | Parameter | Is |
/// |---|---|
/// | `x: f32`, `pixel: [u8; 3]`, `me: Particle` | One item of an operand. An array is a tensor's last axis. |
/// | `#[uniform] dt: f32` | One value for the whole call |
/// | `#[index] i: u64`, `#[index] [y, x]: [u32; 2]` | The item's position |
/// | `all: &[Particle]`, `image: Array<f32, 2>` | A whole array, to read anywhere |
/// | `bins: &[AtomicU32]`, `bins: Array<AtomicU32, 2>` | A table to scatter into |
///
/// A tuple gives several results. `#[map(T = [f16, f32])]` lists the types of a generic parameter, and
/// `#[map(cost = 100_000)]` says about how many instructions an item takes.
#[proc_macro_attribute]
pub fn map(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("map", kinds::map::map, arguments.into(), item.into()).into()
}

/// As [`macro@map`], for a function that returns nothing, and scatters into tables of atomics.
#[proc_macro_attribute]
pub fn for_each(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("for_each", kinds::map::for_each, arguments.into(), item.into()).into()
}

/// As [`macro@map`], for a function that returns an `Option`. The results are the `Some` values, in index order.
#[proc_macro_attribute]
pub fn select(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("select", kinds::select::select, arguments.into(), item.into()).into()
}

/// Makes a kernel of a function of the neighbourhood of each position.
///
/// | The function takes | And is applied to |
/// |---|---|
/// | One or more of `Window<T, DEPTH, HEIGHT, WIDTH>`, with 1 to 3 sides, and any parameters of a [`macro@map`] | Fields, whose last axes are the window's |
/// | One `[[T; WIDTH]; HEIGHT]`, and uniforms | Images. With a number for `T`, each channel is taken by itself. |
#[proc_macro_attribute]
pub fn stencil(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("stencil", kinds::stencil::stencil, arguments.into(), item.into()).into()
}

/// Makes a kernel of a function of two partial results, by which it merges the items of a tensor, in any order: all of
/// them, or those along some axes.
///
/// Where a partial result is not an element, a closure makes one of an element: `#[reduce(|x: f32| [x, x])]`.
#[proc_macro_attribute]
pub fn reduce(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("reduce", kinds::reduce::reduce, arguments.into(), item.into()).into()
}

/// Makes a kernel of a function of one thread block, which owns a tile or a row of each output.
///
/// | Parameter | Is |
/// |---|---|
/// | `block: Block<256>` | The block, with its number of threads |
/// | `all: &[f32]`, `image: Array<f32, 2>`, `#[uniform] dt: f32` | As for a [`macro@map`] |
/// | `mut tile: Shared<f32, 32, 32, 1>` | An array in shared memory, here with one item of padding in each row |
/// | `out: Tile<f32, 16, 16>`, `Tile<f32, 256>`, `mut out: Row<f32>` | The block's part of an output |
/// | `bins: Atomics<u32, 2>` | A table to scatter into |
///
/// `#[block(shape = [a[0], b[1]])]` or `shape = a` takes the first output's shape from the arrays' axes. `resident = 2`
/// limits the registers so that two blocks fit a multiprocessor. `cost` and generic types are as for a map.
#[proc_macro_attribute]
pub fn block(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("block", kinds::block::block, arguments.into(), item.into()).into()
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

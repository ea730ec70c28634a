//! Blur, convolution and array maths on NVIDIA GPUs, with kernels written in Rust, and on the CPU
//! where there is no GPU.
//!
//! A [`Tensor`] owns its elements and knows its device. Its methods chain, and the data stays on the GPU between them:
//!
//! ```
//! use ironwarp::{DType, Device};
//!
//! let device = Device::auto()?;
//! let photo = device.tensor((&[0_u8, 100, 0], [1, 3]))?.convert(DType::F32)?;
//! let detail = photo.subtract(&photo.blur(0.5)?)?;
//! let sharp = detail.axpy(1.5_f32, &photo)?.saturating_convert(DType::U8)?;
//! assert_eq!(sharp.to_vec::<u8>()?, [0, 132, 0]);
//! # Ok::<(), ironwarp::Error>(())
//! ```
//!
//! Every operation is also a method of [`Device`]. It takes ordinary slices where they lie, even if they are larger than
//! the GPU's memory, and is done when it returns:
//!
//! ```
//! use ironwarp::{Border, Device, Filter, Image, ImageMut, Layout};
//!
//! let device = Device::auto()?;
//! let (grey, mut blurred) = ([0_u8, 100, 0], [0_u8; 3]);
//! let layout = Layout::new(3, 1, 1);
//! let filter = Filter::gaussian(0.5)?.with_border(Border::Replicate);
//! device.filter(Image::new(&grey, layout)?, ImageMut::new(&mut blurred, layout)?, &filter)?;
//! assert_eq!(blurred, [11, 79, 11]);
//! # Ok::<(), ironwarp::Error>(())
//! ```
//!
//! The same methods take a [`Buffer`], which stays on the device. They then only enqueue the work:
//!
//! ```
//! let device = ironwarp::Device::auto()?;
//! let x = device.upload(&[1.0_f32, 2.0, 3.0])?;
//! let mut y = device.zeros::<f32>(3)?;
//! device.add(&x, &x, &mut y)?;
//! assert_eq!(device.sum(&y)?, 12.0);
//! # Ok::<(), ironwarp::Error>(())
//! ```
//!
//! # Features
//!
//! - `cuda`: GPUs. Without it, [`Device::auto`] is always the CPU.
//! - `image`: an `image::ImageBuffer` or `DynamicImage` goes in and out of a [`Tensor`], and the first is an [`Image`] too.
//! - `ndarray`: so does an `ndarray` array or view.
//! - `formats`: the `formats` module, which reads and writes image and array files.
//! - `cli`: the `ironwarp` command.
//!
//! All but `ndarray` are on by default.
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// Each module uses only those before it. docs/architecture.md has the picture.
mod error;
mod float16;
mod intrinsics;
mod spec;
// The command, and the other languages' interfaces, use it too.
#[doc(hidden)]
pub mod system;

#[macro_use]
mod runtime;

mod tensor;

mod exec;

mod ops;

pub mod pipeline;

#[cfg(feature = "formats")]
pub mod formats;

pub use {
    bytemuck::Pod,
    error::{Error, ErrorKind, Result},
    half::{bf16, f16},
    ops::{
        bilateral::Bilateral,
        border::Border,
        custom::{Args, Grid, IntoItems, IntoItemsMut, IntoSlice, IntoSliceMut, IntoUniform, Kernel, Module},
        expression::Expr,
        filter::{Filter, Gaussian, Like, Stencil, Taps},
        formula::Formula,
        gather::{IndexMode, Indices},
        histogram::{Bins, Histogram},
        image::Alpha,
        jpeg::{Jpeg, JpegOptions, Subsampling},
        missing::Missing,
        quantile::{QuantileMethod, Quantiles},
        range::ValueRange,
        rank::{Footprint, RankFilter},
        reduce::{Axes, RunningReduction, Statistic},
        resize::{Crop, Edges, PassOrder, Resize, Resizer},
        search_sorted::Side,
        unique::Unique,
    },
    pipeline::Pipeline,
    runtime::{Device, Event, GpuInfo, Graph, InstructionSet, Stream},
    spec::boolean::Bool,
    spec::number::DType,
    tensor::{
        Bin, Buffer, Element, Image, ImageMut, IntoView, IntoViewMut, Layout, Pinned, RebindableGraph,
        Sample, Slice, SliceMut, Tensor, View, ViewMut,
    },
};

// For the other languages' interfaces.
#[doc(hidden)]
pub use runtime::fallible;

// For tests and benchmarks.
#[doc(hidden)]
pub use ops::filter::FilterCandidate;

/// For the code that `ironwarp-build` generates, and for callers that have only a kernel's PTX.
#[doc(hidden)]
pub mod generated {
    pub use crate::ops::custom::{
        Call, Description, Embedded, Entry, HostType, Instance, ItemType, NewBuffer, NewTensor, NewValue,
        Output, Parameter, Role, SafeKernel, Setting, Settings, TypeRecord, Uniform, results_of_step,
    };
}

// For the Python package, which allocates its own arrays.
#[doc(hidden)]
pub use runtime::HostMemory;

// For the tests, which build JPEG files from segments.
#[doc(hidden)]
pub use ops::jpeg::markers as jpeg_markers;

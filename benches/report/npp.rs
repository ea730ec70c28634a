//! NVIDIA's filters, opened at run time. Only this benchmark uses them.

use crate::{
    cupti::{kernel_time, toolkit_library},
    noise,
    tensors::ROTATED_BYTES,
};
use anyhow::{Result, ensure};
use ironwarp::Device;
use libloading::Library;
use std::ffi::c_void;

/// `NppiSize` or `NppiPoint`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Pair(i32, i32);

/// `NppiRect`: a corner and a size.
#[derive(Clone, Copy)]
#[repr(C)]
struct Rectangle(Pair, Pair);

/// `NppStreamContext`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Context {
    stream: *mut c_void,
    /// The device, its multiprocessors, and the most threads of a multiprocessor and of a block.
    device: [i32; 4],
    shared_per_block: usize,
    capability: [i32; 2],
    flags: [u32; 2],
}

const REPLICATE: i32 = 2;
/// NPP takes the size of a median's buffer as a `u32`.
pub const MEDIAN_BYTES: usize = 1 << 32;

/// One of NPP's filters, of `size` by `size` taps. Weights are device addresses.
#[derive(Clone, Copy)]
pub enum Function {
    /// Weights that NPP fixes, for 3 or 5 taps.
    FixedGauss,
    Gauss(u64),
    Box,
    General(u64),
    /// With the address of [`MEDIAN_BYTES`] bytes to work in.
    Median(u64),
    /// With the address of a mask of bytes.
    Dilate(u64),
    /// With the sigmas of the distance and of the difference. Its window is the whole square.
    Bilateral(f32, f32),
    /// To this width and height, by NPP's number of a method. It has no taps to choose, and does not antialias.
    Resize([i32; 2], i32),
}

/// A packed image's width, height, channels and bytes in a sample.
pub type Format = [usize; 4];

pub struct Npp {
    /// Those of filters, of morphology and of geometry.
    libraries: [Library; 3],
    context: Context,
}

impl Npp {
    pub fn open(gpu: &Device) -> Result<Self> {
        let (Some(info), Some(stream)) = (gpu.gpu_info(), gpu.raw_stream()) else {
            anyhow::bail!("NPP needs a GPU")
        };
        let (major, minor) = info.compute_capability();
        let device = [0, info.multiprocessors() as i32, 2048, 1024];
        let context = Context {
            stream,
            device,
            shared_per_block: 48 << 10,
            capability: [major as i32, minor as i32],
            flags: [0; 2],
        };
        Ok(Self {
            libraries: [toolkit_library("nppif")?, toolkit_library("nppim")?, toolkit_library("nppig")?],
            context,
        })
    }

    /// The GPU time of `function` on `images` images of `format`, or `None` if NPP lacks it or refuses it.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run), for some source and an output as large as `function` makes.
    pub unsafe fn time(
        &self,
        gpu: &Device,
        function: Function,
        size: usize,
        format: Format,
        images: usize,
    ) -> Result<Option<f64>> {
        let [width, height, channels, bytes] = format;
        let pixels = if let Function::Resize([across, down], _) = function {
            (across * down) as usize
        } else {
            width * height
        };
        let [src_bytes, dst_bytes] = [width * height, pixels].map(|pixels| pixels * channels * bytes);
        let count = ROTATED_BYTES.div_ceil(src_bytes).max(images);
        let src = if bytes == 4 {
            bytemuck::pod_collect_to_vec(&noise::<f32>(count * src_bytes / 4)?)
        } else {
            noise::<u8>(count * src_bytes)?
        };
        let (mut src, mut dst) = (gpu.upload(&src)?, gpu.zeros::<u8>(count * dst_bytes)?);
        let (from, to) = (gpu.device_ptr(&mut src)?, gpu.device_ptr(&mut dst)?);
        let call = |index: usize| {
            let index = index % count;
            // SAFETY: as the caller says, and both buffers have this image.
            unsafe {
                self.run(
                    function,
                    size,
                    format,
                    from + (index * src_bytes) as u64,
                    to + (index * dst_bytes) as u64,
                )
            }
        };
        if !call(0).unwrap_or(false) {
            return Ok(None);
        }
        kernel_time(
            || Ok(gpu.synchronize()?),
            |turn| (0..images).try_for_each(|image| call(turn * images + image).map(drop)),
        )
        .map(Some)
    }

    /// Enqueues `function`, or returns `false` if NPP lacks it for this format.
    ///
    /// # Safety
    ///
    /// `src` and `dst` are device images of `format`, and the weights are as many as `size` needs.
    pub unsafe fn run(
        &self,
        function: Function,
        size: usize,
        format: Format,
        src: u64,
        dst: u64,
    ) -> Result<bool> {
        let [width, height, channels, bytes] = format.map(|value| value as i32);
        let ty = ["8u", "16u", "32f", "64f"][bytes.ilog2() as usize];
        let (step, whole, size) = (width * channels * bytes, Pair(width, height), size as i32);
        let (mask, anchor) = (Pair(size, size), Pair(size / 2, size / 2));
        // NPP has no borders for f64 or for a median, so it filters the inside alone.
        let inside = Pair(width - size + 1, height - size + 1);
        let first = (size / 2 * (step + channels * bytes)) as u64;
        macro_rules! call {
            ($name:expr, $($arg:expr => $ty:ty),*) => {{
                let name = format!("nppi{}_{ty}_C{channels}R_Ctx", $name);
                // SAFETY: this is the function's signature, and the caller vouches for the memory.
                let status = unsafe {
                    let get = |library: &Library| library.get::<unsafe extern "C" fn($($ty,)* Context) -> i32>(&name).ok().map(|f| *f);
                    self.libraries.iter().find_map(get).map(|f| f($($arg,)* self.context))
                };
                let Some(status) = status else { return Ok(false) };
                ensure!(status == 0, "{name} failed with {status}");
            }};
        }
        macro_rules! bordered {
            ($name:expr, $($arg:expr => $ty:ty),*) => {
                call!($name, src => u64, step => i32, whole => Pair, Pair(0, 0) => Pair, dst => u64, step => i32, whole => Pair, $($arg => $ty,)* REPLICATE => i32)
            };
        }
        match function {
            Function::FixedGauss if size > 5 => return Ok(false),
            Function::FixedGauss => bordered!("FilterGaussBorder", 199 + size / 2 => i32),
            Function::Gauss(weights) => bordered!("FilterGaussAdvancedBorder", size => i32, weights => u64),
            Function::Box => bordered!("FilterBoxBorder", mask => Pair, anchor => Pair),
            Function::Dilate(places) => {
                bordered!("DilateBorder", places => u64, mask => Pair, anchor => Pair)
            }
            Function::Bilateral(sigma, range) => {
                bordered!("FilterBilateralGaussBorder", size / 2 => i32, 1 => i32, range * range => f32, sigma * sigma => f32)
            }
            Function::Resize([across, down], method) => {
                let (from, to) = (Rectangle(Pair(0, 0), whole), Rectangle(Pair(0, 0), Pair(across, down)));
                call!("Resize", src => u64, step => i32, whole => Pair, from => Rectangle, dst => u64, across * channels * bytes => i32, to.1 => Pair, to => Rectangle, method => i32)
            }
            Function::Median(buffer) => {
                let mut needed = 0_u32;
                call!("FilterMedianGetBufferSize", inside => Pair, mask => Pair, &raw mut needed => *mut u32);
                call!("FilterMedian", src + first => u64, step => i32, dst => u64, step => i32, inside => Pair, mask => Pair, anchor => Pair, buffer => u64)
            }
            Function::General(weights) if bytes == 8 => {
                call!("Filter", src + first => u64, step => i32, dst => u64, step => i32, inside => Pair, weights => u64, mask => Pair, anchor => Pair)
            }
            Function::General(weights) => {
                bordered!(if bytes == 4 { "FilterBorder" } else { "FilterBorder32f" }, weights => u64, mask => Pair, anchor => Pair)
            }
        }
        Ok(true)
    }
}

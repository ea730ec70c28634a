//! Loads and launches a user's own kernels.

use super::{
    raw_arrays::{IntoSlice, IntoSliceMut},
    retarget::retarget,
    signature::{self, Signature},
};
use crate::{
    error::{Error, Result, ensure, error},
    runtime::{Access, Device, Dims, GRID_LIMIT, Gpu, Launcher, LoadedKernel, LoadedModule, Region},
};
use bytemuck::Pod;
use std::{fmt, slice, sync::Arc};

/// Compiled PTX, from [`Device::load_ptx`].
#[derive(Clone)]
pub struct Module {
    compiled: Arc<Compiled>,
    device: Device,
}

/// A module apart from its device, which can therefore keep it.
pub(super) struct Compiled {
    program: Arc<dyn LoadedModule>,
    signatures: Vec<Signature>,
}

/// A kernel of a [`Module`], which it keeps loaded.
#[derive(Clone)]
pub struct Kernel {
    pub(super) entry: Arc<KernelEntry>,
    pub(super) device: Device,
}

/// The same of a kernel.
pub(super) struct KernelEntry {
    function: Arc<dyn LoadedKernel>,
    signature: Signature,
    most_threads: usize,
    most_shared: usize,
}

/// The shape of a launch: CUDA C's `<<<blocks, threads, shared>>>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    blocks: [usize; 3],
    threads: [usize; 3],
    shared: usize,
}

/// A kernel's arguments, in order. A tensor that does not suit its parameter is the error of the launch.
#[derive(Default)]
pub struct Args<'a> {
    values: Vec<Vec<u8>>,
    regions: Vec<(Region<'a>, Access)>,
    /// The index among the `values` of the first tensor that cannot be passed, and the reason.
    refusal: Option<(usize, Error)>,
}

impl Module {
    /// The names of its kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.compiled.names()
    }

    /// The kernel called `name`.
    ///
    /// If it prints or recurses, this may enlarge the stack of every thread of the GPU, which waits for
    /// the GPU's work and takes memory.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let entry = self.compiled.entry(name, self.device.needs_gpu()?)?;
        Ok(Kernel { entry: Arc::new(entry), device: self.device.clone() })
    }
}

impl Compiled {
    pub fn new(ptx: &str, gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            program: gpu.driver.clone().load(&retarget(ptx, gpu.info.compute_capability().0))?,
            signatures: signature::parse(ptx)?,
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.signatures.iter().map(|signature| signature.name.as_str())
    }

    pub fn entry(&self, name: &str, gpu: &Gpu) -> Result<KernelEntry> {
        let missing = || {
            let names = self.names().collect::<Vec<&str>>().join(", ");
            error!(InvalidArgument, "the PTX has no kernel `{name}`; it has: {names}")
        };
        let signature =
            self.signatures.iter().find(|signature| signature.name == name).ok_or_else(missing)?.clone();
        let function = self.program.clone().function(name, &gpu.info.facts)?;
        let (most_threads, most_shared) = function.limits()?;
        Ok(KernelEntry { function, signature, most_threads, most_shared })
    }
}

impl Kernel {
    /// The number of threads in a block that keeps most of them resident, if each block has `shared_bytes` of dynamic shared memory.
    pub fn block_size(&self, shared_bytes: usize) -> Result<usize> {
        self.entry.check_shared(shared_bytes)?;
        Ok(self.entry.function.best_block(shared_bytes)? as usize)
    }
}

impl KernelEntry {
    /// # Safety
    ///
    /// As for [`Device::launch`]. `gpu`'s stream has claimed the memory, and `dims` is what [`Self::check`] made of `args`.
    pub unsafe fn enqueue(&self, gpu: Launcher, dims: &Dims, args: &Args) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe { gpu.launch_function(&self.function, *dims, &args.values) }
    }

    fn check_shared(&self, bytes: usize) -> Result<()> {
        let (name, most) = (&self.signature.name, self.most_shared);
        ensure!(
            bytes <= most,
            TooLarge,
            "`{name}` can have {most} bytes of dynamic shared memory on this GPU, not {bytes}"
        );
        Ok(())
    }

    pub fn check(&self, grid: &Grid, args: &Args) -> Result<Dims> {
        let (name, sizes) = (&self.signature.name, &self.signature.sizes);
        if let Some((index, why)) = &args.refusal {
            return Err(Error::new(why.kind(), format!("argument {} of `{name}`: {why}", index + 1)));
        }
        let given = args.values.len();
        ensure!(
            given == sizes.len(),
            Mismatch,
            "`{name}` takes {} arguments but got {given}; a slice counts as two",
            sizes.len()
        );
        for (i, (value, size)) in args.values.iter().zip(sizes).enumerate() {
            ensure!(
                value.len() == *size,
                Mismatch,
                "argument {} of `{name}` has {size} bytes, not {}; a slice counts as two",
                i + 1,
                value.len()
            );
        }
        for (what, shape, limits) in [
            ("grid", grid.blocks, [i32::MAX as usize, GRID_LIMIT, GRID_LIMIT]),
            ("block", grid.threads, [1024, 1024, 64]),
        ] {
            ensure!(!shape.contains(&0), InvalidArgument, "the {what} {shape:?} is empty");
            ensure!(
                shape.iter().zip(limits).all(|(&size, limit)| size <= limit),
                TooLarge,
                "the {what} {shape:?} is past the limit of {limits:?}"
            );
        }
        let threads: usize = grid.threads.iter().product();
        ensure!(
            threads <= self.most_threads,
            TooLarge,
            "a block of `{name}` can have {} threads, not {threads}",
            self.most_threads
        );
        self.check_shared(grid.shared)?;
        Ok(Dims {
            grid: grid.blocks.map(|size| size as u32),
            block: grid.threads.map(|size| size as u32),
            shared: grid.shared as u32,
        })
    }
}

impl Grid {
    /// `blocks` blocks of `threads` threads, along x, y and z.
    pub fn new(blocks: [usize; 3], threads: [usize; 3]) -> Self {
        Self { blocks, threads, shared: 0 }
    }

    /// Enough blocks of `threads` threads along x to have one thread for each of `len` elements, and at least one block.
    pub fn covering(len: usize, threads: usize) -> Self {
        Self::new([len.div_ceil(threads.max(1)).max(1), 1, 1], [threads, 1, 1])
    }

    /// Gives each block this much dynamic shared memory.
    pub fn with_shared_bytes(self, bytes: usize) -> Self {
        Self { shared: bytes, ..self }
    }
}

impl<'a> Args<'a> {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A number, or a `#[repr(C)]` struct.
    pub fn value<T: Pod>(mut self, value: T) -> Self {
        self.values.push(bytemuck::bytes_of(&value).to_vec());
        self
    }

    /// For a parameter `*const T`.
    pub fn pointer<T: Pod>(self, elements: impl IntoSlice<'a, T>) -> Self {
        self.array::<T>(elements.into_slice().map(|slice| slice.region), Access::Read, false)
    }

    /// For a parameter `*mut T`.
    pub fn pointer_mut<T: Pod>(self, elements: impl IntoSliceMut<'a, T>) -> Self {
        self.array::<T>(elements.into_slice_mut().map(|slice| slice.region), Access::Write, false)
    }

    /// For a parameter `&[T]`, which is a pointer and a length.
    pub fn slice<T: Pod>(self, elements: impl IntoSlice<'a, T>) -> Self {
        self.array::<T>(elements.into_slice().map(|slice| slice.region), Access::Read, true)
    }

    /// For a parameter `*mut [T]`, or a slice of atomics such as `&[AtomicU32]`: a pointer and a length.
    pub fn slice_mut<T: Pod>(self, elements: impl IntoSliceMut<'a, T>) -> Self {
        self.array::<T>(elements.into_slice_mut().map(|slice| slice.region), Access::Write, true)
    }

    /// Fails if the latest argument, which a message calls `label`, cannot be passed to a kernel on `device`.
    #[doc(hidden)]
    pub fn checked(self, device: &Device, label: &str) -> Result<Self> {
        device.needs_gpu()?;
        let latest = self.regions.last().map_or(Ok(()), |&(region, access)| admit(device, region, access));
        let outcome = self.refusal.clone().map_or(latest, |(_, why)| Err(why));
        outcome.map(|()| self).map_err(|why| Error::new(why.kind(), format!("{label}: {why}")))
    }

    /// One of `spec`'s structs, which have no padding.
    pub(super) fn plain<T: Copy>(self, value: &T) -> Self {
        // SAFETY: every byte of it is a number's.
        self.and(&[unsafe { slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) }.to_vec()])
    }

    /// These values, after its own.
    pub(super) fn and(mut self, values: &[Vec<u8>]) -> Self {
        self.values.extend_from_slice(values);
        self
    }

    pub(super) fn into_values(self) -> Vec<Vec<u8>> {
        self.values
    }

    fn array<T>(mut self, region: Result<Region<'a>>, access: Access, has_len: bool) -> Self {
        match region {
            Ok(region) => {
                self.regions.push((region, access));
                let pointer = self.value(region.address());
                if has_len { pointer.value(region.bytes / size_of::<T>()) } else { pointer }
            }
            Err(why) => {
                self.refusal.get_or_insert((self.values.len(), why));
                self
            }
        }
    }
}

/// Checks that a raw kernel on `device` can reach `region`.
fn admit(device: &Device, region: Region, access: Access) -> Result<()> {
    ensure!(
        !device.admit(region, access)?.is_ordinary(),
        WrongDevice,
        "a kernel cannot reach ordinary host memory; upload it to a buffer first"
    );
    Ok(())
}

/// # Your own kernels
impl Device {
    /// Compiles PTX for this GPU. If the driver refuses it, the error holds the compiler's log.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        Ok(Module { compiled: Arc::new(Compiled::new(ptx, self.needs_gpu()?)?), device: self.clone() })
    }

    /// Enqueues `kernel` on this stream, after checking the arguments against its PTX and the grid against the GPU.
    /// A panic in the kernel is the error of the next call that waits.
    ///
    /// # Safety
    ///
    /// The arguments must have the types that the kernel takes. It must stay within the memory that
    /// they give it, write only through [`Args::pointer_mut`] and [`Args::slice_mut`], and be free of data races.
    pub unsafe fn launch(&self, kernel: &Kernel, grid: Grid, args: Args) -> Result<()> {
        self.needs_gpu()?;
        ensure!(
            self.gpu_info() == kernel.device.gpu_info(),
            WrongDevice,
            "a kernel of {} cannot run on {self}",
            kernel.device
        );
        let dims = kernel.entry.check(&grid, &args)?;
        args.regions.iter().try_for_each(|&(region, access)| admit(self, region, access))?;
        self.on_gpu(|gpu| {
            args.regions.iter().try_for_each(|(region, access)| gpu.claim(region, *access))?;
            // SAFETY: the arguments have the PTX's sizes, their memory is claimed, and the caller vouches for the kernel.
            unsafe { kernel.entry.enqueue(gpu, &dims, &args) }
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.compiled.signatures).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.entry.signature).finish()
    }
}

impl fmt::Debug for Args<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Args").field(&self.values).finish()
    }
}

//! What the three kinds of safe kernel share.

use super::{
    embedded::Embedded,
    launch::{Args, Grid},
    spec,
};
use crate::{error::Result, runtime::Launcher};

/// A safe kernel, and the values of its uniform parameters for one call.
pub struct Safe {
    pub(super) kernel: &'static Embedded,
    pub(super) uniforms: Vec<Vec<u8>>,
}

impl Embedded {
    /// # Safety
    ///
    /// The kernel was made by an attribute of `ironwarp-kernel`, from the function that the result is then given, and
    /// `uniforms` are that function's.
    pub unsafe fn safe<const REVISION: u32>(&'static self, uniforms: Args) -> Safe {
        const { assert!(REVISION == spec::REVISION, "take `host` and `ironwarp-kernel` from the same commit") };
        Safe { kernel: self, uniforms: uniforms.into_values() }
    }
}

impl Safe {
    /// Enqueues it with `args`, and then the uniform ones.
    ///
    /// # Safety
    ///
    /// `args` and `grid` are as `spec` has them for this kind of kernel, and `gpu`'s stream may use their memory.
    pub(super) unsafe fn enqueue(&self, gpu: Launcher, grid: Grid, args: Args) -> Result<()> {
        let (entry, args) = (self.kernel.entry(gpu.gpu)?, args.and(&self.uniforms));
        // SAFETY: as the caller says, and the uniform values are the kernel's.
        unsafe { entry.enqueue(gpu, &entry.check(&grid, &args)?, &args) }
    }
}

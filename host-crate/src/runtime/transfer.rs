//! Memsets and contiguous copies, between any kinds of memory.

use super::{
    chunks::{ByteRange, ChunkedOperand, chunk_bytes, shrinking},
    cpu::Cpu,
    device::Device,
    driver::Direction,
    launcher::Launcher,
    region::Region,
    users::Access,
};
use crate::error::Result;

impl Device {
    /// # Safety
    ///
    /// `region` is borrowed exclusively. It is on this device's GPU, or is idle host memory.
    pub(crate) unsafe fn clear_bytes(&self, region: Region) -> Result<()> {
        if !region.is_on_gpu() {
            // SAFETY: as the caller says.
            unsafe { region.pointer.write_bytes(0, region.bytes) };
            return Ok(());
        }
        self.on_gpu(|gpu| {
            gpu.claim(&region, Access::Write)?;
            // SAFETY: it has just been claimed.
            unsafe { gpu.clear(region.address(), region.bytes) }
        })
    }

    /// Between device memory and device or pinned memory it only enqueues; otherwise it is done on return.
    ///
    /// # Safety
    ///
    /// The regions have the same size, and `to` is borrowed exclusively.
    pub(crate) unsafe fn copy_bytes(&self, from: Region, to: Region) -> Result<()> {
        let (from, to) = (self.admit(from, Access::Read)?, self.admit(to, Access::Write)?);
        if from.bytes == 0 {
            Ok(())
        } else if from.is_on_gpu() || to.is_on_gpu() {
            // SAFETY: as the caller says.
            self.on_gpu(|gpu| unsafe { transfer(gpu, self.cpu_side(), from, to) })
        } else {
            let (from, to) = (from.settled(Access::Read)?, to.settled(Access::Write)?);
            // SAFETY: as the caller says, and both are idle host memory.
            unsafe { self.cpu_side().copy(from, to) }
        }
    }
}

/// # Safety
///
/// As for [`Device::copy_bytes`], and at least one of the two is on the device.
unsafe fn transfer(gpu: Launcher, cpu: &Cpu, from: Region, to: Region) -> Result<()> {
    if !from.is_ordinary() && !to.is_ordinary() {
        let direction = match (from.is_on_gpu(), to.is_on_gpu()) {
            (false, _) => Direction::Up,
            (_, false) => Direction::Down,
            _ => Direction::Within,
        };
        gpu.claim(&from, Access::Read)?;
        gpu.claim(&to, Access::Write)?;
        // SAFETY: both are claimed, and so outlive the copy.
        return unsafe { gpu.copy(direction, from.address(), to.address(), from.bytes) };
    }
    shrinking(chunk_bytes(from.bytes), |each| {
        let operand = |region, access| ChunkedOperand {
            region,
            access,
            bytes: each.min(from.bytes),
            needs_buffer: false,
        };
        let operands = [operand(from, Access::Read), operand(to, Access::Write)];
        gpu.run_in_chunks(cpu, &operands, 0, from.bytes.div_ceil(each), &|worker, chunk| {
            let offset = chunk * each;
            let range = [ByteRange { offset, bytes: each.min(from.bytes - offset) }];
            // SAFETY: the range lies within the operand that is on the device, and is this chunk's alone.
            unsafe {
                if to.is_on_gpu() {
                    worker.upload(0, range, to.address() + offset as u64)
                } else {
                    worker.download(1, from.address() + offset as u64, range)
                }
            }
        })
    })
}

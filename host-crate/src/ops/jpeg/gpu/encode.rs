//! Encodes a picture in two stages, since the stream's memory can be taken only once its length is known.

use super::memory::{Places, roomy};
use crate::{
    error::Result,
    exec,
    ops::jpeg::{
        encoding::Encoding,
        spec::{
            args::{EncodeArgs, SUM_THREADS, THREADS},
            dct::BLOCK,
            kernels::{EMIT, EncodeCall, MEASURE, PLACE, PLANES, TOTAL},
        },
        stuffing,
    },
    runtime::{Access, Allocation, Dims, Direction, Launcher, fallible},
    tensor::View,
};
use std::{ptr, slice};

/// A picture whose planes, and the places of whose blocks, are on their way.
pub struct Measured {
    encoding: Encoding,
    args: EncodeArgs,
    memory: Allocation,
    /// A pinned `u64`, with the bits of the stream.
    total: Allocation,
}

/// A stream that is on its way to the host.
pub struct Emitted {
    staging: Allocation,
    bits: usize,
}

impl Measured {
    /// `picture` is contiguous device memory, of the encoding's size.
    pub fn enqueue(gpu: Launcher, encoding: Encoding, picture: View) -> Result<Self> {
        let (layout, mut places) = (encoding.layout, Places::default());
        let blocks = layout.all_blocks() as usize;
        places.take::<u8>(blocks * BLOCK);
        let args = EncodeArgs {
            layout,
            measures: places.take::<u32>(blocks),
            offsets: places.take::<u32>(blocks),
            groups: places.take::<u64>(blocks.div_ceil(THREADS) + 1),
        };
        let measured = Self {
            encoding,
            args,
            memory: gpu.temporary(roomy(places.bytes()))?,
            total: gpu.staging(size_of::<u64>())?,
        };
        gpu.claim(&picture.region, Access::Read)?;

        let strips = layout.blocks(0)[0] as usize * layout.size[1].div_ceil(layout.luma[1]) as usize;
        let grid = |threads: usize| Dims::new([threads.div_ceil(THREADS), 1, 1], THREADS);
        let launches = [
            (&PLANES, grid(strips), picture.origin() as u64),
            (&MEASURE, measured.by_block(), 0),
            (&PLACE, grid(blocks), 0),
            (&TOTAL, Dims::new([1; 3], SUM_THREADS), measured.total.address()),
        ];
        for (family, dims, data) in launches {
            // SAFETY: all memory is claimed, and has room for what the arguments describe.
            measured.with_call(gpu, data, |call| unsafe { gpu.launch(family.get(()), dims, call) })?;
        }
        Ok(measured)
    }

    /// The stream has done the first stage.
    pub fn emit(mut self, gpu: Launcher) -> Result<Emitted> {
        self.total.mark_idle();
        // SAFETY: the kernel has written it.
        let bits = unsafe { (self.total.address() as *const u64).read() } as usize;
        let bytes = bits.div_ceil(64) * size_of::<u64>();
        let (stream, staging) = (gpu.temporary(roomy(bytes))?, gpu.staging(roomy(bytes))?);
        // SAFETY: all memory is claimed, and the stream has room for all that has been measured.
        self.with_call(gpu, stream.address(), |call| unsafe {
            gpu.clear(stream.address(), bytes)?;
            gpu.launch(EMIT.get(()), self.by_block(), call)?;
            gpu.copy(Direction::Down, stream.address(), staging.address(), bytes)
        })?;
        Ok(Emitted { staging, bits })
    }

    fn by_block(&self) -> Dims {
        let ([across, down], components) = (self.args.layout.blocks(0), self.args.layout.components());
        Dims::new([((across * down) as usize).div_ceil(THREADS), components as usize, 1], THREADS)
    }

    fn with_call(
        &self,
        gpu: Launcher,
        data: u64,
        launch: impl FnOnce(&EncodeCall) -> Result<()>,
    ) -> Result<()> {
        let prepared = exec::prepare(gpu, Quality(self.encoding.quality), || {
            let tables = self.encoding.tables();
            // SAFETY: they are all `u32`s, with nothing between.
            Ok((
                (),
                unsafe { slice::from_raw_parts(ptr::from_ref(&tables).cast::<u8>(), size_of_val(&tables)) }
                    .to_vec(),
            ))
        })?;
        launch(&EncodeCall {
            memory: self.memory.address(),
            tables: prepared.constants(gpu)?,
            data,
            args: self.args,
        })
    }
}

/// What tables are kept by.
#[derive(PartialEq)]
struct Quality(u8);

impl Emitted {
    /// Adds the stream, which has arrived, to `file`.
    pub fn append_to(mut self, file: &mut Vec<u8>) -> Result<()> {
        self.staging.mark_idle();
        // SAFETY: so many bytes have been copied there.
        let stream =
            unsafe { slice::from_raw_parts(self.staging.address() as *const u8, self.bits.div_ceil(8)) };
        // About one byte in 256 is stuffed.
        fallible::reserve(file, stream.len() + stream.len() / 32)?;
        stuffing::append(stream, self.bits, file)
    }
}

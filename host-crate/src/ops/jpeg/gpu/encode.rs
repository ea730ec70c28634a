//! Encodes a picture in two whole-array calls: the first counts the stream's bits, and the second writes them.
//!
//! The stream's worst case is several times the picture's size, so the host reads the count between the calls, and
//! allocates, zeroes and downloads no more than that.

use crate::{
    error::Result,
    exec::{
        self, OutputLength, Prepared, ScratchBuffer, ScratchLayout, Staging, Temporary, WholeArrayCall,
        size_class,
    },
    ops::jpeg::{
        encoding::Encoding,
        spec::{
            args::{EncodeArgs, SUM_THREADS, THREADS},
            dct::BLOCK,
            kernels::{BIT_OFFSETS, COUNT_BITS, ENCODE_PREFIX_SUM, EncodeCall, TO_YCBCR, WRITE_BITS},
        },
        stuffing,
    },
    runtime::{Device, Dims, Launcher, fallible},
    spec::number::DType,
    tensor::{Form, Shape, View},
};
use std::{ptr, slice, sync::Arc};

/// A picture whose first call is enqueued.
pub struct CountedPicture {
    encoding: Encoding,
    args: EncodeArgs,
    /// The YCbCr planes and each block's bit offset, for the second call.
    scratch: ScratchBuffer,
    /// The stream's length in bits. It is pinned, and a kernel writes it there, so that reading it takes no transfer.
    bit_count: Temporary,
}

/// An entropy-coded stream whose download is enqueued.
pub struct PendingStream {
    /// Pinned, and longer than the stream.
    bytes: Temporary,
    bits: usize,
}

impl CountedPicture {
    /// `picture` has the encoding's size, and may lie anywhere.
    pub fn enqueue(device: &Device, gpu: Launcher, encoding: Encoding, picture: View) -> Result<Self> {
        let (layout, mut arrays) = (encoding.layout, ScratchLayout::default());
        let blocks = layout.all_blocks() as usize;
        // The planes come first.
        arrays.add::<u8>(blocks * BLOCK);
        let args = EncodeArgs {
            layout,
            measures: arrays.add::<u32>(blocks),
            offsets: arrays.add::<u32>(blocks),
            groups: arrays.add::<u64>(blocks.div_ceil(THREADS) + 1),
        };
        let conversion_threads =
            layout.blocks(0)[0] as usize * layout.size[1].div_ceil(layout.luma[1]) as usize;
        let grid = |threads: usize| Dims::new([threads.div_ceil(THREADS), 1, 1], THREADS);

        let mut bit_count = Temporary::pinned(gpu, Form { dtype: DType::I64, shape: Shape::SCALAR })?;
        let scratch = WholeArrayCall::new(device, &[picture], &mut [bit_count.view_mut()])?
            .with_staging([Staging::Resident, Staging::Contiguous])
            .on_gpu(size_class(arrays.bytes()), |gpu, operands| {
                let launches = [
                    (&TO_YCBCR, grid(conversion_threads), operands.inputs[0].origin()),
                    (&COUNT_BITS, thread_per_block(&args), ptr::null_mut()),
                    (&BIT_OFFSETS, grid(blocks), ptr::null_mut()),
                    (
                        &ENCODE_PREFIX_SUM,
                        Dims::new([1; 3], SUM_THREADS),
                        operands.outputs[0].alias().origin(),
                    ),
                ];
                let (memory, tables) = (operands.scratch.address(), cached_tables(gpu, &encoding)?);
                for (family, dims, data) in launches {
                    let call = EncodeCall { memory, tables: tables.constants(gpu)?, data: data as u64, args };
                    // SAFETY: all memory is claimed, and holds what the arguments describe.
                    unsafe { gpu.launch(family.get(()), dims, &call)? };
                }
                Ok(operands.scratch)
            })?;
        Ok(Self { encoding, args, scratch, bit_count })
    }

    /// Enqueues the second call. The caller has waited for the first.
    pub fn write_stream(mut self, device: &Device, gpu: Launcher) -> Result<PendingStream> {
        self.bit_count.mark_idle();
        let bits = exec::host_slice::<i64>(&self.bit_count.view())?[0] as usize;
        // The kernel ORs bits into whole `u64`s.
        let len = bits.div_ceil(64) * size_of::<u64>();
        let mut bytes =
            Temporary::pinned(gpu, Form { dtype: DType::U8, shape: Shape::line(size_class(len)) })?;
        WholeArrayCall::new(device, &[], &mut [bytes.view_mut()])?.on_gpu(0, |gpu, mut operands| {
            operands.set_length(0, OutputLength::Known(len));
            let (data, tables) =
                (operands.outputs[0].alias().origin() as u64, cached_tables(gpu, &self.encoding)?);
            let call = EncodeCall {
                memory: self.scratch.address(),
                tables: tables.constants(gpu)?,
                data,
                args: self.args,
            };
            // SAFETY: all memory is claimed, and the output holds all the bits that have been counted.
            unsafe {
                gpu.clear(data, len)?;
                gpu.launch(WRITE_BITS.get(()), thread_per_block(&self.args), &call)
            }
        })?;
        Ok(PendingStream { bytes, bits })
    }
}

/// A thread for each 8x8 block. The grid's y is the component.
fn thread_per_block(args: &EncodeArgs) -> Dims {
    let ([across, down], components) = (args.layout.blocks(0), args.layout.components());
    Dims::new([((across * down) as usize).div_ceil(THREADS), components as usize, 1], THREADS)
}

/// The key of the cached tables, which depend on nothing else.
#[derive(PartialEq)]
struct Quality(u8);

/// The quantisation and Huffman tables, in device memory.
fn cached_tables(gpu: Launcher, encoding: &Encoding) -> Result<Arc<Prepared<Quality, ()>>> {
    exec::prepare(gpu, Quality(encoding.quality), || {
        let tables = encoding.tables();
        // SAFETY: they are all `u32`s, with no padding.
        let bytes =
            unsafe { slice::from_raw_parts(ptr::from_ref(&tables).cast::<u8>(), size_of_val(&tables)) };
        Ok(((), bytes.to_vec()))
    })
}

impl PendingStream {
    /// Adds the stream to `file`, with byte stuffing. The caller has waited for the download.
    pub fn append_to(&mut self, file: &mut Vec<u8>) -> Result<()> {
        self.bytes.mark_idle();
        let stream = exec::host_slice::<u8>(&self.bytes.view().slice(0, ..self.bits.div_ceil(8))?)?;
        // About one byte in 256 is stuffed, so this is ample.
        fallible::reserve(file, stream.len() + stream.len() / 32)?;
        stuffing::append(stream, self.bits, file)
    }
}

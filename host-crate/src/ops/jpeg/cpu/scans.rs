//! Iterates over the blocks of a scan, in the file's order.

use super::bits::{BitReader, HuffmanTable};
use crate::{
    error::Result,
    ops::jpeg::{
        frame::{Frame, damaged, ends_early},
        headers::{Scan, without_padding},
        huffman, stuffing,
    },
    runtime::fallible,
};

/// The state that carries from one block to the next. A restart marker resets it.
#[derive(Default)]
pub struct Predictors {
    /// The previous DC coefficient of each of the scan's components.
    pub dc: [i16; 4],
    /// The rest of the current end-of-band run, in a progressive scan.
    pub empty_blocks: u32,
}

/// What the decoder of one block needs.
pub struct BlockContext<'a, 'b> {
    pub reader: &'b mut BitReader<'a>,
    pub history: &'b mut Predictors,
    pub part: usize,
    pub dc: HuffmanTable<'a>,
    pub ac: HuffmanTable<'a>,
    /// The block's `[x, y]`, with y counted from the top of this row of MCUs.
    pub block: [usize; 2],
}

/// A scan's entropy-coded data, unstuffed, and its Huffman lookup.
pub struct ScanData {
    bytes: Vec<u8>,
    /// The end of each restart interval in `bytes`.
    ends: Vec<usize>,
    interval: usize,
    lookup: Vec<u16>,
    pub mcus: [usize; 2],
    /// For each of the scan's components, its blocks in one MCU.
    pub samplings: Vec<[usize; 2]>,
}

impl ScanData {
    pub fn new(frame: &Frame, scan: &Scan) -> Result<Self> {
        // A scan of one component is not interleaved: an MCU is one block, and there are no dummy blocks.
        let (mcus, samplings) = match &scan.parts[..] {
            [only] => (frame.samples(only.component).map(|samples| samples.div_ceil(8)), vec![[1, 1]]),
            parts => {
                (frame.mcus(), parts.iter().map(|part| frame.components[part.component].sampling).collect())
            }
        };
        let mut bytes: Vec<u8> = fallible::with_capacity(scan.data.len())?;
        let ends = stuffing::remove(
            scan.data,
            (mcus[0] * mcus[1]).div_ceil(scan.interval),
            bytes.spare_capacity_mut(),
        )?;
        // SAFETY: it has been written up to the last end.
        unsafe { bytes.set_len(ends[ends.len() - 1]) };
        Ok(Self {
            bytes,
            ends,
            interval: scan.interval,
            lookup: huffman::lookup(&scan.codes()),
            mcus,
            samplings,
        })
    }

    pub fn rows(&self) -> McuRows<'_> {
        let reader = BitReader::new(&self.bytes[..self.ends[0]]);
        McuRows {
            stream: self,
            reader,
            history: Predictors::default(),
            interval: 0,
            mcus_left: self.interval,
            unread: 0,
        }
    }
}

/// A cursor over a scan's rows of MCUs.
pub struct McuRows<'a> {
    stream: &'a ScanData,
    reader: BitReader<'a>,
    history: Predictors,
    interval: usize,
    /// The MCUs left in the current restart interval.
    mcus_left: usize,
    /// The bytes that earlier intervals had after their last block.
    unread: usize,
}

impl<'a> McuRows<'a> {
    /// After the last row: the number of bytes that belong to no block and are not padding.
    pub fn unread(&self) -> usize {
        self.unread + without_padding(self.reader.unread())
    }

    /// Calls `read` for each block of the next row. `read` returns `None` if the block is invalid.
    #[inline(always)]
    pub fn next(&mut self, mut read: impl FnMut(BlockContext<'a, '_>) -> Option<()>) -> Result<()> {
        let (stream, mut reader) = (self.stream, self.reader);
        for mcu in 0..stream.mcus[0] {
            if self.mcus_left == 0 {
                self.unread += without_padding(reader.unread());
                reader =
                    BitReader::new(&stream.bytes[stream.ends[self.interval]..stream.ends[self.interval + 1]]);
                (self.history, self.mcus_left) = (Predictors::default(), stream.interval);
                self.interval += 1;
            }
            self.mcus_left -= 1;
            let mut is_sound = true;
            for (part, &[across, down]) in stream.samplings.iter().enumerate() {
                let [dc, ac] = [0, 1].map(|class| HuffmanTable::new(&stream.lookup, 2 * part + class));
                for y in 0..down {
                    for x in mcu * across..(mcu + 1) * across {
                        let visit = BlockContext {
                            reader: &mut reader,
                            history: &mut self.history,
                            part,
                            dc,
                            ac,
                            block: [x, y],
                        };
                        is_sound &= read(visit).is_some();
                    }
                }
            }
            if reader.has_overrun() {
                return Err(ends_early());
            } else if !is_sound {
                return Err(damaged("the JPEG data has a wrong code"));
            }
        }
        self.reader = reader;
        Ok(())
    }
}

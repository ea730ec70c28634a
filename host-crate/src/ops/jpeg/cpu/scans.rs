//! Goes through the blocks of a scan in the file's order.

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

/// What a block's decoder needs to know of those before it. A restart marker sets it to zeros.
#[derive(Default)]
pub struct Predictors {
    /// By part.
    pub dc: [i16; 4],
    /// The blocks to come that have no new coefficient, in a progressive scan.
    pub empty_blocks: u32,
}

/// A block of a scan.
pub struct BlockContext<'a, 'b> {
    pub reader: &'b mut BitReader<'a>,
    pub history: &'b mut Predictors,
    pub part: usize,
    pub dc: HuffmanTable<'a>,
    pub ac: HuffmanTable<'a>,
    /// Across, and down from the start of the row of MCUs.
    pub block: [usize; 2],
}

/// A scan's stream, ready to be read.
pub struct ScanData {
    bytes: Vec<u8>,
    /// Of its intervals.
    ends: Vec<usize>,
    interval: usize,
    lookup: Vec<u16>,
    pub mcus: [usize; 2],
    /// Each part's blocks in an MCU.
    pub samplings: Vec<[usize; 2]>,
}

impl ScanData {
    pub fn new(frame: &Frame, scan: &Scan) -> Result<Self> {
        // A component that is alone has one block to an MCU, and none outside the picture.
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

/// A place between two rows of MCUs.
pub struct McuRows<'a> {
    stream: &'a ScanData,
    reader: BitReader<'a>,
    history: Predictors,
    interval: usize,
    /// Of that interval.
    mcus_left: usize,
    /// The bytes that earlier intervals had beyond their blocks.
    unread: usize,
}

impl<'a> McuRows<'a> {
    /// After the last row: the bytes of the stream that belong to no block, and are no padding.
    pub fn unread(&self) -> usize {
        self.unread + without_padding(self.reader.unread())
    }

    /// Has `read` decode each block of the next row. It gives `None` for one that is wrong.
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

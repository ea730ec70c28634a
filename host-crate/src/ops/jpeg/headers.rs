//! Reads a file's segments, and gives each scan with the tables that hold for it.

use super::{
    frame::{Frame, damaged},
    huffman::{Class, Code},
    markers::{self, END, FIRST_RESTART, HUFFMAN, QUANTISERS, RESTARTS, SCAN},
    spec::dct::BLOCK,
    standard,
};
use crate::error::Result;
use std::{array, ops::Range};

/// One component of a scan, with its tables.
#[derive(Clone)]
pub struct ScanComponent<'a> {
    pub component: usize,
    /// The Huffman tables. One that the scan does not use is empty.
    pub dc: Code<'a>,
    pub ac: Code<'a>,
    /// The quantisation table, in zigzag order.
    pub quantisers: [u16; BLOCK],
}

#[derive(Clone)]
pub struct Scan<'a> {
    pub parts: Vec<ScanComponent<'a>>,
    /// The spectral selection, as zigzag indices, and the lowest bit of the successive approximation.
    pub band: Range<usize>,
    pub lowest_bit: u32,
    /// Whether it is a refinement scan, which adds only that bit to what earlier scans gave.
    pub refines: bool,
    /// The restart interval in MCUs, or `usize::MAX` if there is none.
    pub interval: usize,
    /// From the start of its entropy-coded data to the end of the file.
    pub data: &'a [u8],
}

impl Scan<'_> {
    /// The bytes after the last of its `intervals`, where further restart markers follow.
    pub fn surplus(&self, intervals: usize) -> usize {
        if self.interval == usize::MAX {
            return 0;
        }
        let marker_at = |at: usize| {
            self.data.get(at + 1).filter(|byte| !matches!(byte, 0 | 0xff)).map(|&marker| (at, marker))
        };
        let mut found = memchr::memchr_iter(0xff, self.data).filter_map(marker_at);
        let is_restart = |&(_, marker): &(usize, u8)| (FIRST_RESTART..FIRST_RESTART + 8).contains(&marker);
        let Some((start, _)) = found.by_ref().take_while(is_restart).nth(intervals - 1) else { return 0 };
        let end = found.find(|marker| !is_restart(marker)).map_or(self.data.len(), |(at, _)| at);
        without_padding(&self.data[start + 2..end])
    }

    /// Each component's DC Huffman table, and then its AC table.
    pub fn codes(&self) -> Vec<(Class, Code<'_>)> {
        self.parts.iter().flat_map(|part| [(Class::Dc, part.dc), (Class::Ac, part.ac)]).collect()
    }
}

/// The length of `unread` data, but for the zeros or ones with which some cameras fill a stream to a round size.
pub fn without_padding(unread: &[u8]) -> usize {
    unread.iter().rposition(|byte| !matches!(byte, 0 | 0xff)).map_or(0, |last| last + 1)
}

#[derive(Clone)]
pub struct Headers<'a> {
    pub bytes: &'a [u8],
    /// Where the search for the next segment starts.
    from: usize,
    pub frame: Option<Frame>,
    /// Whether the EOI marker has been read.
    pub has_ended: bool,
    quantisers: [Option<[u16; BLOCK]>; 4],
    /// The Huffman tables, as `[class][number]`.
    codes: [[Option<Code<'a>>; 4]; 2],
    interval: usize,
}

impl<'a> Headers<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        // Frames of Motion JPEG omit the standard Huffman tables.
        let codes = [standard::DC, standard::AC].map(|[luma, chroma]| [Some(luma), Some(chroma), None, None]);
        Self {
            bytes,
            from: 2,
            frame: None,
            has_ended: false,
            quantisers: [None; 4],
            codes,
            interval: usize::MAX,
        }
    }

    /// `None` at the end of the picture, or of the bytes.
    pub fn next_scan(&mut self) -> Result<Option<Scan<'a>>> {
        while let Ok(segment) = markers::next(self.bytes, self.from) {
            let Some(contents) = self.bytes.get(segment.contents.clone()) else { break };
            self.from = segment.contents.end;
            match segment.marker {
                END => {
                    self.has_ended = true;
                    break;
                }
                SCAN => {
                    return self.scan(contents).map(Some).ok_or_else(|| {
                        damaged("a scan's header is wrong, or names a table that is not there")
                    });
                }
                QUANTISERS => {
                    self.take_quantisers(contents).ok_or_else(|| damaged("a quantisation table is wrong"))?
                }
                HUFFMAN => self.take_codes(contents).ok_or_else(|| damaged("a Huffman table is wrong"))?,
                RESTARTS => {
                    let mcus = u16::from_be_bytes(
                        contents.try_into().map_err(|_| damaged("its restart interval is wrong"))?,
                    );
                    self.interval = if mcus == 0 { usize::MAX } else { mcus.into() };
                }
                marker if markers::starts_frame(marker) && self.frame.is_some() => {
                    return Err(damaged("it has two frame headers"));
                }
                marker if markers::starts_frame(marker) => self.frame = Some(Frame::parse(marker, contents)?),
                _ => {}
            }
        }
        Ok(None)
    }

    fn take_quantisers(&mut self, mut contents: &[u8]) -> Option<()> {
        while let Some(&both) = contents.split_off_first() {
            let width = 1 + usize::from(both / 16 != 0);
            let values = contents.split_off(..width * BLOCK)?;
            let value = |place: usize| {
                values[place * width..][..width].iter().fold(0, |value, &byte| value << 8 | u16::from(byte))
            };
            *self.quantisers.get_mut(usize::from(both % 16))? = Some(array::from_fn(value));
        }
        Some(())
    }

    fn take_codes(&mut self, mut contents: &'a [u8]) -> Option<()> {
        while let Some(&both) = contents.split_off_first() {
            let counts: &[u8; 16] = contents.split_off(..16)?.try_into().ok()?;
            let symbols =
                contents.split_off(..counts.iter().map(|&count| usize::from(count)).sum::<usize>())?;
            *self.codes.get_mut(usize::from(both / 16))?.get_mut(usize::from(both % 16))? =
                Some(Code { counts, symbols });
        }
        Some(())
    }

    fn scan(&self, contents: &[u8]) -> Option<Scan<'a>> {
        let frame = self.frame.as_ref()?;
        let (&count, contents) = contents.split_first()?;
        let (selectors, &[first, last, bits]) = contents.split_last_chunk()?;
        let mut scan = Scan {
            parts: Vec::new(),
            band: 0..BLOCK,
            lowest_bit: 0,
            refines: false,
            interval: self.interval,
            data: &self.bytes[self.from..],
        };
        // Writers put anything in these fields of a sequential scan.
        if frame.is_progressive {
            scan.band = usize::from(first)..usize::from(last) + 1;
            (scan.refines, scan.lowest_bit) = (bits / 16 != 0, u32::from(bits % 16));
            let is_band =
                if first == 0 { last == 0 } else { count == 1 && (first..BLOCK as u8).contains(&last) };
            (is_band && scan.lowest_bit <= 13).then_some(())?;
        }
        (count > 0 && selectors.len() == 2 * usize::from(count)).then_some(())?;

        for &[id, tables] in selectors.as_chunks().0 {
            // Some writers give all components the same ID.
            let is_free = |index: usize| scan.parts.iter().all(|part| part.component != index);
            let component = (0..frame.components.len())
                .find(|&index| frame.components[index].id == id && is_free(index))?;
            let code = |class: Class, number: u8, is_used: bool| {
                let named = || {
                    self.codes[class as usize].get(usize::from(number))?.filter(|code| code.is_valid(class))
                };
                if is_used { named() } else { Some(Code::EMPTY) }
            };
            scan.parts.push(ScanComponent {
                component,
                dc: code(Class::Dc, tables / 16, scan.band.start == 0 && !scan.refines)?,
                ac: code(Class::Ac, tables % 16, scan.band.end > 1)?,
                quantisers: self.quantisers[frame.components[component].quantisers]?,
            });
        }
        Some(scan)
    }
}

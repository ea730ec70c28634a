//! Finds where one picture ends and the next begins, without reading a byte more than it must.

use super::{budget::Budget, format::Format, guard::may_fail, pnm::PnmHeader};
use crate::error::error;
use crate::ops::jpeg::markers::{self, END};
use anyhow::{Context, Result};
use std::{
    io::{ErrorKind, Read},
    mem,
};

/// A file or a pipe, and what has been read of it but not yet taken.
pub struct ByteStream {
    reader: Box<dyn Read>,
    pub held: Vec<u8>,
}

impl ByteStream {
    pub fn new(reader: Box<dyn Read>) -> Self {
        Self { reader, held: Vec::new() }
    }

    /// Takes in whatever has arrived, and waits only if nothing has. Returns false at the end.
    fn read_more(&mut self) -> Result<bool> {
        let mut block = [0; 64 << 10];
        let count = loop {
            match self.reader.read(&mut block) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => break outcome.context("cannot read it")?,
            }
        };
        self.reserve(count)?;
        self.held.extend_from_slice(&block[..count]);
        Ok(count > 0)
    }

    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        may_fail(|| self.held.try_reserve(bytes))
            .map_err(|_| error!(OutOfMemory, "there is not enough memory to read it").into())
    }

    /// Holds at least `len` bytes, and returns true, unless the end comes first.
    pub fn hold(&mut self, len: u64) -> Result<bool> {
        while (self.held.len() as u64) < len {
            if !self.read_more()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What is held, and a reader of the rest.
    pub fn take_held(&mut self) -> (Vec<u8>, &mut dyn Read) {
        (mem::take(&mut self.held), &mut self.reader)
    }

    pub fn take_all(&mut self) -> Result<Vec<u8>> {
        self.hold(u64::MAX).map(|_| mem::take(&mut self.held))
    }

    /// The bytes of the picture that comes next. Where its end cannot be found they are all that is left, for its
    /// decoder to judge. One whose header is past `max_pixels` is refused before the rest is read.
    pub fn take_picture(&mut self, format: Format, max_pixels: u64) -> Result<Vec<u8>> {
        let check = |width: u64, height: u64| Budget::new(max_pixels).spend(&[width, height]);
        let end = match format {
            Format::Png => self.png_end(check)?,
            Format::Jpeg => self.jpeg_end(check)?,
            Format::Bmp => self.number_at(2, u32::from_le_bytes)?.filter(|&len| len > 26),
            Format::Pnm => self.pnm_end(check)?,
            _ => None,
        };
        match end {
            Some(end) if self.hold(end)? => {
                let rest = self.held.split_off(end as usize);
                Ok(mem::replace(&mut self.held, rest))
            }
            _ => self.take_all(),
        }
    }

    fn number_at(&mut self, at: u64, decode: fn([u8; 4]) -> u32) -> Result<Option<u64>> {
        self.hold(at + 4)?;
        Ok(self.held.get(at as usize..).and_then(<[u8]>::first_chunk).map(|&bytes| decode(bytes).into()))
    }

    fn png_end(&mut self, check: impl Fn(u64, u64) -> Result<()>) -> Result<Option<u64>> {
        check(
            self.number_at(16, u32::from_be_bytes)?.unwrap_or(0),
            self.number_at(20, u32::from_be_bytes)?.unwrap_or(0),
        )?;
        let mut at = 8;
        while let (Some(len), Some(name)) =
            (self.number_at(at, u32::from_be_bytes)?, self.number_at(at + 4, u32::from_be_bytes)?)
        {
            at += 12 + len;
            if name == u64::from(u32::from_be_bytes(*b"IEND")) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn jpeg_end(&mut self, check: impl Fn(u64, u64) -> Result<()>) -> Result<Option<u64>> {
        let mut from = 2;
        loop {
            match markers::next(&self.held, from) {
                Ok(segment) if segment.marker == END => {
                    return Ok((!markers::has_companions(&self.held)).then_some(segment.contents.end as u64));
                }
                Ok(segment) => {
                    if let 0xc0..=0xc2 = segment.marker {
                        let sides = self
                            .number_at(segment.contents.start as u64 + 1, u32::from_be_bytes)?
                            .unwrap_or(0);
                        check(sides & 0xffff, sides >> 16)?;
                    }
                    from = segment.contents.end;
                }
                Err(resume) if self.read_more()? => from = resume,
                Err(_) => return Ok(None),
            }
        }
    }

    fn pnm_end(&mut self, check: impl Fn(u64, u64) -> Result<()>) -> Result<Option<u64>> {
        const LONGEST_HEADER: usize = 1 << 20;
        loop {
            if let Some(header) = PnmHeader::parse(&self.held) {
                return check(header.size.width as u64, header.size.height as u64)
                    .map(|()| header.binary_len());
            }
            if self.held.len() > LONGEST_HEADER || !self.read_more()? {
                return Ok(None);
            }
        }
    }
}

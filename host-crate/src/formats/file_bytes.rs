//! A file's bytes, for decoders that need random access and only some of them.

use super::{array::zeroed, io::advise, promises::check_size};
use crate::system::files::read_exact_at;
use anyhow::{Result, bail};
use std::{borrow::Cow, fs::File, io::ErrorKind};

/// Threads may share it: a read from disk names its offset, and moves no cursor.
pub enum FileBytes<'a> {
    Memory(Cow<'a, [u8]>),
    Disk { file: File, len: u64 },
}

impl FileBytes<'_> {
    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk { len, .. } => *len,
        }
    }

    /// The `len` bytes at `offset`. No memory is taken for bytes that the file lacks.
    pub fn bytes(&self, offset: u64, len: u64) -> Result<Cow<'_, [u8]>> {
        check_size(offset.saturating_add(len), self.len())?;
        if let Self::Memory(bytes) = self {
            return Ok(bytes[offset as usize..][..len as usize].into());
        }
        let mut bytes = zeroed::<u8>(len as usize)?;
        self.copy_to(offset, &mut bytes).map(|()| bytes.into())
    }

    /// Fills `out` with the bytes at `offset`.
    pub fn copy_to(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        check_size(offset.saturating_add(out.len() as u64), self.len())?;
        match self {
            Self::Memory(bytes) => out.copy_from_slice(&bytes[offset as usize..][..out.len()]),
            Self::Disk { file, .. } => match read_exact_at(file, out, offset) {
                Err(why) if why.kind() == ErrorKind::UnexpectedEof => {
                    bail!("the file has been truncated since it was opened")
                }
                outcome => outcome.map_err(advise)?,
            },
        }
        Ok(())
    }
}

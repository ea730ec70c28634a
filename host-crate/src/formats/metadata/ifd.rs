//! Image file directories: the lists of tags of which TIFF files and EXIF blocks are made.
//!
//! ```text
//! header ──> directory ──> next directory ──> ...
//!            count | tag, type, count, value or its offset | ... | offset of the next
//! ```

use crate::formats::{file_bytes::FileBytes, promises::TRUNCATED};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, HashSet};

/// The types of value.
pub const BYTE: u16 = 1;
const ASCII: u16 = 2;
const SHORT: u16 = 3;
const LONG: u16 = 4;
const RATIONAL: u16 = 5;
pub const UNDEFINED: u16 = 7;
const DOUBLE: u16 = 12;
const LONG8: u16 = 16;

/// The tags that point to a directory of EXIF's: its own, GPS and interoperability.
const CHILDREN: [u16; 3] = [34665, 34853, 40965];

/// The bytes of one value of a type, and of the numbers that it is made of.
fn sizes(kind: u16) -> Option<(usize, usize)> {
    match kind {
        1 | 2 | 6 | 7 | 129 => Some((1, 1)),
        3 | 8 => Some((2, 2)),
        4 | 9 | 11 | 13 => Some((4, 4)),
        5 | 10 => Some((8, 4)),
        12 | 16..=18 => Some((8, 8)),
        _ => None,
    }
}

/// A tag's values, little-endian whatever the file's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TagValue {
    pub kind: u16,
    pub bytes: Vec<u8>,
}

impl TagValue {
    pub fn shorts(values: &[u16]) -> Self {
        Self { kind: SHORT, bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect() }
    }

    /// In 32 bits if all fit.
    pub fn longs(values: &[u64]) -> Self {
        let (kind, size) = if values.iter().all(|&value| value >> 32 == 0) { (LONG, 4) } else { (LONG8, 8) };
        Self {
            kind,
            bytes: values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect(),
        }
    }

    pub fn doubles(values: &[f64]) -> Self {
        Self { kind: DOUBLE, bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect() }
    }

    pub fn text(text: &str) -> Self {
        Self { kind: ASCII, bytes: [text.as_bytes(), &[0]].concat() }
    }

    /// A fraction within a few parts in 10^9 of `value`, or the nearest that there is.
    pub fn fraction(value: f64) -> Self {
        let below =
            if value.fract() == 0.0 { 1.0 } else { (f64::from(u32::MAX) / value.max(1.0)).floor().max(1.0) };
        Self {
            kind: RATIONAL,
            bytes: [(value * below).round(), below]
                .iter()
                .flat_map(|&part| (part as u32).to_le_bytes())
                .collect(),
        }
    }

    /// The numbers that it is made of, as unsigned ones. A fraction is two.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        let size = sizes(self.kind).map_or(1, |(_, part)| part);
        self.bytes
            .chunks_exact(size)
            .map(|number| number.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn reals(&self) -> Vec<f64> {
        let numbers: Vec<u64> = self.numbers().collect();
        match self.kind {
            RATIONAL => numbers.chunks_exact(2).map(|parts| parts[0] as f64 / parts[1] as f64).collect(),
            11 => numbers.iter().map(|&bits| f32::from_bits(bits as u32).into()).collect(),
            DOUBLE => numbers.into_iter().map(f64::from_bits).collect(),
            _ => numbers.iter().map(|&number| number as f64).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / sizes(self.kind).map_or(1, |(whole, _)| whole)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    pub tags: BTreeMap<u16, TagValue>,
    pub children: BTreeMap<u16, Directory>,
}

impl Directory {
    pub fn is_empty(&self) -> bool {
        self.tags.is_empty() && self.children.is_empty()
    }

    /// The first of a tag's numbers.
    pub fn number(&self, tag: u16) -> Option<u64> {
        self.tags.get(&tag)?.numbers().next()
    }

    pub fn numbers(&self, tag: u16) -> Option<Vec<u64>> {
        Some(self.tags.get(&tag)?.numbers().collect())
    }

    pub fn reals(&self, tag: u16) -> Option<Vec<f64>> {
        self.tags.get(&tag).map(TagValue::reals)
    }

    pub fn text(&self, tag: u16) -> Option<String> {
        Some(String::from_utf8_lossy(&self.tags.get(&tag)?.bytes).trim_end_matches('\0').to_owned())
    }

    /// Those of its tags that `wanted` lists.
    pub fn only(&self, wanted: &[u16]) -> Self {
        let tags = wanted.iter().filter_map(|tag| Some((*tag, self.tags.get(tag)?.clone())));
        Self { tags: tags.collect(), children: BTreeMap::new() }
    }
}

/// How a file writes its numbers and offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub is_big_endian: bool,
    pub is_big_tiff: bool,
}

impl Dialect {
    /// The bytes of an offset, and of a directory's count of tags.
    fn widths(self) -> (usize, usize) {
        if self.is_big_tiff { (8, 8) } else { (4, 2) }
    }

    /// Turns numbers of `size` bytes from the file's order to little-endian, or back.
    fn swap(self, bytes: &mut [u8], size: usize) {
        if self.is_big_endian {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
    }

    fn encode(self, number: u64, size: usize) -> Vec<u8> {
        let mut bytes = number.to_le_bytes()[..size].to_vec();
        self.swap(&mut bytes, size);
        bytes
    }

    /// The number that up to eight `bytes` hold.
    fn decode(self, bytes: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        self.swap(&mut word[..bytes.len()], bytes.len());
        u64::from_le_bytes(word)
    }

    /// The start of a file whose `first` directory has that offset.
    pub fn header(self, first: u64) -> Vec<u8> {
        let mut header = if self.is_big_endian { b"MM" } else { b"II" }.to_vec();
        let version: &[u64] = if self.is_big_tiff { &[43, 8, 0] } else { &[42] };
        header.extend(version.iter().flat_map(|&number| self.encode(number, 2)));
        header.extend(self.encode(first, self.widths().0));
        header
    }
}

/// Reads the directories of one file.
pub struct DirectoryReader<'a> {
    file: &'a FileBytes<'a>,
    pub dialect: Dialect,
    /// The offset of the next directory, or 0 after the last.
    next: u64,
    /// The bytes that may yet be copied out. Tags may share their values, so a small file could otherwise fill the memory.
    allowance: u64,
    visited: HashSet<u64>,
}

impl<'a> DirectoryReader<'a> {
    pub fn new(file: &'a FileBytes<'a>) -> Result<Self> {
        let (is_big_endian, is_big_tiff) = match &*file.bytes(0, file.len().min(4))? {
            b"II*\0" => (false, false),
            b"MM\0*" => (true, false),
            b"II+\0" => (false, true),
            b"MM\0+" => (true, true),
            _ => bail!("{TRUNCATED}: it has no TIFF header"),
        };
        let mut reader = Self::with_dialect(file, Dialect { is_big_endian, is_big_tiff });
        let (word, _) = reader.dialect.widths();
        reader.next = reader.number(word as u64, word)?;
        Ok(reader)
    }

    fn with_dialect(file: &'a FileBytes<'a>, dialect: Dialect) -> Self {
        let allowance = file.len().saturating_mul(4).saturating_add(64 << 20);
        Self { file, dialect, next: 0, allowance, visited: HashSet::new() }
    }

    /// The directory at an `offset` that [`next_directory`](Self::next_directory) has given.
    pub fn directory_at(file: &'a FileBytes<'a>, dialect: Dialect, offset: u64) -> Result<Directory> {
        Ok(Self::with_dialect(file, dialect).directory(offset, 0)?.0)
    }

    fn number(&self, offset: u64, size: usize) -> Result<u64> {
        Ok(self.dialect.decode(&self.file.bytes(offset, size as u64)?))
    }

    /// The next directory of the chain, after its offset.
    pub fn next_directory(&mut self) -> Result<Option<(u64, Directory)>> {
        let offset = self.next;
        if offset == 0 {
            return Ok(None);
        }
        ensure!(self.visited.insert(offset), "{TRUNCATED}: its pages run in a circle");
        let (directory, end) = self.directory(offset, 0)?;
        let (word, _) = self.dialect.widths();
        // Some writers leave out the last directory's link.
        self.next = if end + word as u64 <= self.file.len() { self.number(end, word)? } else { 0 };
        Ok(Some((offset, directory)))
    }

    /// The directory at `offset`, which lies `depth` levels below the chain, and the offset at which its entries end.
    fn directory(&mut self, offset: u64, depth: usize) -> Result<(Directory, u64)> {
        let (dialect, (word, count_size)) = (self.dialect, self.dialect.widths());
        let (first, entry_size) = (offset.saturating_add(count_size as u64), 4 + 2 * word);
        let entries =
            self.file.bytes(first, self.number(offset, count_size)?.saturating_mul(entry_size as u64))?;
        let mut directory = Directory::default();
        for entry in entries.chunks_exact(entry_size) {
            let (tag, kind) = (dialect.decode(&entry[..2]) as u16, dialect.decode(&entry[2..4]) as u16);
            let (count, field) = entry[4..].split_at(word);
            // TIFF 6 has readers pass over a type that they do not know.
            let Some((size, part)) = sizes(kind) else { continue };
            let len = dialect.decode(count).saturating_mul(size as u64);
            let bytes = match field.get(..len as usize) {
                Some(bytes) => bytes.into(),
                None => {
                    self.file.bytes(dialect.decode(field), len).with_context(|| format!("in tag {tag}"))?
                }
            };
            self.allowance = self
                .allowance
                .checked_sub(len + 64)
                .with_context(|| format!("{TRUNCATED}: its tags are far larger than it is"))?;
            let mut value = TagValue { kind, bytes: bytes.into_owned() };
            dialect.swap(&mut value.bytes, part);
            if !CHILDREN.contains(&tag) {
                // The first of two descriptions is the one that matters.
                directory.tags.entry(tag).or_insert(value);
            } else if let Some(child) = value.numbers().next().filter(|_| depth < 2) {
                // Editors often leave these pointers stale, and the image does not need them.
                directory
                    .children
                    .extend(self.directory(child, depth + 1).ok().map(|(child, _)| (tag, child)));
            }
        }
        Ok((directory, first + entries.len() as u64))
    }
}

/// Writes a chain of directories.
pub struct DirectoryWriter {
    dialect: Dialect,
    /// The bytes that have not been taken. They end with the last directory's link to the next.
    out: Vec<u8>,
    /// The offset of `out` in the file.
    start: u64,
    /// The offset of the first directory.
    first: Option<u64>,
}

impl DirectoryWriter {
    /// For directories that lie from `start` on.
    pub fn new(dialect: Dialect, start: u64) -> Self {
        Self { dialect, out: Vec::new(), start, first: None }
    }

    /// A whole file that holds only these `directories`.
    pub fn file_of(dialect: Dialect, directories: &[&Directory]) -> Vec<u8> {
        let mut writer = Self::new(dialect, dialect.header(0).len() as u64);
        directories.iter().for_each(|directory| writer.push(directory));
        let (header, rest) = writer.finish();
        [header, rest].concat()
    }

    /// Adds `directory` to the chain.
    pub fn push(&mut self, directory: &Directory) {
        let (end_of_link, word) = (self.out.len(), self.dialect.widths().0);
        let offset = self.directory(directory);
        match self.first {
            None => self.first = Some(offset),
            Some(_) => {
                self.out[end_of_link - word..end_of_link].copy_from_slice(&self.dialect.encode(offset, word))
            }
        }
    }

    /// Takes the bytes that a further directory would not change.
    pub fn take_settled(&mut self) -> Vec<u8> {
        let link = self.out.split_off(self.out.len().saturating_sub(self.dialect.widths().0));
        self.start += self.out.len() as u64;
        std::mem::replace(&mut self.out, link)
    }

    /// The file's header, and the bytes that have not been taken.
    pub fn finish(self) -> (Vec<u8>, Vec<u8>) {
        (self.dialect.header(self.first.unwrap_or(0)), self.out)
    }

    /// The offset at which the next bytes will lie, made even.
    fn aligned(&mut self) -> u64 {
        let offset = (self.start + self.out.len() as u64).next_multiple_of(2);
        self.out.resize((offset - self.start) as usize, 0);
        offset
    }

    /// Writes the children, the long values and then the entries, whose offset it returns.
    fn directory(&mut self, directory: &Directory) -> u64 {
        let (dialect, (word, count_size)) = (self.dialect, self.dialect.widths());
        let mut tags = directory.tags.clone();
        tags.extend(
            directory.children.iter().map(|(&tag, child)| (tag, TagValue::longs(&[self.directory(child)]))),
        );
        let mut entries = dialect.encode(tags.len() as u64, count_size);
        for (tag, mut value) in tags {
            for (number, size) in [(tag.into(), 2), (value.kind.into(), 2), (value.count() as u64, word)] {
                entries.extend(dialect.encode(number, size));
            }
            dialect.swap(&mut value.bytes, sizes(value.kind).map_or(1, |(_, part)| part));
            if value.bytes.len() > word {
                entries.extend(dialect.encode(self.aligned(), word));
                self.out.extend(value.bytes);
            } else {
                value.bytes.resize(word, 0);
                entries.extend(value.bytes);
            }
        }
        let offset = self.aligned();
        self.out.extend(entries.into_iter().chain(dialect.encode(0, word)));
        offset
    }
}

#[test]
fn directories_come_back_in_every_dialect() {
    let mut directory = Directory::default();
    directory.tags.extend([
        (1, TagValue::shorts(&[1, 2, 3])),
        (2, TagValue::text("odd")),
        (3, TagValue::fraction(9.25)),
        (4, TagValue::text("even")),
    ]);
    directory.children.insert(34665, directory.clone());
    for (is_big_endian, is_big_tiff) in [(false, false), (false, true), (true, false), (true, true)] {
        let file = DirectoryWriter::file_of(Dialect { is_big_endian, is_big_tiff }, &[&directory; 2]);
        let file = FileBytes::Memory(file.into());
        let mut reader = DirectoryReader::new(&file).unwrap();
        let found = [(); 3].map(|()| reader.next_directory().unwrap().map(|(_, directory)| directory));
        assert_eq!(found, [Some(directory.clone()), Some(directory.clone()), None]);
    }
    assert!((directory.reals(3).unwrap()[0] - 9.25).abs() < 1e-8);
}

//! Rewrites tags of a TIFF file in memory, to get round what the `tiff` crate cannot read.

use anyhow::{Context, Result};
use tiff::tags::Tag;

/// Gives `tag`, in the directory at offset `directory`, new `values`. They are stored as `LONG`s, or as one `SHORT`.
pub fn set(file: &mut Vec<u8>, directory: u64, tag: Tag, values: &[u32], short: bool) -> Result<()> {
    let (little, big_tiff) = (file.starts_with(b"II"), file.iter().take(4).any(|&byte| byte == 43));
    let encode = |value: u64, len: usize| {
        if little { value.to_le_bytes()[..len].to_vec() } else { value.to_be_bytes()[8 - len..].to_vec() }
    };
    let (count_len, word) = if big_tiff { (8, 8) } else { (2, 4) };
    let (start, entry_len) = (usize::try_from(directory)?.saturating_add(count_len), 4 + 2 * word);
    let index = file.get(start..).and_then(|entries| {
        entries.chunks_exact(entry_len).position(|entry| entry[..2] == encode(tag.to_u16().into(), 2))
    });
    let at = start + entry_len * index.with_context(|| format!("the tag {tag:?} is missing"))?;

    let mut data: Vec<u8> =
        values.iter().flat_map(|&value| encode(value.into(), if short { 2 } else { 4 })).collect();
    if data.len() > word {
        let offset = encode(u32::try_from(file.len())?.into(), word);
        file.extend(std::mem::replace(&mut data, offset));
    }
    data.resize(word, 0);
    file[at + 2..at + entry_len].copy_from_slice(
        &[encode(if short { 3 } else { 4 }, 2), encode(values.len() as u64, word), data].concat(),
    );
    Ok(())
}

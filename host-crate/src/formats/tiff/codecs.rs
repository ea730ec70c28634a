//! Decompresses a strip or tile.

use super::{
    compression::{Fax, TiffCompression},
    page::Page,
    tags,
};
use crate::formats::{
    jpeg,
    promises::{TRUNCATED, check_size, damaged},
};
use anyhow::{Context, Result, ensure};
use hayro_ccitt::{DecodeSettings, EncodingMode};
use std::{borrow::Cow, io::Read, slice::ChunksExactMut};
use weezl::{BitOrder, decode::Configuration};

/// Fills `out` with the first rows of a chunk of `page`.
pub fn decode(page: &Page, data: &[u8], out: &mut [u8]) -> Result<()> {
    let is_mirrored =
        page.directory.number(tags::FILL_ORDER) == Some(2) && page.compression != TiffCompression::Jpeg;
    let data: Cow<[u8]> =
        if is_mirrored { data.iter().map(|byte| byte.reverse_bits()).collect() } else { data.into() };
    match page.compression {
        TiffCompression::None => {
            check_size(out.len() as u64, data.len() as u64).map(|()| out.copy_from_slice(&data[..out.len()]))
        }
        TiffCompression::PackBits => {
            unpack_bits(&data, out).with_context(|| format!("{TRUNCATED}: its PackBits data ends early"))
        }
        TiffCompression::Lzw => lzw(&data, out),
        TiffCompression::Deflate => fill(flate2::bufread::ZlibDecoder::new(&data[..]), out),
        TiffCompression::Zstd => {
            fill(ruzstd::decoding::StreamingDecoder::new(&data[..]).map_err(damaged)?, out)
        }
        TiffCompression::Jpeg => jpeg_chunk(page, &data, out),
        TiffCompression::Fax(kind) => fax(kind, page.chunk[0], &data, out),
    }
}

/// It reads one byte more, so that a stream that ends there has its checksum checked.
fn fill(mut stream: impl Read, out: &mut [u8]) -> Result<()> {
    stream.read_exact(out).map_err(damaged)?;
    match stream.read(&mut [0]) {
        Err(why) if why.kind() != std::io::ErrorKind::UnexpectedEof => Err(damaged(why)),
        _ => Ok(()),
    }
}

fn unpack_bits(mut data: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        let count = *data.split_off_first()? as i8;
        let run = if count == i8::MIN { 0 } else { usize::from(count.unsigned_abs()) + 1 };
        let place = out.split_off_mut(..run.min(out.len()))?;
        match count {
            i8::MIN => {}
            0.. => place.copy_from_slice(data.split_off(..place.len())?),
            _ => place.fill(*data.split_off_first()?),
        }
    }
    Some(())
}

fn lzw(mut data: &[u8], mut out: &mut [u8]) -> Result<()> {
    // Before TIFF 5, codes were packed from the low bit. The first is always the one that clears the table.
    let is_old = matches!(data, [0, second, ..] if second & 1 == 1);
    let codes = if is_old {
        Configuration::new(BitOrder::Lsb, 8)
    } else {
        Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
    };
    let mut decoder = codes.with_yield_on_full_buffer(true).build();
    while !out.is_empty() {
        let step = decoder.decode_bytes(data, out);
        (data, out) = (&data[step.consumed_in..], &mut out[step.consumed_out..]);
        if !out.is_empty() {
            step.status.map_err(damaged)?;
            ensure!(step.consumed_in + step.consumed_out > 0, "{TRUNCATED}: its LZW data ends early");
        }
    }
    Ok(())
}

fn jpeg_chunk(page: &Page, data: &[u8], out: &mut [u8]) -> Result<()> {
    // The tables are a file of their own. Its end marker and the chunk's start marker go.
    let tables =
        page.directory.tags.get(&tags::JPEG_TABLES).and_then(|tables| tables.bytes.strip_suffix(b"\xff\xd9"));
    let whole = tables.map_or(data.to_vec(), |tables| [tables, data.get(2..).unwrap_or_default()].concat());
    let most = page
        .chunk
        .map(|side| side.next_multiple_of(16))
        .into_iter()
        .fold(page.interleaved, usize::saturating_mul);
    let (samples, size) = jpeg::decode_strip(&whole, page.photometric == tags::YCBCR, most.max(1 << 24))?;
    let row = page.row_bytes();
    let fits =
        size.channels == page.interleaved && size.width >= page.chunk[0] && size.height >= out.len() / row;
    ensure!(fits, "{TRUNCATED}: a JPEG strip does not fill its place");
    out.chunks_exact_mut(row)
        .zip(samples.chunks(size.width * size.channels))
        .for_each(|(out, from)| out.copy_from_slice(&from[..row]));
    Ok(())
}

/// The rows that a fax decoder has yet to fill. Its black runs are ones.
struct FaxRows<'a>(ChunksExactMut<'a, u8>);

impl hayro_ccitt::Decoder for FaxRows<'_> {
    fn push_row(&mut self, changes: &[u32]) {
        let Some(row) = self.0.next() else { return };
        let width = 8 * row.len();
        row.fill(0);
        for run in changes.chunks(2) {
            let end = run.get(1).map_or(width, |&end| width.min(end as usize));
            (run[0] as usize..end).for_each(|x| row[x / 8] |= 0x80 >> (x % 8));
        }
    }
}

fn fax(kind: Fax, width: usize, data: &[u8], out: &mut [u8]) -> Result<()> {
    let mut rows = FaxRows(out.chunks_exact_mut(width.div_ceil(8)));
    let settings = DecodeSettings {
        columns: width as u32,
        rows: rows.0.len() as u32,
        end_of_block: false,
        end_of_line: matches!(kind, Fax::Group3(_)),
        rows_are_byte_aligned: kind == Fax::Runs,
        encoding: match kind {
            Fax::Runs => EncodingMode::Group3_1D,
            Fax::Group3(mode) => mode,
            Fax::Group4 => EncodingMode::Group4,
        },
        strict: true,
        cancel: None,
    };
    hayro_ccitt::decode(data, &mut rows, &settings).map_err(damaged)?;
    ensure!(rows.0.len() == 0, "{TRUNCATED}: its fax data ends early");
    Ok(())
}

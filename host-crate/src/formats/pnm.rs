//! PBM, PGM, PPM and PAM files. Samples keep their stored values, and the maxval goes with them.

use super::{
    array::{Elements, zeroed},
    budget::Budget,
    document::{AlphaKind, Series, Size},
    format::Format,
    promises::{TRUNCATED, check_size},
};
use anyhow::{Context, Result, bail, ensure};

/// The text that is still to be read.
struct Tokens<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    fn skip_spaces_and_comments(&mut self) {
        self.0 = self.0.trim_ascii_start();
        while self.0.starts_with(b"#") {
            let end = self.0.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(self.0.len());
            self.0 = self.0[end..].trim_ascii_start();
        }
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_spaces_and_comments();
        let end = self
            .0
            .iter()
            .position(|&byte| byte.is_ascii_whitespace() || byte == b'#')
            .unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(end);
        self.0 = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    fn number(&mut self) -> Option<u32> {
        str::from_utf8(self.word()?).ok()?.parse().ok()
    }

    /// A pixel of a plain bitmap, which needs no space after it.
    fn bit(&mut self) -> Option<u32> {
        self.skip_spaces_and_comments();
        let (&digit, rest) = self.0.split_first()?;
        self.0 = rest;
        char::from(digit).to_digit(2)
    }
}

pub struct PnmHeader {
    /// The digit after the `P`.
    kind: u8,
    pub size: Size,
    maxval: u32,
    has_alpha: bool,
    /// Where the samples start.
    len: usize,
}

impl PnmHeader {
    /// `None` if `bytes` do not begin with a whole header.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (kind, mut tokens) = (bytes.get(1)?.wrapping_sub(b'0'), Tokens(bytes.get(2..)?));
        let (mut width, mut height, mut depth, mut maxval, mut has_alpha) =
            (0, 0, if kind % 3 == 0 { 3 } else { 1 }, 1, None);
        if kind == 7 {
            loop {
                match tokens.word()? {
                    b"WIDTH" => width = tokens.number()?,
                    b"HEIGHT" => height = tokens.number()?,
                    b"DEPTH" => depth = tokens.number()?,
                    b"MAXVAL" => maxval = tokens.number()?,
                    b"TUPLTYPE" => has_alpha = Some(tokens.word()?.ends_with(b"_ALPHA")),
                    b"ENDHDR" => break,
                    _ => {}
                }
            }
        } else {
            (width, height) = (tokens.number()?, tokens.number()?);
            maxval = if kind % 3 == 1 { 1 } else { tokens.number()? };
        }
        // One white-space character ends the header.
        tokens.0.first().filter(|byte| byte.is_ascii_whitespace())?;
        let size = Size::single(width as usize, height as usize, depth as usize);
        Some(Self {
            kind,
            size,
            maxval,
            has_alpha: has_alpha.unwrap_or(true),
            len: bytes.len() - tokens.0.len() + 1,
        })
    }

    /// The bytes of the whole picture, unless its samples are text.
    pub fn binary_len(&self) -> Option<u64> {
        let Size { width, height, channels, .. } = self.size;
        let row = match self.kind {
            ..4 => return None,
            4 => width.div_ceil(8),
            _ => width.saturating_mul(channels).saturating_mul(if self.maxval > 255 { 2 } else { 1 }),
        };
        Some(row.saturating_mul(height).saturating_add(self.len) as u64)
    }
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Series> {
    let header =
        PnmHeader::parse(bytes).with_context(|| format!("{TRUNCATED}: its header cannot be read"))?;
    let PnmHeader { kind, size, maxval, .. } = header;
    budget.spend_on(size)?;
    ensure!(
        !size.is_empty() && (1..=65535).contains(&maxval),
        "{TRUNCATED}: its size or its maxval is out of range"
    );
    check_size(header.binary_len().unwrap_or(size.len() as u64), bytes.len() as u64)?;
    let data = &bytes[header.len..];
    let is_bitmap = kind == 1 || kind == 4;

    let mut elements =
        if maxval > 255 { Elements::U16(zeroed(size.len())?) } else { Elements::U8(zeroed(size.len())?) };
    match (kind, &mut elements) {
        (4, Elements::U8(pixels)) => {
            for (row, bits) in pixels.chunks_mut(size.width).zip(data.chunks(size.width.div_ceil(8))) {
                row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = bits[x / 8] >> (7 - x % 8) & 1);
            }
        }
        (5.., elements) => {
            let len = elements.bytes().len();
            elements.bytes_mut().copy_from_slice(&data[..len]);
            elements.swap_big_endian();
        }
        (_, Elements::U8(samples)) => read_plain(samples, data, is_bitmap)?,
        (_, Elements::U16(samples)) => read_plain(samples, data, false)?,
        _ => bail!("the samples are u8 or u16"),
    }
    let greatest = match &mut elements {
        Elements::U8(_) | Elements::U16(_) if maxval == 255 || maxval == 65535 => 0,
        Elements::U8(samples) => samples.iter().max().map_or(0, |&sample| sample.into()),
        Elements::U16(samples) => samples.iter().max().map_or(0, |&sample| sample.into()),
        _ => 0,
    };
    ensure!(greatest <= maxval, "{TRUNCATED}: a sample of {greatest} is past its maxval of {maxval}");
    if let (true, Elements::U8(pixels)) = (is_bitmap, &mut elements) {
        // In a bitmap, 1 is black.
        pixels.iter_mut().for_each(|pixel| *pixel = if *pixel == 0 { 255 } else { 0 });
    }
    let mut series = Series::images(size, elements);
    series.metadata.white = Some(maxval as u16).filter(|&white| !is_bitmap && white != 255 && white != 65535);
    if !header.has_alpha {
        series.alpha = AlphaKind::Not;
    }
    Ok(series)
}

fn read_plain<T: TryFrom<u32>>(samples: &mut [T], text: &[u8], is_bitmap: bool) -> Result<()> {
    let mut tokens = Tokens(text);
    for sample in samples {
        let number = if is_bitmap { tokens.bit() } else { tokens.number() };
        *sample = number
            .and_then(|number| number.try_into().ok())
            .with_context(|| format!("{TRUNCATED}: a sample is missing or too large"))?;
    }
    tokens.skip_spaces_and_comments();
    ensure!(tokens.0.is_empty(), "it holds more than one plain-text image's samples; split it first");
    Ok(())
}

/// The header for `series`, which is one image of `u8` or `u16`. Its samples follow, big-endian.
pub fn header_for(series: &Series, format: Format) -> Result<Vec<u8>> {
    let Size { width, height, channels, .. } = series.size()?;
    let maxval = series.metadata.white.unwrap_or(if series.array.elements.size() == 2 { 65535 } else { 255 });
    if format != Format::Pam && (channels == 1 || channels == 3) {
        return Ok(
            format!("P{}\n{width} {height}\n{maxval}\n", if channels == 1 { 5 } else { 6 }).into_bytes()
        );
    }
    let kind = match (channels, series.alpha) {
        (1, _) => "GRAYSCALE",
        (3, _) => "RGB",
        (2, AlphaKind::Straight) => "GRAYSCALE_ALPHA",
        (4, AlphaKind::Straight) => "RGB_ALPHA",
        _ => "BANDS",
    };
    Ok(format!(
        "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {maxval}\nTUPLTYPE {kind}\nENDHDR\n"
    )
    .into_bytes())
}

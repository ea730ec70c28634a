//! Pictures whose samples are indices into a list of colours.

use super::{
    array::{Elements, StoredElement, zeroed},
    document::{AlphaKind, Document, Series, Size},
    format::Format,
    metadata::Palette,
    tiff,
};
use anyhow::Result;

/// What an index beyond the palette shows.
const BLACK: [u16; 4] = [0, 0, 0, u16::MAX];

impl Palette {
    /// From 8-bit red, green and blue, and the alpha of as many entries as have one.
    pub fn of_bytes(colours: &[[u8; 3]], alphas: Option<&[u8]>) -> Self {
        let entry = |(index, &[red, green, blue]): (usize, &[u8; 3])| {
            let alpha = alphas.and_then(|alphas| alphas.get(index)).map_or(u8::MAX, |&alpha| alpha);
            [red, green, blue, alpha].map(|level| u16::from(level) * 257)
        };
        Self { colours: colours.iter().enumerate().map(entry).collect(), has_alpha: alphas.is_some() }
    }

    pub fn rgb_bytes(&self) -> Vec<[u8; 3]> {
        self.colours.iter().map(|colour| [0, 1, 2].map(|channel| (colour[channel] >> 8) as u8)).collect()
    }

    pub fn alpha_bytes(&self) -> Vec<u8> {
        self.colours.iter().map(|colour| (colour[3] >> 8) as u8).collect()
    }

    /// Whether any level needs 16 bits. Writers widen 8 bits by a factor of 256 or 257.
    fn is_deep(&self) -> bool {
        self.colours.as_flattened().iter().any(|level| level % 257 != 0 && level % 256 != 0)
    }

    fn suits(&self, format: Format) -> bool {
        let translucent: Vec<u8> = self.alpha_bytes().into_iter().filter(|&alpha| alpha < u8::MAX).collect();
        let is_small = self.colours.len() <= 256 && !self.is_deep();
        match format {
            Format::Tiff => translucent.is_empty(),
            Format::Png => is_small,
            Format::Gif => is_small && matches!(translucent[..], [] | [0]),
            Format::Bmp => is_small && translucent.is_empty(),
            _ => false,
        }
    }

    fn look_up<T: StoredElement, const CHANNELS: usize>(
        &self,
        indices: &[u16],
        level: fn(u16) -> T,
    ) -> Result<Elements> {
        let pixel =
            |colour: &[u16; 4]| std::array::from_fn::<T, CHANNELS, _>(|channel| level(colour[channel]));
        let (table, beyond) = (self.colours.iter().map(pixel).collect::<Vec<_>>(), pixel(&BLACK));
        let mut samples = zeroed::<T>(indices.len() * CHANNELS)?;
        for (pixel, &index) in samples.as_chunks_mut().0.iter_mut().zip(indices) {
            *pixel = *table.get(usize::from(index)).unwrap_or(&beyond);
        }
        Ok(T::wrap(samples))
    }
}

impl Document {
    /// Whether it is a georeferenced TIFF, whose indices are classes.
    pub fn is_geotiff(&self) -> bool {
        self.format == Format::Tiff && tiff::is_georeferenced(&self.series[0].metadata.tiff)
    }
}

impl Series {
    /// Replaces the indices with their colours, if it has a palette. A no-data index becomes a mask.
    pub fn apply_palette(&mut self) -> Result<()> {
        let Some(palette) = self.metadata.palette.take() else { return Ok(()) };
        self.mask_no_data()?;
        let (indices, byte) = (self.array.elements.to::<u16>()?, |level: u16| (level >> 8) as u8);
        let colours = match (palette.is_deep(), palette.has_alpha) {
            (false, false) => palette.look_up::<u8, 3>(&indices, byte),
            (false, true) => palette.look_up::<u8, 4>(&indices, byte),
            (true, false) => palette.look_up::<u16, 3>(&indices, u16::from),
            (true, true) => palette.look_up::<u16, 4>(&indices, u16::from),
        }?;
        self.replace(Size { channels: 3 + usize::from(palette.has_alpha), ..self.size()? }, colours);
        self.alpha = if palette.has_alpha { AlphaKind::Straight } else { AlphaKind::Not };
        Ok(())
    }

    /// Keeps the palette if the image `format` can hold it, with an entry for every index. Otherwise it is applied.
    pub(super) fn fit_palette(&mut self, format: Format) -> Result<()> {
        let is_masked = format != Format::Tiff && self.metadata.mask.is_some();
        match (&mut self.metadata.palette, &self.array.elements) {
            (Some(palette), Elements::U8(indices)) if palette.suits(format) && !is_masked => {
                let needed = indices.iter().max().map_or(0, |&index| usize::from(index) + 1);
                palette.colours.resize(palette.colours.len().max(needed), BLACK);
                Ok(())
            }
            (Some(palette), Elements::U16(_)) if format == Format::Tiff && palette.suits(format) => Ok(()),
            _ => self.apply_palette(),
        }
    }
}

//! Alpha, for formats that hold it in another way or not at all.

use super::{
    array::Array,
    document::{AlphaKind, Series, Size},
};
use crate::runtime::Device;
use anyhow::Result;
use std::str::FromStr;

/// The red, green and blue behind a picture whose format has no alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Background(pub [u8; 3]);

impl Background {
    pub const WHITE: Self = Self([u8::MAX; 3]);
}

impl FromStr for Background {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let digits = text.strip_prefix('#').or((text.len() == 6 && !text.contains(',')).then_some(&text));
        let levels: Option<Vec<u8>> = match (text.as_str(), digits) {
            ("white", _) => Some(vec![255]),
            ("black", _) => Some(vec![0]),
            ("gray" | "grey", _) => Some(vec![128]),
            ("red", _) => Some(vec![255, 0, 0]),
            ("green", _) => Some(vec![0, 128, 0]),
            ("blue", _) => Some(vec![0, 0, 255]),
            (_, Some(digits)) => {
                let digits: Option<Vec<u8>> =
                    digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect();
                digits.and_then(|digits| match digits.len() {
                    3 => Some(digits.iter().map(|digit| digit * 17).collect()),
                    6 => Some(digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect()),
                    _ => None,
                })
            }
            _ => text.split(',').map(|level| level.trim().parse::<u8>().ok()).collect(),
        };
        match levels.as_deref() {
            Some(&[grey]) => Ok(Self([grey; 3])),
            Some(&[red, green, blue]) => Ok(Self([red, green, blue])),
            _ => {
                Err("use white, black, gray, red, green, blue, #RRGGBB, or one or three levels from 0 to 255")
            }
        }
    }
}

impl Series {
    /// Divides premultiplied colours by their alpha.
    pub(super) fn unmultiply(&mut self) -> Result<()> {
        let (size, dtype, cpu) = (self.size()?, self.array.elements.dtype(), Device::cpu());
        let (mut result, last) =
            (Array::zeros(vec![size.pixels(), size.channels], dtype)?, size.channels - 1);
        let pixels = self.array.elements.view()?.reshape(&result.shape)?;
        let (colours, alpha) = (cpu.expr(pixels.slice(1, ..last)?), cpu.expr(pixels.slice(1, last..)?));
        let straight = alpha.clone().gt(0.0).choose(colours * self.metadata.opaque(dtype) / &alpha, 0.0);
        straight.eval_into(result.view_mut()?.slice(1, ..last)?)?;
        alpha.eval_into(result.view_mut()?.slice(1, last..)?)?;
        (self.array.elements, self.alpha) = (result.elements, AlphaKind::Straight);
        Ok(())
    }

    /// Makes the pixels that `mask` leaves out transparent. The series has alpha, or else one or three channels.
    pub(super) fn apply_mask(&mut self, mask: &[u8]) -> Result<()> {
        let (size, dtype, cpu) = (self.size()?, self.array.elements.dtype(), Device::cpu());
        let last = size.channels - usize::from(self.alpha != AlphaKind::Not);
        let mut result = Array::zeros(vec![size.pixels(), last + 1], dtype)?;
        let pixels = self.array.elements.view()?.reshape([size.pixels(), size.channels])?;
        let is_valid = cpu.expr((mask, [size.pixels(), 1]));
        let alpha = if last < size.channels {
            cpu.expr(pixels.slice(1, last..)?)
        } else {
            self.metadata.opaque(dtype).into()
        };
        is_valid
            .clone()
            .choose(cpu.expr(pixels.slice(1, ..last)?), 0.0)
            .eval_into(result.view_mut()?.slice(1, ..last)?)?;
        is_valid.choose(alpha, 0.0).eval_into(result.view_mut()?.slice(1, last..)?)?;
        self.replace(Size { channels: last + 1, ..size }, result.elements);
        self.alpha = AlphaKind::Straight;
        Ok(())
    }

    /// Composites the picture, which has straight alpha, over `background`. A grey picture stays grey if the background
    /// is grey or it `must_stay_grey`.
    pub(super) fn flatten(&mut self, Background(rgb): Background, must_stay_grey: bool) -> Result<()> {
        let (size, dtype, cpu) = (self.size()?, self.array.elements.dtype(), Device::cpu());
        let (last, opaque) = (size.channels - 1, self.metadata.opaque(dtype));
        let [red, green, blue] = rgb.map(|level| (f64::from(level) / 255.0 * opaque) as f32);
        let behind = if last == 1 && (must_stay_grey || rgb == [rgb[0]; 3]) {
            vec![0.299 * red + 0.587 * green + 0.114 * blue]
        } else {
            vec![red, green, blue]
        };
        let mut result = Array::zeros(vec![size.pixels(), behind.len()], dtype)?;
        let pixels = self.array.elements.view()?.reshape([size.pixels(), size.channels])?;
        let (colours, alpha) = (cpu.expr(pixels.slice(1, ..last)?), cpu.expr(pixels.slice(1, last..)?));
        ((colours - cpu.expr(&behind)) * (alpha / opaque) + cpu.expr(&behind))
            .eval_into(result.view_mut()?)?;
        self.replace(Size { channels: behind.len(), ..size }, result.elements);
        self.alpha = AlphaKind::Not;
        Ok(())
    }
}

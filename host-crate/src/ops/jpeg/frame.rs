//! A picture's size and components, as its file states them.

use super::spec::layout::McuLayout;
use crate::error::{Error, Result, error};

pub fn damaged(why: &str) -> Error {
    error!(InvalidData, "the file is truncated or damaged: {why}")
}

pub fn ends_early() -> Error {
    damaged("the JPEG data ends before its last row")
}

pub fn unsupported(what: &str) -> Error {
    error!(Unsupported, "it uses {what}, which ironwarp cannot read; save it in another way")
}

/// The colour space of the stored components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourModel {
    /// Grey or RGB, which need no conversion.
    Plain,
    YCbCr,
    /// With 255 for no ink, as Adobe stores it.
    Cmyk,
    /// CMYK whose first three inks are stored as YCbCr.
    Ycck,
}

#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub id: u8,
    /// The sampling factors: its blocks in an MCU.
    pub sampling: [usize; 2],
    /// The number of its quantisation table.
    pub quantisers: usize,
}

/// The frame header. Each pair is `[horizontal, vertical]`.
#[derive(Clone, Debug)]
pub struct Frame {
    pub size: [usize; 2],
    pub is_progressive: bool,
    /// One to four.
    pub components: Vec<Component>,
}

impl Frame {
    /// From an SOF marker and its segment's contents.
    pub fn parse(marker: u8, contents: &[u8]) -> Result<Self> {
        let wrong = || damaged("its frame header is wrong");
        let (&[bits, height_high, height_low, width_high, width_low, count], rest) =
            contents.split_first_chunk().ok_or_else(wrong)?;
        let size = [[width_high, width_low], [height_high, height_low]]
            .map(|side| usize::from(u16::from_be_bytes(side)));
        let lacking = match marker {
            0xc3 | 0xc7 | 0xcb | 0xcf => Some("lossless JPEG"),
            0xc9 | 0xca | 0xcd | 0xce => Some("JPEG's arithmetic coding"),
            0xc5 | 0xc6 => Some("hierarchical JPEG"),
            0xf7 => Some("JPEG-LS"),
            _ if bits == 12 => Some("12-bit JPEG"),
            _ if size[1] == 0 => Some("a JPEG height that comes after the pixels"),
            _ => None,
        };
        lacking.map_or(Ok(()), |what| Err(unsupported(what)))?;

        let component = |&[id, both, table]: &[u8; 3]| Component {
            id,
            sampling: [both / 16, both % 16].map(usize::from),
            quantisers: table.into(),
        };
        let mut components: Vec<Component> = rest.as_chunks().0.iter().map(component).collect();
        let is_sound = |each: &Component| {
            each.sampling.iter().all(|blocks| (1..=4).contains(blocks)) && each.quantisers < 4
        };
        if bits != 8
            || size[0] == 0
            || !(1..=4).contains(&count)
            || rest.len() != 3 * usize::from(count)
            || !components.iter().all(is_sound)
        {
            return Err(wrong());
        }
        // A single component is not interleaved, whatever its sampling factors say.
        if let [only] = &mut components[..] {
            only.sampling = [1, 1];
        }
        let frame = Self { size, is_progressive: marker == 0xc2, components };
        let divides = |each: &Component| {
            (0..2).all(|axis| frame.mcu_blocks()[axis].is_multiple_of(each.sampling[axis]))
        };
        if frame.components.iter().all(divides) {
            Ok(frame)
        } else {
            Err(unsupported("JPEG's fractional subsampling"))
        }
    }

    /// The size of an MCU, in blocks of the finest component.
    fn mcu_blocks(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.components.iter().map(|each| each.sampling[axis]).max().unwrap_or(1))
    }

    pub fn mcus(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.size[axis].div_ceil(8 * self.mcu_blocks()[axis]))
    }

    /// The pixels that one sample of a component stands for.
    pub fn factors(&self, component: usize) -> [usize; 2] {
        [0, 1].map(|axis| self.mcu_blocks()[axis] / self.components[component].sampling[axis])
    }

    /// A component's samples that belong to the picture.
    pub fn samples(&self, component: usize) -> [usize; 2] {
        [0, 1].map(|axis| self.size[axis].div_ceil(self.factors(component)[axis]))
    }

    /// A component's blocks, with the dummy blocks that pad the last MCUs.
    pub fn blocks(&self, component: usize) -> [usize; 2] {
        [0, 1].map(|axis| self.mcus()[axis] * self.components[component].sampling[axis])
    }

    /// The colour model, by libjpeg's rules, in a file that may have JFIF's header or Adobe's `transform`.
    pub fn colours(&self, is_jfif: bool, transform: Option<u8>) -> ColourModel {
        let is_named_rgb = self.components.iter().map(|each| each.id).eq(*b"RGB");
        match self.components.len() {
            3 if is_jfif || transform.map_or(!is_named_rgb, |transform| transform != 0) => ColourModel::YCbCr,
            4 if transform.is_some_and(|transform| transform != 0) => ColourModel::Ycck,
            4 => ColourModel::Cmyk,
            _ => ColourModel::Plain,
        }
    }

    /// The frame as the kernels see it, if it is grey, or its last two components are sampled alike, at full or half resolution.
    pub fn layout(&self) -> Option<McuLayout> {
        let is_fine =
            |component: usize, most: usize| self.factors(component).iter().all(|&factor| factor <= most);
        let [luma, chroma] = match self.components[..] {
            [_] => [[1, 1], [0, 0]],
            [luma, blue, red] if blue.sampling == red.sampling && is_fine(0, 1) && is_fine(1, 2) => {
                [luma.sampling, blue.sampling]
            }
            _ => return None,
        };
        let [size, luma, chroma] = [self.size, luma, chroma].map(|pair| pair.map(|value| value as u32));
        Some(McuLayout::new(size, luma, chroma))
    }
}

//! Which filters the small kernels serve, and their weights.

use super::bytes::as_bytes;
use crate::{
    ops::filter::{
        fit::Fitted,
        spec::{
            args::{BLUR_OFFSET, FILL_OFFSET},
            kernels::{BLUR, Pass, SMALL},
        },
        weights::Span,
    },
    runtime::Kernel,
    spec::number::DType,
};

pub struct Small {
    pub kernel: &'static Kernel<Pass>,
    /// Whether it is the cheaper kernel for 3x3 blurs of `u8`.
    pub is_blur: bool,
    pub weights: Vec<u8>,
}

/// `None` unless a small kernel exists for this filter, and keeps the bound.
pub fn choose(fitted: &Fitted) -> Option<Small> {
    let (window, sample, channels) = (&fitted.window, fitted.shape.sample, fitted.shape.channels);
    let size = window.x.taps;
    let suits =
        [window.x, window.y] == [Span::centred(size); 2] && !fitted.weighted && fitted.fill_is_a_sample();
    let general = SMALL.find((sample, channels, size)).filter(|_| suits)?;
    let weights = window.weights.dense();
    let mut bytes: Vec<u8> = match fitted.chain_type(&weights) {
        DType::F32 => as_bytes(weights.into_iter(), DType::F32),
        _ if sample == DType::F64 => as_bytes(weights.into_iter(), DType::F64),
        _ => return None,
    };
    let blur_taps = fitted.blur_taps().filter(|_| size == 3);
    if let Some([x, y]) = &blur_taps {
        bytes.resize(BLUR_OFFSET, 0);
        bytes.extend(x.iter().chain(y).flat_map(|&tap| (tap as f32).to_le_bytes()));
    }
    let fill = fitted.fill().unwrap_or(0.0);
    let fill: Vec<u8> = match sample {
        DType::U8 => vec![fill as u8],
        DType::U16 => (fill as u16).to_le_bytes().into(),
        DType::F32 => (fill as f32).to_le_bytes().into(),
        _ => fill.to_le_bytes().into(),
    };
    bytes.resize(FILL_OFFSET / 2, 0);
    bytes.extend(fill.iter().cycle().take(FILL_OFFSET));
    let is_blur = blur_taps.is_some();
    Some(Small { kernel: if is_blur { BLUR.get(channels) } else { general }, is_blur, weights: bytes })
}

//! A JPEG file that stays compressed until it is on the device that filters it.

use crate::formats::Size;
use anyhow::Result;
use ironwarp::{
    DType, Jpeg, Pipeline,
    pipeline::{Cost, Value},
};
use std::sync::{Arc, OnceLock};

pub struct CompressedFrame {
    file: Vec<u8>,
    size: Size,
    /// A sign of damage, which only decoding can find.
    warning: OnceLock<Option<String>>,
}

impl CompressedFrame {
    pub fn new(file: Vec<u8>, size: Size) -> Arc<Self> {
        Arc::new(Self { file, size, warning: OnceLock::new() })
    }

    /// Adds its decoding to `pipeline`, as `[1, height, width, channels]`. The operation `decode_jpeg` would lose the warning.
    pub fn decode(self: &Arc<Self>, pipeline: &mut Pipeline) -> Result<Value> {
        let (frame, Size { width, height, channels, .. }) = (self.clone(), self.size);
        let results = pipeline.custom(
            &[],
            &[(&[1, height, width, channels], DType::U8)],
            move |device, _, outputs| {
                let jpeg = Jpeg::new(&frame.file)?;
                device.decode_jpeg_into(&jpeg, (&mut outputs[0], jpeg.shape()))?;
                frame.warning.get_or_init(|| jpeg.warning());
                Ok(())
            },
        )?;
        Ok(results[0])
    }

    pub fn cost(&self) -> Cost {
        Cost::of_decoding(self.size.len(), self.file.len())
    }

    /// After it has been decoded.
    pub fn warning(&self) -> Option<String> {
        self.warning.get().cloned().flatten()
    }
}

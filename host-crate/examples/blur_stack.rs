//! Blurs each frame of a TIFF or `.npy` stack that may be larger than memory, and keeps its metadata:
//! `cargo run --example blur_stack -- in.tif out.tif`.

use ironwarp::{
    Device, Filter, Missing, Tensor,
    formats::{FileReader, FileWriter, WriteOptions},
};
use std::{env, error::Error};

/// The samples that are in memory at a time.
const CHUNK_BYTES: usize = 32 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &env::args().collect::<Vec<String>>()[..] else {
        return Err("usage: blur_stack INPUT OUTPUT".into());
    };
    let (device, blur) = (Device::auto()?, Filter::gaussian(2.0)?);
    let reader = FileReader::open(input)?;
    let options = WriteOptions::new().with_metadata(reader.metadata());
    let mut writer = FileWriter::with_options(output, reader.shape(), reader.dtype(), &options)?;
    let missing = reader.metadata().has_missing().then_some(Missing::NAN);
    for frames in reader.chunks(CHUNK_BYTES) {
        let chunk: Tensor = reader.read_frames(&device, frames)?;
        for frame in 0..chunk.shape()[0] {
            writer.write(&chunk.select(0, frame)?.filter_valid(&blur, missing)?)?;
        }
    }
    reader.warnings().into_iter().chain(writer.finish()?).for_each(|warning| eprintln!("warning: {warning}"));
    Ok(())
}

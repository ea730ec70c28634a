//! `.npz`: a ZIP archive of `.npy` files.

use super::array::NpyLayout;
use crate::formats::{
    array::Array,
    budget::Budget,
    format::NPY_MAGIC,
    io::excerpt,
    promises::{TRUNCATED, damaged, unsupported},
};
use anyhow::{Result, bail, ensure};
use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};
use std::io::{self, Read};

/// The archive's one array.
pub fn read_archive(bytes: &[u8], budget: &mut Budget) -> Result<Array> {
    let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
    let (mut entries, mut arrays) = (archive.entries(), Vec::new());
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
        if name.starts_with("xl/") {
            return Err(unsupported("Excel's .xlsx format"));
        }
        arrays.extend(
            name.strip_suffix(".npy")
                .map(|name| (name.to_owned(), entry.wayfinder(), entry.compression_method())),
        );
    }
    let (place, method) = match &arrays[..] {
        [] => bail!("it is a ZIP archive with no .npy file in it; unpack it first"),
        [(_, place, method)] => (*place, *method),
        several => {
            let names: Vec<&str> = several.iter().map(|(name, ..)| name.as_str()).collect();
            bail!(
                "it holds {} arrays ({}); save the one that you want by itself",
                names.len(),
                excerpt(&names.join(", "))
            )
        }
    };
    let entry = archive.get_entry(place).map_err(damaged)?;
    let (contents, best_ratio): (Box<dyn Read>, u64) = match method {
        CompressionMethod::STORE => (Box::new(entry.data()), 1),
        CompressionMethod::DEFLATE => (Box::new(DeflateDecoder::new(entry.data())), 1032),
        other => return Err(unsupported(format_args!("the ZIP compression {other:?}"))),
    };
    let (mut contents, mut start) = (entry.verifying_reader(contents), Vec::new());
    contents.by_ref().take(64 << 10).read_to_end(&mut start).map_err(damaged)?;
    ensure!(start.starts_with(NPY_MAGIC), "{TRUNCATED}: its array is no .npy file");
    let array = NpyLayout::parse(&start)?.read(
        &start,
        &mut contents,
        Some(entry.data().len() as u64 * best_ratio),
        budget,
    )?;
    // The checksum is compared at the end.
    io::copy(&mut contents, &mut io::sink()).map_err(damaged)?;
    Ok(array)
}

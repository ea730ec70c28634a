//! Decoding and encoding JPEG, beside nvJPEG and libjpeg-turbo.

use crate::{
    cells::{against_goal, micros_if},
    files::program,
    peers::Peers,
    table::Table,
    wall_time,
};
use anyhow::{Context, Result, ensure};
use image::RgbImage;
use ironwarp::{Device, JpegOptions, Tensor};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const BATCH: usize = 32;

/// Writes two 3840x2160 files of quality 90 and 4:2:0 to `folder`, and returns their names and paths.
pub fn samples(folder: &Path) -> Result<[(&'static str, PathBuf); 2]> {
    let images =
        env::var_os("IRONWARP_TEST_IMAGES").context("IRONWARP_TEST_IMAGES must name the public images")?;
    let tile = image::open(Path::new(&images).join("photos/astronaut.png"))?.into_rgb8();
    let photograph = RgbImage::from_fn(3840, 2160, |x, y| tile[(x % tile.width(), y % tile.height())]);
    let made = Command::new(program()?)
        .args(["blur", "--device=cpu", "--sigma=0.7", "-o", "rings.ppm"])
        .current_dir(folder)
        .output()?;
    ensure!(made.status.success(), "cannot make the test picture");
    let rings = image::open(folder.join("rings.ppm"))?.into_rgb8();

    let save = |name: &'static str, file: &str, picture: &RgbImage| {
        fs::write(folder.join(file), Device::cpu().encode_jpeg(picture, JpegOptions::new(90)?)?)?;
        anyhow::Ok((name, folder.join(file)))
    };
    Ok([save("photograph", "photograph.jpg", &photograph)?, save("test picture", "rings.jpg", &rings)?])
}

pub fn table(gpu: &Device, has_peers: bool) -> Result<Table> {
    let (scratch, options) = (tempfile::tempdir()?, JpegOptions::new(90)?);
    let one_core = Device::cpu().with_threads(1)?;
    let mut table = Table::on_gpu(
        gpu,
        "Microseconds of wall time for each 3840x2160 file, between bytes in ordinary memory and pixels on the device",
        "Case | ironwarp | Goal | nvJPEG | ironwarp on one core | libjpeg-turbo",
    );
    for (name, path) in samples(scratch.path())? {
        let file = fs::read(&path)?;
        let decode = |device: &Device, count: usize, runs: usize| {
            let files = vec![file.clone(); count];
            let all =
                || device.decode_jpeg_batch(&files).into_iter().try_for_each(|picture| picture.map(drop));
            wall_time(runs, || Ok(all()?)).map(|time| time / count as f64)
        };
        let encode =
            |picture: Tensor, runs: usize| wall_time(runs, || Ok(picture.encode_jpeg(options).map(drop)?));
        let rows = [
            ("decode", decode(gpu, 1, 51)?, 1000.0, Some(decode(&one_core, 1, 7)?)),
            ("decode in a batch of 32", decode(gpu, BATCH, 9)?, 450.0, None),
            (
                "encode",
                encode(gpu.decode_jpeg(&file)?, 51)?,
                600.0,
                Some(encode(one_core.decode_jpeg(&file)?, 7)?),
            ),
        ];
        let peers =
            if has_peers { Peers::measure(&["jpeg", &path.to_string_lossy()])? } else { Peers::default() };
        for (case, time, goal, on_cpu) in rows {
            let [nvjpeg, turbo] =
                ["nvJPEG", "libjpeg-turbo"].map(|peer| micros_if(peers.find(&format!("{case} {peer}"))));
            let title = format!("The {name}, {:.1} MB: {case}", file.len() as f64 / 1e6);
            table.row(&[&title, &against_goal(time, goal), &nvjpeg, &micros_if(on_cpu), &turbo]);
        }
    }
    Ok(table)
}

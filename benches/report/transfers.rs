//! Wall times: calls on host memory, and start-up.

use crate::{
    blur::gaussian,
    noise,
    table::{Table, micros, verdict},
    wall_time,
};
use anyhow::{Result, ensure};
use ironwarp::{Device, Image, ImageMut, Layout, Slice, SliceMut};
use std::{env, path::Path, process::Command, time::Instant};

/// The argument that makes this program time its own first blur.
pub const FIRST_BLUR: &str = "--first-blur";

const RGBA: Layout = Layout::new(3840, 2160, 4);

pub fn first_blur() -> Result<()> {
    let (gpu, filter) = (crate::gpu()?, gaussian(13)?);
    let (src, mut dst) = (gpu.zeros::<u8>(RGBA.samples())?, gpu.zeros::<u8>(RGBA.samples())?);
    gpu.synchronize()?;
    let start = Instant::now();
    gpu.filter(Image::new(&src, RGBA)?, ImageMut::new(&mut dst, RGBA)?, &filter).and(gpu.synchronize())?;
    println!("{}", start.elapsed().as_secs_f64() * 1e6);
    Ok(())
}

fn first_blur_with(cache: &Path) -> Result<f64> {
    let output = Command::new(env::current_exe()?)
        .arg(FIRST_BLUR)
        .env("CUDA_CACHE_PATH", cache)
        .env_remove("CUDA_CACHE_DISABLE")
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).trim().parse()?)
}

pub fn table(gpu: &Device) -> Result<Table> {
    let mut table = Table::on_gpu(
        gpu,
        &format!("Microseconds of wall time, with {} CPU threads", gpu.threads()),
        "Case | ironwarp | Goal",
    );
    let mut row = |case: &str, time: f64, goal: Option<f64>| {
        table.row(&[
            &case,
            &verdict(micros(time), goal.is_none_or(|goal| time <= goal)),
            &goal.map_or(String::new(), |goal| goal.to_string()),
        ]);
    };
    let (filter, len) = (gaussian(13)?, RGBA.samples());
    let blur = |src: Slice<u8>, dst: SliceMut<u8>, layout: Layout| {
        Ok(gpu.filter(Image::new(src, layout)?, ImageMut::new(dst, layout)?, &filter)?)
    };
    let (src, mut dst, mut buffer) = (noise::<u8>(len)?, vec![0; len], gpu.zeros::<u8>(len)?);
    let (mut pinned_src, mut pinned_dst) = (gpu.pinned(len)?, gpu.pinned(len)?);
    gpu.copy(&src, &mut pinned_src)?;
    let there_and_back = || {
        Ok(gpu
            .copy(&pinned_src, &mut buffer)
            .and(gpu.copy(&buffer, &mut pinned_dst))
            .and(gpu.synchronize())?)
    };
    row("4K RGBA8 up and then down, pinned, no blur", wall_time(31, there_and_back)?, None);
    let (other, spare) = (gpu.stream()?, gpu.zeros::<u8>(len)?);
    let both_ways = || {
        Ok(gpu
            .copy(&pinned_src, &mut buffer)
            .and(other.copy(&spare, &mut pinned_dst))
            .and(gpu.synchronize())
            .and(other.synchronize())?)
    };
    row("4K RGBA8 up and down at once, pinned, no blur", wall_time(31, both_ways)?, None);
    row(
        "4K RGBA8 blur of 13 taps, pinned in and out",
        wall_time(31, || blur((&pinned_src).into(), (&mut pinned_dst).into(), RGBA))?,
        Some(950.0),
    );
    row(
        "The same, from and to a `Vec`",
        wall_time(31, || blur((&src).into(), (&mut dst).into(), RGBA))?,
        Some(2500.0),
    );
    row(
        "The same for grey u8",
        wall_time(31, || blur((&src).into(), (&mut dst).into(), Layout::new(3840, 2160, 1)))?,
        None,
    );

    let cache = tempfile::tempdir()?;
    row(
        "First blur after the context is made, empty JIT cache",
        first_blur_with(cache.path())?,
        Some(250_000.0),
    );
    row("The same, cached", first_blur_with(cache.path())?, Some(10_000.0));
    Ok(table)
}

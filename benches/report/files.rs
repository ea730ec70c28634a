//! The command's wall time and peak memory on JPEG files, beside libvips and ImageMagick.

use crate::{
    median,
    table::{Table, verdict},
};
use anyhow::{Context, Result, ensure};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Instant,
};

/// Megabytes in a decoded 3840x2160 RGB image.
const DECODED: f64 = 3840.0 * 2160.0 * 3.0 / 1e6;

/// The command: beside this program, as in a bundle, or else where cargo built it.
pub fn program() -> Result<PathBuf> {
    let bundled = env::current_exe()?.with_file_name("ironwarp");
    Ok(if bundled.is_file() { bundled } else { env!("CARGO_BIN_EXE_ironwarp").into() })
}

/// The seconds that a shell `script` takes in `folder`, and the megabytes of its largest process, by GNU time.
fn run(folder: &Path, script: &str) -> Result<(f64, f64)> {
    let start = Instant::now();
    let output = Command::new("time")
        .args(["--format=%M", "sh", "-c", script])
        .env("IRONWARP", program()?)
        .current_dir(folder)
        .output()
        .context("cannot start GNU time")?;
    let (seconds, log) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{script}` failed: {log}");
    Ok((seconds, log.lines().last().unwrap_or_default().parse::<f64>()? * 1024.0 / 1e6))
}

pub fn table() -> Result<Table> {
    let (scratch, cores) = (tempfile::tempdir()?, thread::available_parallelism()?);
    let folder = scratch.path();
    run(folder, r#""$IRONWARP" blur --device cpu --sigma 0.7 -o in.jpg"#)?;
    for count in [200, 2000] {
        fs::create_dir(folder.join(count.to_string()))?;
        (0..count).try_for_each(|i| {
            fs::hard_link(folder.join("in.jpg"), folder.join(format!("{count}/{i}.jpg")))
        })?;
    }
    let typical = |script: &str| -> Result<(f64, f64)> {
        let (times, peaks) = (0..7).map(|_| run(folder, script)).collect::<Result<(Vec<f64>, Vec<f64>)>>()?;
        Ok((median(times), median(peaks)))
    };
    let ours = |input: &str, output: &str| {
        format!(r#""$IRONWARP" blur --device cpu --sigma 4 --quality 90 {input} -o {output}"#)
    };
    let one = typical(&ours("in.jpg", "out.jpg"))?;
    let vips = typical("vips gaussblur in.jpg 'out.jpg[Q=90]' 4")?;
    let magick = typical("convert in.jpg -blur 0x4 -quality 90 out.jpg")?;
    let (many, most) = (run(folder, &ours("200", "out"))?, run(folder, &ours("2000", "out"))?);
    let each = run(
        folder,
        &format!("ls 200 | VIPS_CONCURRENCY=1 xargs -P {cores} -I F vips gaussblur 200/F 'out/F[Q=90]' 4"),
    )?;

    let bytes = fs::metadata(folder.join("in.jpg"))?.len() as f64 / 1e6;
    let caption =
        format!("3840x2160 JPEG files of {bytes:.1} MB, sigma 4, quality 90, on {cores} cores and no GPU.");
    let mut table = Table::new(caption, "Case | ironwarp | Goal | libvips | ImageMagick");
    let mut row = |case: &str, digits: usize, [ours, goal]: [f64; 2], peers: &[f64]| {
        let [vips, magick] =
            [0, 1].map(|i| peers.get(i).map_or(String::new(), |peer| format!("{peer:.digits$}")));
        table.row(&[
            &case,
            &verdict(format!("{ours:.digits$}"), ours <= goal),
            &format!("{goal:.digits$}"),
            &vips,
            &magick,
        ]);
    };
    row("One file, seconds", 2, [one.0, vips.0], &[vips.0, magick.0]);
    row("200 files, seconds (one `vips` a core)", 1, [many.0, 0.7 * each.0], &[each.0]);
    row("One file, peak MB", 0, [one.1, 2.5 * DECODED + 50.0], &[vips.1, magick.1]);
    row("2,000 files, peak MB (goal: within 5% of 200 files)", 0, [most.1, 1.05 * many.1], &[]);
    Ok(table)
}

//! The command's wall time on each device, and with `--device auto`.

use crate::{
    files::program,
    median,
    table::{Table, verdict},
};
use anyhow::{Result, ensure};
use ironwarp::Device;
use std::{fs, path::Path, process::Command, time::Instant};

/// Each case's name, arguments and rounds.
const CASES: [(&str, &str, usize); 6] = [
    ("`reduce`, 1,000 numbers", "reduce numbers.txt", 51),
    ("`blur --sigma 4`, one JPEG of 3840x2160", "blur in.jpg -o out.jpg --sigma 4", 15),
    (
        "`convolve`, a disc of 31x31, one JPEG of 3840x2160",
        "convolve in.jpg -o out.jpg --normalize --kernel 31.txt",
        5,
    ),
    (
        "`convolve`, a disc of 101x101, one JPEG of 3840x2160",
        "convolve in.jpg -o out.jpg --normalize --kernel 101.txt",
        3,
    ),
    ("`blur --sigma 4`, 10,000 JPEGs of 500x375", "blur small -o out --sigma 4", 3),
    ("`resize --fit 224,224`, the same files", "resize small -o out --fit 224,224", 1),
];
const SMALL_FILES: usize = 10_000;

/// The wall time of the command, run in `folder`.
pub fn seconds(folder: &Path, args: &str, device: &str) -> Result<f64> {
    let mut command = Command::new(program()?);
    command.args(args.split(' ')).args(["--device", device]).current_dir(folder);
    let start = Instant::now();
    let output = command.output()?;
    ensure!(output.status.success(), "`{args}` failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(start.elapsed().as_secs_f64())
}

fn make_inputs(folder: &Path) -> Result<()> {
    seconds(folder, "blur --sigma 0.7 -o in.jpg", "cpu")?;
    seconds(folder, "resize in.jpg --size 500,375 -o small/", "cpu")?;
    let small = |name: &str| folder.join("small").join(name).with_extension("jpg");
    (1..SMALL_FILES).try_for_each(|i| fs::hard_link(small("in"), small(&i.to_string())))?;
    fs::write(folder.join("numbers.txt"), "1.5\n".repeat(1000))?;
    for radius in [15_i32, 50] {
        let weight = |x: i32, y: i32| if x * x + y * y <= radius * radius { "1 " } else { "0 " };
        let row = |y: i32| (-radius..=radius).map(|x| weight(x, y)).collect::<String>() + "\n";
        fs::write(
            folder.join(format!("{}.txt", 2 * radius + 1)),
            (-radius..=radius).map(row).collect::<String>(),
        )?;
    }
    Ok(())
}

/// A GPU that another process holds starts faster, so this one only reads its name, and lets go of it.
pub fn table(gpu: Device) -> Result<Table> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    make_inputs(folder)?;
    let caption = format!("Seconds of wall time, with {} CPU threads and a warm JIT cache", gpu.threads());
    let mut table =
        Table::on_gpu(&gpu, &caption, "Case | `cpu` | `gpu` | `auto` (goal: within 10% of the faster)");
    drop(gpu);
    for (case, args, rounds) in CASES {
        let run = |device: &str| {
            // Replacing a folder of results would wait for the disk.
            if folder.join("out").exists() {
                fs::remove_dir_all(folder.join("out"))?;
            }
            seconds(folder, args, device)
        };
        // It fills the JIT cache, for which one file of a folder is enough.
        seconds(folder, &args.replace("small -o out", "small/in.jpg -o out.jpg"), "gpu")?;
        let time =
            |device: &str, rounds: usize| (0..rounds).map(|_| run(device)).collect::<Result<Vec<f64>>>();
        // In turn, so that both see the same machine.
        let pairs = (0..rounds).map(|_| Ok((run("cpu")?, run("auto")?)));
        let (on_cpu, auto): (Vec<f64>, Vec<f64>) = pairs.collect::<Result<_>>()?;
        let [on_cpu, on_gpu, auto] = [on_cpu, time("gpu", rounds.min(5))?, auto].map(median);
        let text = |seconds: f64| format!("{seconds:.*}", if seconds < 0.01 { 4 } else { 2 });
        table.row(&[
            &case,
            &text(on_cpu),
            &text(on_gpu),
            &verdict(text(auto), auto <= 1.1 * on_cpu.min(on_gpu)),
        ]);
    }
    Ok(table)
}

//! The command's wall time on a folder of JPEG files, beside libvips.

use crate::{
    auto::seconds,
    jpeg, median,
    peers::Peers,
    table::{Table, verdict},
};
use anyhow::Result;
use ironwarp::Device;
use std::fs;

const FILES: usize = 400;
/// Each case's arguments, and its goal in seconds.
const CASES: [(&str, Option<f64>); 2] =
    [("blur --sigma 4", Some(1.2)), ("resize --fit 512,512 --then sharpen", None)];

/// A GPU that another process holds starts faster, so this one only reads its name, and lets go of it.
pub fn table(gpu: Device, has_peers: bool) -> Result<Table> {
    let scratch = tempfile::tempdir()?;
    let (folder, threads) = (scratch.path(), gpu.threads().to_string());
    let caption = format!(
        "Seconds of wall time for {FILES} files of 3840x2160, with {threads} CPU threads and a warm JIT cache"
    );
    let mut table = Table::on_gpu(&gpu, &caption, "Case | `auto` | Goal | Replacing | `cpu` | libvips");
    drop(gpu);
    for (name, path) in jpeg::samples(folder)? {
        let inputs = folder.join("in");
        fs::create_dir(&inputs)?;
        (0..FILES).try_for_each(|i| fs::hard_link(&path, inputs.join(format!("{i}.jpg"))))?;
        for (args, goal) in CASES {
            seconds(folder, &format!("{args} in/0.jpg -o out/"), "gpu")?;
            let run = |device: &str| seconds(folder, &format!("{args} in -o out"), device);
            let time = |device: &str| {
                fs::remove_dir_all(folder.join("out"))?;
                run(device)
            };
            let auto = median((0..3).map(|_| time("auto")).collect::<Result<_>>()?);
            let replacing = median((0..3).map(|_| run("auto")).collect::<Result<_>>()?);
            let peers = || {
                let command = args.split(' ').next().unwrap_or_default();
                let vips =
                    Peers::measure(&["vips", command, &folder.to_string_lossy(), &threads])?.time("vips")?;
                anyhow::Ok([time("cpu")?, vips / 1e6].map(|seconds| format!("{seconds:.2}")))
            };
            let [on_cpu, vips] = if has_peers { peers()? } else { Default::default() };
            table.row(&[
                &format!("`{args}`, the {name}"),
                &verdict(format!("{auto:.2}"), goal.is_none_or(|goal| auto <= goal)),
                &goal.map_or(String::new(), |goal| goal.to_string()),
                &format!("{replacing:.2}"),
                &on_cpu,
                &vips,
            ]);
        }
        fs::remove_dir_all(inputs)?;
    }
    Ok(table)
}

//! Expressions and reductions along axes on the CPU, beside numexpr and NumPy with equal threads.

use crate::{
    peers::Peers,
    table::{Table, verdict},
    tensors::{PHOTO, REDUCTIONS, Reduction, channel_statistics, magnitude, random},
    wall_time,
};
use anyhow::Result;
use ironwarp::{DType, Device, Tensor};

const RUNS: usize = 7;

pub fn table() -> Result<Table> {
    let cpu = Device::cpu();
    let peers = Peers::measure(&["numpy", &cpu.threads().to_string()])?;
    let caption = format!(
        "Milliseconds with {:?}: beside numexpr on {} threads, and beside NumPy on one. The goal is a share of at most 1.",
        cpu.instruction_set(),
        cpu.threads()
    );
    let mut table = Table::new(caption, "Case | ironwarp | Peer | Share");
    let mut row = |name: &str, call: &mut dyn FnMut() -> ironwarp::Result<()>| -> Result<()> {
        let (ours, theirs) = (wall_time(RUNS, || Ok(call()?))?, peers.time(name)?);
        let share = verdict(format!("{:.2}", ours / theirs), ours <= theirs);
        table.row(&[&name, &format!("{:.1}", ours / 1e3), &format!("{:.1}", theirs / 1e3), &share]);
        Ok(())
    };

    let [a, b] = [random(&cpu, &[1 << 26], DType::F32)?, random(&cpu, &[1 << 26], DType::F32)?];
    let (photo, [mean, std]) = (random(&cpu, &PHOTO, DType::U8)?, channel_statistics(&cpu)?);
    let (mut out, mut pixels) =
        (Tensor::zeros(&cpu, a.shape(), DType::F32)?, Tensor::zeros(&cpu, PHOTO, DType::F32)?);
    row("`sqrt(a*a + b*b) * 0.5 + 1` of 2^26", &mut || magnitude(&a, &b).eval_into(&mut out))?;
    row("`exp(a) * log(b)` of 2^26", &mut || (a.expr().exp() * b.expr().log()).eval_into(&mut out))?;
    row("`sum((a - b)^2)` of 2^26", &mut || (&a - &b).pow(2.0).sum(..).map(drop))?;
    row("4K RGB8 normalised to f32", &mut || ((&photo / 255.0 - &mean) / &std).eval_into(&mut pixels))?;

    let single = Device::cpu().with_threads(1)?;
    let max: (&str, Reduction) = ("max", |x, axis| x.max(axis));
    for [rows, columns] in [[8192, 8192], [1 << 20, 64]] {
        let x = a.to_device(&single)?.reshape([rows, columns])?;
        for (axis, (name, reduce)) in
            (0..2).flat_map(|axis| REDUCTIONS.into_iter().chain([max]).map(move |case| (axis, case)))
        {
            row(&format!("{name} of {rows}x{columns} along {axis}"), &mut || reduce(&x, axis).map(drop))?;
        }
    }
    let (photo, stack) = (photo.to_device(&single)?, random(&single, &[256, 512, 512], DType::U16)?);
    row("sum of 4K RGB8 by channel", &mut || photo.sum([0, 1]).map(drop))?;
    row("mean of 4K RGB8 over its channels", &mut || photo.mean(2).map(drop))?;
    row("max of 256x512x512 u16 along 0", &mut || stack.max(0).map(drop))?;
    row("mean of 256x512x512 u16 along 0", &mut || stack.mean(0).map(drop))?;
    Ok(table)
}

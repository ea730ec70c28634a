//! Array operations on data that is on the device, beside torch and CUB.

use crate::{
    cupti::kernel_time,
    noise,
    peers::Peers,
    table::{Table, micros, verdict},
};
use anyhow::Result;
use ironwarp::{Buffer, Device, Element, f16};
use std::any::type_name;

/// As many arrays as the peers rotate over.
const SETS: usize = 8;

/// `count` arrays of `len` random elements.
fn arrays<T: Element>(gpu: &Device, count: usize, len: usize) -> Result<Vec<Buffer<T>>> {
    let piece = gpu.upload(&noise::<T>(len.min(1 << 22))?)?;
    let mut first = gpu.zeros(len)?;
    (0..len)
        .step_by(piece.len())
        .try_for_each(|start| gpu.copy(&piece, first.slice_mut(start..start + piece.len())?))?;
    (0..count).map(|_| Ok(gpu.upload(&first)?)).collect()
}

fn time(gpu: &Device, mut call: impl FnMut(usize) -> ironwarp::Result<()>) -> Result<f64> {
    kernel_time(|| Ok(gpu.synchronize()?), |turn| Ok(call(turn % SETS)?))
}

pub fn table(gpu: &Device) -> Result<Table> {
    gpu.trim();
    let peers = Peers::measure(&["gpu"])?;
    let header = "Operation | Elements | ironwarp | Best peer | Goal";
    let mut table = Table::on_gpu(gpu, "Microseconds. At the memory's limit, within 1% is level", header);
    let (mut real, mut index, mut sum_time) = (gpu.zeros::<f64>(1)?, gpu.zeros::<u64>(1)?, 0.0);
    for power in [20, 24, 28] {
        let (a, b, mut out) = (
            arrays::<f32>(gpu, SETS, 1 << power)?,
            arrays(gpu, SETS, 1 << power)?,
            arrays(gpu, SETS, 1 << power)?,
        );
        sum_time = time(gpu, |i| gpu.sum_into(&a[i], &mut real))?;
        let mut rows =
            vec![("add", time(gpu, |i| gpu.add(&a[i], &b[i], &mut out[i]))?, None), ("sum", sum_time, None)];
        if power == 28 {
            rows.push(("argmax", time(gpu, |i| gpu.argmax_into(&a[i], &mut index))?, Some(345.0)));
            rows.push(("var", time(gpu, |i| gpu.var_into(&a[i], &mut real))?, Some(345.0)));
        }
        for (op, ours, goal) in rows {
            let mut best = (peers.time(&format!("{op} torch {power}"))?, "torch");
            if let Some(cub) = peers.time(&format!("{op} CUB {power}")).ok().filter(|cub| *cub < best.0) {
                best = (cub, "CUB");
            }
            let ours = verdict(micros(ours), ours <= 1.01 * goal.unwrap_or(best.0));
            table.row(&[
                &op,
                &format!("2^{power} f32"),
                &ours,
                &format!("{} ({})", micros(best.0), best.1),
                &goal.map_or("the peer's".to_owned(), micros),
            ]);
        }
    }
    let x = arrays::<f32>(gpu, 2, 1 << 28)?;
    let shifted = time(gpu, |i| gpu.sum_into(x[i % 2].slice(1..)?, &mut real))?;
    let shifted = verdict(micros(shifted), shifted <= 1.01 * sum_time);
    table.row(&[&"sum, from element 1", &"2^28 f32", &shifted, &"", &"as from element 0"]);
    drop(x);
    // The rest read a gibibyte too, and should reach 90% of the f32 sum's speed.
    let goal = sum_time / 0.9;
    macro_rules! rows {
        ($($ty:ty),*) => { $(reductions::<$ty>(gpu, &mut table, goal)?;)* };
    }
    rows!(u8, u16, i16, i32, u32, i64, f16, f32, f64);
    let (bytes, mut counts) = (arrays::<u8>(gpu, 2, 1 << 30)?, gpu.zeros::<u64>(256)?);
    let ours = time(gpu, |i| gpu.histogram_into(&bytes[i % 2], &mut counts))?;
    table.row(&[&"histogram", &"1 GiB of u8", &verdict(micros(ours), ours <= goal), &"", &micros(goal)]);
    Ok(table)
}

fn reductions<T: Element>(gpu: &Device, table: &mut Table, goal: f64) -> Result<()> {
    let len = (1 << 30) / size_of::<T>();
    let (mut x, mut total, mut real, mut index) =
        (arrays::<T>(gpu, 2, len)?, gpu.zeros::<T::Sum>(1)?, gpu.zeros::<f64>(1)?, gpu.zeros::<u64>(1)?);
    let [x, y] = &mut x[..] else { unreachable!("there are two arrays") };
    // The two inputs of a dot product, and the inputs and output of an addition, make a gibibyte together.
    let (half, third) = (len / 2, len / 3 / 1024 * 1024);
    let times = [
        time(gpu, |_| gpu.sum_into(&*x, &mut total))?,
        time(gpu, |_| gpu.var_into(&*x, &mut real))?,
        time(gpu, |_| gpu.argmax_into(&*x, &mut index))?,
        time(gpu, |_| gpu.dot_into(x.slice(..half)?, x.slice(half..)?, &mut total))?,
        time(gpu, |_| gpu.add(x.slice(..third)?, x.slice(third..2 * third)?, y.slice_mut(..third)?))?,
    ];
    let cells = times.map(|time| verdict(micros(time), time <= goal)).join(", ");
    table.row(&[
        &"sum, var, argmax, dot, add",
        &format!("1 GiB of {}", type_name::<T>().rsplit(':').next().unwrap_or_default()),
        &cells,
        &"",
        &micros(goal),
    ]);
    Ok(())
}

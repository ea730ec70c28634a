//! Looks for cliffs: the tensor operations on awkward shapes and other types, against the bytes that they must move.

use crate::{
    table::Table,
    tensors::{Inputs, REDUCTIONS},
};
use anyhow::Result;
use ironwarp::{DType, Device, Tensor};

/// Each has about 2^26 elements. With it goes the axis to work along.
const CASES: [(&[usize], usize); 21] = [
    (&[8192, 8192], 0),
    (&[8192, 8192], 1),
    (&[8191, 8193], 0),
    (&[8191, 8193], 1),
    (&[22_369_621, 3], 0),
    (&[22_369_621, 3], 1),
    (&[3, 22_369_620], 0),
    (&[3, 22_369_620], 1),
    (&[8_388_608, 8], 1),
    (&[3_947_580, 17], 0),
    (&[3_947_580, 17], 1),
    (&[3_355_443, 20], 1),
    (&[671_088, 100], 0),
    (&[671_088, 100], 1),
    (&[65_536, 1024], 1),
    (&[16, 4_194_304], 0),
    (&[256, 262_144], 0),
    (&[256, 262_144], 1),
    (&[256, 512, 512], 1),
    (&[65_536, 341, 3], 1),
    (&[2_684_354, 5, 5], 1),
];

pub fn table(gpu: &Device) -> Result<Table> {
    let copy = Inputs::new(gpu, &[1 << 26], DType::F32)?.time(|x, _| gpu.tensor(x))?;
    let bytes_a_microsecond = f64::from(8 << 26) / copy;
    let caption = "Time as a multiple of a copy's that moves as many bytes, for `f32` and then `u8`";
    let header = "Shape | Axis | sum | var | argmax | cumsum | Less its first slice | Axis moved";
    let mut table = Table::on_gpu(gpu, caption, header);
    for (shape, axis) in CASES {
        let [wide, narrow] = [DType::F32, DType::U8].map(|dtype| -> Result<Vec<f64>> {
            let inputs = Inputs::new(gpu, shape, dtype)?;
            let len: usize = shape.iter().product();
            let (all, results) = (len * dtype.size(), len / shape[axis]);
            let relative = |written: usize, time: f64| time * bytes_a_microsecond / (all + written) as f64;
            let mut row: Vec<f64> = Vec::new();
            for (_, reduce) in REDUCTIONS {
                row.push(relative(8 * results, inputs.time(|x, _| reduce(x, axis))?));
            }
            row.push(relative(
                len * if dtype.is_float() { 4 } else { 8 },
                inputs.time(|x, _| x.cumsum(axis))?,
            ));
            row.push(relative(all, inputs.time(|x, _| (x - x.slice(axis, ..1)?).eval_as(dtype))?));
            row.push(relative(all, inputs.time(|x, _| moved(x, axis))?));
            Ok(row)
        });
        let cells: Vec<String> =
            wide?.iter().zip(narrow?).map(|(wide, narrow)| format!("{wide:.2}, {narrow:.1}")).collect();
        let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
        table.row(&[&lengths.join("x"), &axis, &cells.join(" | ")]);
    }
    Ok(table)
}

/// A copy with `axis` last or, if it is last, first.
fn moved(x: &Tensor, axis: usize) -> ironwarp::Result<Tensor> {
    let mut order: Vec<usize> = (0..x.shape().len()).filter(|&other| other != axis).collect();
    order.insert(if axis == order.len() { 0 } else { order.len() }, axis);
    x.permute(order)?.contiguous()
}

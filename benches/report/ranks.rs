//! Medians, dilations and bilateral blurs on a GPU, beside NPP, CuPy and torch.

use crate::{
    cells::{against_goal, micros_if},
    npp::{Function, MEDIAN_BYTES, Npp},
    peers::Peers,
    table::Table,
    tensors::Inputs,
};
use anyhow::Result;
use ironwarp::{Bilateral, DType, Device, Footprint, RankFilter};

pub const TYPES: [DType; 3] = [DType::U8, DType::U16, DType::F32];
/// A filter, its size, and its goal on an H100 for a grey image of each of the [`TYPES`].
pub const CASES: [(&str, usize, [f64; 3]); 8] = [
    ("median", 3, [12.0, 16.0, 28.0]),
    ("median", 5, [40.0, 45.0, 80.0]),
    ("median", 7, [100.0, 120.0, 220.0]),
    ("median", 15, [700.0, 1000.0, 2000.0]),
    ("median", 31, [3000.0, 5000.0, 10000.0]),
    ("dilate", 3, [10.0, 16.0, 26.0]),
    ("dilate", 15, [16.0, 22.0, 34.0]),
    ("dilate", 51, [25.0, 35.0, 50.0]),
];
/// A radius, and its goal for RGB8.
pub const BILATERAL: [(usize, f64); 2] = [(2, 70.0), (4, 200.0)];

pub fn filter(name: &str, size: usize) -> Result<RankFilter> {
    Ok(if name == "median" { RankFilter::median } else { RankFilter::dilation }(Footprint::full([size; 2])?))
}

pub fn bilateral(radius: usize) -> Result<Bilateral> {
    Ok(Bilateral::new(radius, 2.0, 30.0)?)
}

pub fn table(gpu: &Device, has_peers: bool) -> Result<Table> {
    let peers = if has_peers { Peers::measure(&["ranks"])? } else { Peers::default() };
    let npp = has_peers.then(|| Npp::open(gpu)).transpose()?;
    let (mut buffer, mut ones) = (gpu.zeros::<u8>(MEDIAN_BYTES)?, gpu.upload(&[1_u8; 51 * 51])?);
    let (median, dilate) =
        (Function::Median(gpu.device_ptr(&mut buffer)?), Function::Dilate(gpu.device_ptr(&mut ones)?));
    let npp = |function: Function, size: usize, channels: usize, dtype: DType| {
        // SAFETY: the buffer and the mask are as large as any case needs.
        let time =
            |npp: &Npp| unsafe { npp.time(gpu, function, size, [3840, 2160, channels, dtype.size()], 1) };
        npp.as_ref().map_or(Ok(None), time).map(micros_if)
    };

    let mut table = Table::on_gpu(
        gpu,
        "Microseconds of GPU time for 3840x2160",
        "Case | ironwarp | Goal | NPP | CuPy | torch",
    );
    let formats = [("grey", 1, 0), ("grey", 1, 1), ("grey", 1, 2), ("RGB", 3, 0)];
    for (kind, channels, index) in formats {
        let dtype = TYPES[index];
        let inputs = Inputs::new(gpu, &[2160, 3840, channels], dtype)?;
        for (name, size, goals) in CASES {
            let filter = filter(name, size)?;
            let ours = against_goal(
                inputs.time(|image, _| image.rank_filter(&filter))?,
                goals[index] * channels as f64,
            );
            let function = if name == "median" { median } else { dilate };
            let peer = |peer: &str| {
                micros_if(peers.find(&format!("{peer} {name} {size} {dtype}")).filter(|_| channels == 1))
            };
            let case = format!("{name} {size}x{size}, {kind} {dtype}");
            table.row(&[&case, &ours, &npp(function, size, channels, dtype)?, &peer("cupy"), &peer("torch")]);
        }
    }
    let photos = Inputs::new(gpu, &[2160, 3840, 3], DType::U8)?;
    for (radius, goal) in BILATERAL {
        let blur = bilateral(radius)?;
        let ours = against_goal(photos.time(|photo, _| photo.bilateral(&blur))?, goal);
        let theirs = npp(Function::Bilateral(2.0, 30.0), 2 * radius + 1, 3, DType::U8)?;
        table.row(&[&format!("bilateral of radius {radius}, RGB u8"), &ours, &theirs, &"", &""]);
    }
    Ok(table)
}

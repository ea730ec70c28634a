//! A sweep of windows, widths and types for the rank filters and the bilateral blur on a GPU.

use crate::{
    ranks::bilateral,
    table::{Table, micros},
    tensors::Inputs,
};
use anyhow::Result;
use ironwarp::{DType, Device, Footprint, RankFilter, Tensor};

const SIZES: [usize; 10] = [3, 5, 7, 9, 11, 15, 17, 31, 51, 101];

/// Applies a window of some size.
type Apply = fn(&Tensor, usize) -> ironwarp::Result<Tensor>;

pub fn table(gpu: &Device) -> Result<Table> {
    let median: Apply = |x, size| x.median_filter([size; 2]);
    let dilate: Apply = |x, size| x.dilate([size; 2]);
    let disk: Apply = |x, size| x.rank_filter(&RankFilter::dilation(Footprint::disk([size; 2])?));
    let open: Apply = |x, size| x.rank_filter(&RankFilter::opening(Footprint::full([size; 2])?));
    let smooth: Apply = |x, size| x.bilateral(&bilateral(size / 2).expect("the radius is within the limit"));
    let (grey, odd, photo, volume) = ([2160, 3840, 1], [2160, 3839, 1], [2160, 3840, 3], [128, 256, 256]);
    let rows: [(&str, Apply, [usize; 3], DType, usize); 18] = [
        ("median, grey u8", median, grey, DType::U8, 101),
        ("median, grey u8, 3839 wide", median, odd, DType::U8, 101),
        ("median, grey u16", median, grey, DType::U16, 101),
        ("median, grey f32", median, grey, DType::F32, 101),
        ("median, grey f64", median, grey, DType::F64, 31),
        ("median of a cube, 128x256x256 u16", |x, size| x.median_filter([size; 3]), volume, DType::U16, 15),
        ("dilate, grey u8", dilate, grey, DType::U8, 101),
        ("dilate, grey u8, 3839 wide", dilate, odd, DType::U8, 101),
        ("dilate, RGB u8", dilate, photo, DType::U8, 101),
        ("dilate, grey u16", dilate, grey, DType::U16, 101),
        ("dilate, grey f32", dilate, grey, DType::F32, 101),
        ("dilate, grey f32, 3839 wide", dilate, odd, DType::F32, 101),
        ("dilate, grey f64", dilate, grey, DType::F64, 101),
        ("dilate by a disk, grey u8", disk, grey, DType::U8, 101),
        ("dilate by a cube, 128x256x256 u16", |x, size| x.dilate([size; 3]), volume, DType::U16, 15),
        ("open, grey u8", open, grey, DType::U8, 101),
        ("bilateral, RGB u8", smooth, photo, DType::U8, 51),
        ("bilateral, grey f32", smooth, grey, DType::F32, 51),
    ];
    let header = SIZES.iter().fold("Case".to_owned(), |header, size| format!("{header} | {size}"));
    let mut table =
        Table::on_gpu(gpu, "Microseconds of GPU time by the window's width. Images are 3840x2160", &header);
    for (name, apply, shape, dtype, most) in rows {
        let inputs = Inputs::new(gpu, &shape, dtype)?;
        let time = |&size: &usize| {
            if size > most { Ok(String::new()) } else { inputs.time(|x, _| apply(x, size)).map(micros) }
        };
        table.row(&[&name, &SIZES.iter().map(time).collect::<Result<Vec<String>>>()?.join(" | ")]);
    }
    Ok(table)
}

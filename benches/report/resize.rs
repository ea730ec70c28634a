//! Resizes on a GPU: the goals beside NPP and torch, and a sweep of scales and formats.

use crate::{
    cells::{against_goal, micros_if},
    npp::{Function, Npp},
    peers::Peers,
    table::{Table, micros},
    tensors::Inputs,
};
use anyhow::Result;
use ironwarp::{Alpha, Crop, DType, Device, PassOrder, Resize, Resizer, Tensor, View};

const UHD: [usize; 2] = [2160, 3840];
const HD: [usize; 2] = [1080, 1920];

/// Some RGB images, and the goal for them on an H100.
pub struct Case {
    pub images: usize,
    pub dtype: DType,
    pub from: [usize; 2],
    pub to: [usize; 2],
    pub method: Resize,
    goal: f64,
}

pub const CASES: [Case; 6] = [
    Case { images: 1, dtype: DType::U8, from: UHD, to: HD, method: Resize::Lanczos, goal: 25.0 },
    Case { images: 1, dtype: DType::U8, from: UHD, to: HD, method: Resize::Bicubic, goal: 22.0 },
    Case { images: 1, dtype: DType::U8, from: UHD, to: [224; 2], method: Resize::Bicubic, goal: 25.0 },
    Case { images: 1, dtype: DType::U8, from: HD, to: UHD, method: Resize::Lanczos, goal: 30.0 },
    Case { images: 32, dtype: DType::U8, from: HD, to: [224; 2], method: Resize::Bilinear, goal: 120.0 },
    Case { images: 1, dtype: DType::F32, from: UHD, to: HD, method: Resize::Bicubic, goal: 55.0 },
];

impl Case {
    pub fn shape(&self) -> [usize; 4] {
        [self.images, self.from[0], self.from[1], 3]
    }

    /// The sizes and the method.
    fn parts(&self) -> [String; 3] {
        let [from, to] = [self.from, self.to].map(|[height, width]| format!("{width}x{height}"));
        [from, to, format!("{:?}", self.method).to_lowercase()]
    }

    pub fn name(&self) -> String {
        let [from, to, method] = self.parts();
        let count = if self.images > 1 { format!("{} of ", self.images) } else { String::new() };
        format!("{count}RGB {} {from} to {to}, {method}", self.dtype)
    }
}

pub fn table(gpu: &Device, has_peers: bool) -> Result<Table> {
    let peers = if has_peers { Peers::measure(&["resize"])? } else { Peers::default() };
    let npp = has_peers.then(|| Npp::open(gpu)).transpose()?;
    let what = "Microseconds of GPU time. NPP does not antialias, and torch has no Lanczos filter";
    let mut table = Table::on_gpu(gpu, what, "Case | ironwarp | Goal | NPP | torch");
    for case in &CASES {
        let ours = Inputs::new(gpu, &case.shape(), case.dtype)?
            .time(|image, _| image.resize(case.to, case.method))?;
        let method = match case.method {
            Resize::Bilinear => 2,
            Resize::Bicubic => 4,
            _ => 16,
        };
        let function = Function::Resize([case.to[1] as i32, case.to[0] as i32], method);
        let format = [case.from[1], case.from[0], 3, case.dtype.size()];
        // SAFETY: the function has no addresses.
        let npp = npp
            .as_ref()
            .map_or(Ok(None), |npp| unsafe { npp.time(gpu, function, 1, format, case.images) })?;
        let torch = peers.find(&format!("{} {} {}", case.images, case.dtype, case.parts().join(" ")));
        table.row(&[&case.name(), &against_goal(ours, case.goal), &micros_if(npp), &micros_if(torch)]);
    }
    let crops = Inputs::new(gpu, &[256, 375, 500, 3], DType::U8)?.time(|images, _| random_crops(images))?;
    table.row(&[
        &"256 random crops of RGB u8 500x375 to 224x224, bilinear, with their weights' upload",
        &micros(crops),
        &"",
        &"",
        &"",
    ]);
    Ok(table)
}

/// As a training loader takes them.
fn random_crops(images: &Tensor) -> ironwarp::Result<Tensor> {
    let source = |index: usize| {
        let [width, height] = [500, 375].map(|len| fastrand::u32(len / 3..=len));
        let [x, y] = [500 - width, 375 - height].map(|room| fastrand::u32(..=room).into());
        Ok((images.view().select(0, index)?, Some(Crop { x, y, width: width.into(), height: height.into() })))
    };
    let sources: Vec<(View, Option<Crop>)> =
        (0..images.shape()[0]).map(source).collect::<ironwarp::Result<_>>()?;
    images.device().resize_batch(&sources, &Resizer::new([224; 2], Resize::Bilinear)?)
}

pub fn scales(gpu: &Device) -> Result<Table> {
    const SCALES: [f64; 9] = [0.01, 0.03, 0.1, 0.25, 0.4, 0.6, 0.9, 1.3, 2.0];
    let header = SCALES.iter().fold("Source".to_owned(), |header, scale| format!("{header} | {scale}"));
    let mut table =
        Table::on_gpu(gpu, "Microseconds of GPU time for a Lanczos resize of 2160 rows, by scale", &header);
    let plain: fn(Resizer) -> Resizer = |resizer| resizer;
    let sources = [
        ("RGB u8", 3840, 3, DType::U8, plain),
        ("RGB u8, 3839 wide", 3839, 3, DType::U8, plain),
        ("RGB u8, down first", 3840, 3, DType::U8, |resizer| resizer.with_pass_order(PassOrder::DownFirst)),
        ("Grey u8", 3840, 1, DType::U8, plain),
        ("RGBA u8", 3840, 4, DType::U8, plain),
        ("RGBA u8, weighted alpha", 3840, 4, DType::U8, |resizer| resizer.with_alpha(Alpha::Weighted)),
        ("Grey u16", 3840, 1, DType::U16, plain),
        ("RGB f32", 3840, 3, DType::F32, plain),
        ("Grey f64", 3840, 1, DType::F64, plain),
    ];
    for (name, width, channels, dtype, set) in sources {
        let inputs = Inputs::new(gpu, &[2160, width, channels], dtype)?;
        let time = |scale: &f64| {
            let resizer = set(Resizer::new(
                [2160, width].map(|len| (len as f64 * scale).round() as usize),
                Resize::Lanczos,
            )?);
            inputs.time(|image, _| image.resize_with(&resizer)).map(micros)
        };
        table.row(&[&name, &SCALES.iter().map(time).collect::<Result<Vec<String>>>()?.join(" | ")]);
    }
    Ok(table)
}

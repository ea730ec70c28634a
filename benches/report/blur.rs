//! Filters on data that is on the device, beside NPP and a copy.

use crate::{
    chart,
    cupti::kernel_time,
    linear::general_weights,
    noise,
    npp::{Function, Npp},
    table::{Table, micros, verdict},
};
use anyhow::Result;
use ironwarp::{Alpha, Border, Buffer, Device, Filter, Gaussian, Image, ImageMut, Layout, Sample};
use std::{any::type_name, path::Path};

/// Pairs of images, together many times the size of the GPU's cache.
struct Rotation<'a, T> {
    gpu: &'a Device,
    layout: Layout,
    pairs: Vec<(Buffer<T>, Buffer<T>)>,
}

impl<'a, T: Sample> Rotation<'a, T> {
    fn sized(gpu: &'a Device, width: usize, height: usize, channels: usize) -> Result<Self> {
        let layout = Layout::new(width, height, channels);
        let image = gpu.upload(&noise::<T>(layout.samples())?)?;
        let count = ((256 << 20) / (layout.samples() * size_of::<T>())).clamp(2, 64);
        let pairs =
            (0..count).map(|_| Ok((gpu.upload(&image)?, gpu.zeros(image.len())?))).collect::<Result<_>>()?;
        Ok(Self { gpu, layout, pairs })
    }

    fn new(gpu: &'a Device, channels: usize) -> Result<Self> {
        Self::sized(gpu, 3840, 2160, channels)
    }

    fn name(&self) -> String {
        format!(
            "{} {}",
            ["grey", "grey and alpha", "RGB", "RGBA"][self.layout.channels() - 1],
            type_name::<T>()
        )
    }

    fn time(&mut self, call: impl Fn(&mut Buffer<T>, &mut Buffer<T>) -> Result<()>) -> Result<f64> {
        let count = self.pairs.len();
        let one = |turn: usize| {
            let (src, dst) = &mut self.pairs[turn % count];
            call(src, dst)
        };
        kernel_time(|| Ok(self.gpu.synchronize()?), one)
    }

    fn copy(&mut self) -> Result<f64> {
        let gpu = self.gpu;
        self.time(|src, dst| Ok(gpu.copy(&*src, dst)?))
    }

    fn ours(&mut self, filter: &Filter) -> Result<f64> {
        let (gpu, layout) = (self.gpu, self.layout);
        self.time(|src, dst| {
            Ok(gpu.filter(Image::new(&*src, layout)?, ImageMut::new(dst, layout)?, filter)?)
        })
    }

    /// The best of those `functions` that NPP has.
    fn theirs(&mut self, npp: &Npp, functions: &[Function], size: usize) -> Result<Option<f64>> {
        let (gpu, format) =
            (self.gpu, [self.layout.width(), self.layout.height(), self.layout.channels(), size_of::<T>()]);
        let mut best: Option<f64> = None;
        for &function in functions {
            // SAFETY: both buffers hold images of this format, and callers give enough weights.
            let run = |src: &mut Buffer<T>, dst: &mut Buffer<T>| unsafe {
                npp.run(function, size, format, gpu.device_ptr(src)?, gpu.device_ptr(dst)?)
            };
            let (src, dst) = &mut self.pairs[0];
            if run(src, dst)? {
                let time = self.time(|src, dst| run(src, dst).map(drop))?;
                best = Some(best.map_or(time, |best| best.min(time)));
            }
        }
        Ok(best)
    }

    fn their_gaussian(&mut self, npp: &Npp, taps: usize) -> Result<Option<f64>> {
        let mut weights = self.gpu.upload(&vec![1.0 / taps as f32; taps])?;
        self.theirs(npp, &[Function::FixedGauss, Function::Gauss(self.gpu.device_ptr(&mut weights)?)], taps)
    }
}

/// The Gaussian whose three sigmas fill `taps` taps.
pub fn gaussian(taps: usize) -> Result<Filter> {
    Ok(Gaussian::new(((taps / 2) as f64 / 3.0).max(0.8)).with_radii(taps / 2, taps / 2).build::<u8>()?)
}

fn cell(time: Option<f64>) -> String {
    time.map_or("none".to_owned(), micros)
}

/// For each format, the taps and the goal.
const RGBA: &[(usize, f64)] = &[(3, 27.0), (5, 27.0), (13, 28.0), (25, 32.0), (49, 40.0), (193, 190.0)];
const RGB: &[(usize, f64)] = &[(3, 22.0), (13, 25.0), (49, 36.0)];
const GREY: &[(usize, f64)] = &[(3, 10.0), (13, 12.0), (49, 17.0)];
const FLOAT: &[(usize, f64)] = &[(3, 25.0), (13, 29.0), (49, 55.0)];

pub fn headline(gpu: &Device) -> Result<Table> {
    fn rows<T: Sample>(
        table: &mut Table,
        npp: &Npp,
        mut images: Rotation<T>,
        goals: &[(usize, f64)],
    ) -> Result<()> {
        let copy = images.copy()?;
        for &(taps, goal) in goals {
            let (ours, theirs) = (images.ours(&gaussian(taps)?)?, images.their_gaussian(npp, taps)?);
            let lead = theirs.map_or(String::new(), |theirs| format!("{:.1}", theirs / ours));
            table.row(&[
                &images.name(),
                &taps,
                &micros(copy),
                &verdict(micros(ours), ours <= goal),
                &goal,
                &cell(theirs),
                &lead,
            ]);
        }
        Ok(())
    }
    let header = "Image | Taps | Copy | ironwarp | Goal | NPP | NPP / ironwarp";
    let (mut table, npp) = (
        Table::on_gpu(gpu, "Gaussian blur of 3840x2160, replicate border, microseconds", header),
        Npp::open(gpu)?,
    );
    for (channels, goals) in [(4, RGBA), (3, RGB), (1, GREY)] {
        rows(&mut table, &npp, Rotation::<u8>::new(gpu, channels)?, goals)?;
    }
    rows(&mut table, &npp, Rotation::<f32>::new(gpu, 1)?, FLOAT)?;
    Ok(table)
}

pub fn variants(gpu: &Device) -> Result<Table> {
    fn rows<T: Sample>(
        table: &mut Table,
        gpu: &Device,
        channels: usize,
        goals: &[(usize, f64)],
    ) -> Result<()> {
        let [mut plain, mut odd, mut large] = [
            Rotation::<T>::new(gpu, channels)?,
            Rotation::sized(gpu, 3839, 2160, channels)?,
            Rotation::sized(gpu, 12000, 6912, channels)?,
        ];
        for &(taps, goal) in goals {
            let (filter, judged) = (gaussian(taps)?, |time: f64| verdict(micros(time), time <= 1.3 * goal));
            let mut cells: Vec<String> = vec![plain.name(), taps.to_string(), micros(1.3 * goal)];
            for border in [Border::Symmetric, Border::Reflect101, Border::Wrap, Border::Constant(0.0)] {
                cells.push(judged(plain.ours(&filter.clone().with_border(border))?));
            }
            cells.push(judged(odd.ours(&filter)?));
            cells.push(if channels == 4 {
                judged(plain.ours(&filter.clone().with_alpha(Alpha::Weighted))?)
            } else {
                String::new()
            });
            let growth = large.ours(&filter)? / plain.ours(&filter)?;
            table.row(&[&cells.join(" | "), &verdict(format!("{growth:.1}"), growth <= 10.5)]);
        }
        Ok(())
    }
    let header = "Image | Taps | Goal | symmetric | reflect101 | wrap | constant | 3839 wide | Weighted alpha | Ten times the pixels";
    let mut table = Table::on_gpu(
        gpu,
        "Microseconds, but for the last column: how many times as long 12000x6912 takes (goal 10.5)",
        header,
    );
    [(4, RGBA), (3, RGB), (1, GREY)]
        .into_iter()
        .try_for_each(|(channels, goals)| rows::<u8>(&mut table, gpu, channels, goals))?;
    rows::<f32>(&mut table, gpu, 1, FLOAT)?;
    Ok(table)
}

pub fn radii(gpu: &Device, docs: Option<&Path>) -> Result<Table> {
    fn sweep<T: Sample>(mut images: Rotation<T>) -> Result<chart::Line> {
        Ok((
            images.name(),
            (1..=100)
                .map(|radius| Ok((radius, images.ours(&gaussian(2 * radius + 1)?)?)))
                .collect::<Result<_>>()?,
        ))
    }
    let mut lines: Vec<chart::Line> = [4, 3, 2, 1]
        .into_iter()
        .map(|channels| sweep(Rotation::<u8>::new(gpu, channels)?))
        .collect::<Result<_>>()?;
    lines.extend([sweep(Rotation::<u16>::new(gpu, 1)?)?, sweep(Rotation::<f32>::new(gpu, 1)?)?]);
    let shown = [1, 8, 16, 24, 32, 40, 48, 64, 80, 100];
    let header = format!("Image | {} | Greatest step", shown.map(|radius| radius.to_string()).join(" | "));
    let mut table = Table::on_gpu(
        gpu,
        "Microseconds by radius, and the greatest rise from one radius to the next",
        &header,
    );
    for (name, points) in &lines {
        let (step, at) = points
            .windows(2)
            .map(|pair| (pair[1].1 / pair[0].1, pair[1].0))
            .fold((0.0, 0), |a, b| if b.0 > a.0 { b } else { a });
        table.row(&[
            name,
            &shown.map(|radius| micros(points[radius - 1].1)).join(" | "),
            &format!("{:.0}% at {at}", 100.0 * (step - 1.0)),
        ]);
    }
    if let Some(docs) = docs {
        let (npp, mut rgba) = (Npp::open(gpu)?, Rotation::<u8>::new(gpu, 4)?);
        let mut theirs: Vec<(usize, f64)> = Vec::new();
        for radius in [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 100] {
            theirs.extend(rgba.their_gaussian(&npp, 2 * radius + 1)?.map(|time| (radius, time)));
        }
        let copy = rgba.copy()?;
        lines.extend([
            ("NPP, RGBA u8".to_owned(), theirs),
            ("copy, RGBA u8".to_owned(), vec![(1, copy), (100, copy)]),
        ]);
        chart::write(&docs.join("performance/radius.svg"), &lines)?;
    }
    Ok(table)
}

pub fn others(gpu: &Device) -> Result<Table> {
    const SIZES: [usize; 5] = [3, 5, 7, 9, 15];
    fn rows<T: Sample>(table: &mut Table, npp: &Npp, mut images: Rotation<T>) -> Result<()> {
        for kind in ["Gaussian", "box", "general"] {
            let mut cells: Vec<String> = Vec::new();
            for size in SIZES {
                let weights = general_weights(size);
                let singles: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
                let bytes: &[u8] = if size_of::<T>() == 8 {
                    bytemuck::cast_slice(&weights)
                } else {
                    bytemuck::cast_slice(&singles)
                };
                let mut on_device = images.gpu.upload(bytes)?;
                let general = Function::General(images.gpu.device_ptr(&mut on_device)?);
                let (filter, theirs) = match kind {
                    "Gaussian" => (gaussian(size)?, images.their_gaussian(npp, size)?),
                    "box" => (Filter::box_blur(size, size)?, images.theirs(npp, &[Function::Box], size)?),
                    _ => (Filter::correlation(size, size, &weights)?, images.theirs(npp, &[general], size)?),
                };
                let ours = images.ours(&filter)?;
                cells.push(verdict(
                    format!("{} / {}", micros(ours), cell(theirs)),
                    theirs.is_none_or(|theirs| ours < theirs),
                ));
            }
            table.row(&[&images.name(), &kind, &cells.join(" | ")]);
        }
        Ok(())
    }
    let header = format!("Image | Kernel | {}", SIZES.map(|size| format!("{size}x{size}")).join(" | "));
    let (mut table, npp) =
        (Table::on_gpu(gpu, "Microseconds for 3840x2160: ironwarp / NPP", &header), Npp::open(gpu)?);
    [1, 3, 4]
        .into_iter()
        .try_for_each(|channels| rows(&mut table, &npp, Rotation::<u8>::new(gpu, channels)?))?;
    [1, 3, 4]
        .into_iter()
        .try_for_each(|channels| rows(&mut table, &npp, Rotation::<u16>::new(gpu, channels)?))?;
    [1, 3, 4]
        .into_iter()
        .try_for_each(|channels| rows(&mut table, &npp, Rotation::<f32>::new(gpu, channels)?))?;
    rows(&mut table, &npp, Rotation::<f64>::new(gpu, 1)?)?;
    Ok(table)
}

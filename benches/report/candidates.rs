//! Times the filter planner's candidates over a broad sweep of jobs: is each kernel worth keeping, and is the pick the fastest?

use crate::{
    blur::gaussian,
    cupti::median_of_rounds,
    linear::{Rotation, general, volume},
    table::{Table, micros},
};
use anyhow::Result;
use ironwarp::{
    Alpha,
    DType::{self, F16, F32, F64, I16, U8, U16},
    Device, Filter,
};
use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Write},
    path::Path,
};

/// A candidate is timed if its estimate is within this factor of the pick's. The runner-up always is.
const CONTENDER: f64 = 3.0;
/// The margin by which a kernel must win somewhere to be worth its PTX, and past which a pick counts as wrong.
const SIGNIFICANT: f64 = 1.1;
/// How many of the wrong picks are printed.
const WORST_PICKS: usize = 30;

/// The types of sample and result, the channels, and whether alpha weighs the colours.
const FORMATS: [(DType, DType, usize, bool); 21] = [
    (U8, U8, 1, false),
    (U8, U8, 2, false),
    (U8, U8, 3, false),
    (U8, U8, 4, false),
    (U8, U8, 2, true),
    (U8, U8, 4, true),
    (U8, U8, 5, false),
    (U16, U16, 1, false),
    (U16, U16, 3, false),
    (U16, U16, 4, false),
    (U16, U16, 4, true),
    (I16, I16, 1, false),
    (F16, F16, 1, false),
    (F32, F32, 1, false),
    (F32, F32, 3, false),
    (F32, F32, 4, false),
    (F32, F32, 4, true),
    (F64, F64, 1, false),
    (F64, F64, 3, false),
    (U8, F32, 1, false),
    (U16, F32, 1, false),
];

/// Images, height and width. The first size takes every filter, and the others take every second one.
const SIZES: [[usize; 3]; 5] =
    [[1, 2160, 3840], [1, 2160, 3839], [1, 480, 640], [128, 224, 224], [4096, 32, 32]];

/// A filter, or one for each image, and its description.
type Case = (String, Vec<Filter>);

/// One candidate's time for one job.
struct Timing {
    name: String,
    micros: f64,
}

struct Sweep<'a> {
    gpu: &'a Device,
    /// Each job's description and timings. The first timing is of the planner's pick.
    jobs: Vec<(String, Vec<Timing>)>,
    log: Box<dyn Write>,
}

/// A derivative of a triangle: weights of both signs, with a zero in the middle. Their magnitudes sum to `gain`.
fn slope(taps: usize, gain: f64) -> Vec<f64> {
    let radius = (taps / 2) as f64;
    (0..taps).map(|i| (i as f64 - radius) * gain / (radius * (radius + 1.0))).collect()
}

fn mean(taps: usize) -> Vec<f64> {
    vec![1.0 / taps as f64; taps]
}

fn image_filters() -> Result<Vec<(String, Filter)>> {
    let mut filters = Vec::new();
    for taps in [3, 5, 7, 9, 13, 17, 25, 33, 49, 65, 81, 97, 113, 129, 145, 193, 401] {
        filters.push((format!("blur {taps}"), gaussian(taps)?));
    }
    for taps in [3, 7, 15, 31] {
        filters.push((format!("slope {taps}"), Filter::separable(&slope(taps, 1.0), &mean(taps))?));
    }
    for size in [3, 5, 7, 9, 15, 21, 31, 47] {
        filters.push((format!("general {size}"), general(size)?));
    }
    for [x, y] in [[1, 9], [1, 33], [33, 1]] {
        filters.push((format!("box {x}x{y}"), Filter::box_blur(x, y)?));
    }
    // These amplify so much that their sums must be `f64`.
    for taps in [7, 65] {
        filters.push((format!("steep slope {taps}"), Filter::separable(&slope(taps, 999.0), &mean(taps))?));
    }
    let steep: Vec<f64> = (0..25).map(|i| f64::from(i * i % 7 - 2) * 33.3).collect();
    filters.push(("steep general 5".to_owned(), Filter::correlation(5, 5, &steep)?));
    Ok(filters)
}

impl Sweep<'_> {
    fn run(&mut self, shape: &[usize], [from, to]: [DType; 2], cases: Vec<Case>) -> Result<()> {
        let (gpu, mut tensors) = (self.gpu, Rotation::new(self.gpu, shape, from, to)?);
        for (what, filters) in cases {
            let job = format!("{what}, {from} to {to} {shape:?}");
            let (src, dst) = tensors.pair(0);
            let candidates = gpu.filter_candidates(src.view(), dst.view_mut()?, &filters)?;
            let mut timings = Vec::new();
            for (rank, candidate) in candidates.iter().enumerate() {
                if rank > 1 && candidate.microseconds > CONTENDER * candidates[0].microseconds {
                    break;
                }
                let (name, estimate) = (&candidate.name, candidate.microseconds);
                let call = |turn: usize| {
                    let (src, dst) = tensors.pair(turn);
                    Ok(gpu.filter_with_candidate(src.view(), dst.view_mut()?, &filters, name)?)
                };
                let micros = quick_kernel_time(|| Ok(gpu.synchronize()?), call)?;
                writeln!(
                    self.log,
                    "{job}\t{name}\t{micros:.2}\t{estimate:.2}\t{}",
                    candidate.cost_terms.join("\t")
                )?;
                timings.push(Timing { name: name.clone(), micros });
            }
            self.jobs.push((job, timings));
        }
        Ok(())
    }

    fn images(&mut self) -> Result<()> {
        let filters = image_filters()?;
        for (nth_size, [images, height, width]) in SIZES.into_iter().enumerate() {
            for (nth_format, (from, to, channels, weighted)) in FORMATS.into_iter().enumerate() {
                let (alpha, note) =
                    if weighted { (Alpha::Weighted, " weighted") } else { (Alpha::Independent, "") };
                let cases = (filters.iter().enumerate())
                    .filter(|(nth, _)| nth_size == 0 || *nth == 0 || (nth + nth_size + nth_format) % 2 == 0)
                    .filter(|(_, (_, filter))| {
                        filter.size().1 <= height + 1 && (!weighted || filter.is_blur())
                    })
                    .map(|(_, (what, filter))| {
                        (format!("{what}{note}"), vec![filter.clone().with_alpha(alpha)])
                    });
                self.run(&[images, height, width, channels], [from, to], cases.collect())?;
            }
        }
        Ok(())
    }

    /// Images so large that a launch's latency and its last wave no longer count.
    fn large_images(&mut self) -> Result<()> {
        for (dtype, channels) in [(U8, 1), (U8, 3), (U8, 4), (F32, 1)] {
            let blur = |taps: usize| Ok((format!("blur {taps}"), vec![gaussian(taps)?]));
            let cases = [3, 13, 49, 193].into_iter().map(blur).collect::<Result<_>>()?;
            self.run(&[1, 6912, 12000, channels], [dtype; 2], cases)?;
        }
        Ok(())
    }

    fn volumes(&mut self) -> Result<()> {
        for shape in [[128, 512, 512], [100, 201, 301], [64, 64, 64]] {
            for dtype in [U8, U16, I16, F16, F32] {
                let mut cases = Vec::new();
                for taps in [3, 5, 9] {
                    cases.push((format!("volume blur {taps}"), vec![volume(taps)?]));
                    let slope = Filter::box_blur(taps, taps)?.with_depth(&slope(taps, 1.0))?;
                    cases.push((format!("volume slope {taps}"), vec![slope]));
                }
                self.run(&shape, [dtype; 2], cases)?;
            }
        }
        // The second step of a volume's filter, whose rows are whole slices.
        for to in [U8, U16, F32] {
            let along_z = |taps: usize| Ok((format!("box 1x{taps}"), vec![Filter::box_blur(1, taps)?]));
            let cases = [3, 5, 9, 17, 33, 49, 65].into_iter().map(along_z).collect::<Result<_>>()?;
            self.run(&[128, 512 * 512], [F32, to], cases)?;
        }
        Ok(())
    }

    fn filters_for_each_image(&mut self) -> Result<()> {
        for [images, height, width] in [[4, 1080, 1920], [128, 224, 224], [256, 32, 32]] {
            for (dtype, channels) in [(U8, 1), (U8, 3), (U8, 4), (U16, 1), (F32, 3)] {
                let up_to = |radius: usize| {
                    let filters = (0..images).map(|i| gaussian(1 + 2 * (radius - i * 3 % radius)));
                    Ok((format!("a blur each, up to {}", 2 * radius + 1), filters.collect::<Result<_>>()?))
                };
                let cases = [4, 11, 23].into_iter().map(up_to).collect::<Result<_>>()?;
                self.run(&[images, height, width, channels], [dtype; 2], cases)?;
            }
        }
        Ok(())
    }

    /// For each kernel, and each family, the job on which it is furthest ahead of the best candidate that does without it.
    fn margins(&self) -> Table {
        let mut best: BTreeMap<String, (f64, &str, &str)> = BTreeMap::new();
        for (job, timings) in &self.jobs {
            for key in timings.iter().flat_map(kernels_and_families) {
                let among = |uses: bool| {
                    fastest(
                        timings.iter().filter(|timing| kernels_and_families(timing).contains(&key) == uses),
                    )
                };
                let own = among(true).map_or(f64::INFINITY, |timing| timing.micros);
                let (margin, rival) = among(false)
                    .map_or((f64::INFINITY, "none timed"), |rival| (rival.micros / own, &rival.name));
                let entry = best.entry(key).or_insert((0.0, job, rival));
                if margin > entry.0 {
                    *entry = (margin, job, rival);
                }
            }
        }
        let caption = "The best margin of each family and kernel: the runner-up's time over its own";
        let mut table = Table::on_gpu(self.gpu, caption, "Kernel | Margin | Job | Runner-up");
        for (key, (margin, job, rival)) in best {
            let mark = if margin < SIGNIFICANT { "**" } else { "" };
            table.row(&[&key, &format!("{mark}{margin:.2}{mark}"), &job, &rival]);
        }
        table
    }

    fn wrong_picks(&self) -> Table {
        let mut losses: Vec<(f64, &str, &Timing, &Timing)> = (self.jobs.iter())
            .filter_map(|(job, timings)| {
                fastest(timings.iter())
                    .map(|best| (timings[0].micros / best.micros, &job[..], &timings[0], best))
            })
            .collect();
        losses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (jobs, wrong) = (losses.len(), losses.iter().filter(|loss| loss.0 > SIGNIFICANT).count());
        let mean = 100.0 * (losses.iter().map(|loss| loss.0).sum::<f64>() / jobs as f64 - 1.0);
        let caption = format!(
            "The pick is {mean:.1}% slower than the fastest on average, and over 10% in {wrong} of {jobs} jobs"
        );
        let mut table =
            Table::on_gpu(self.gpu, &caption, "Job | Pick | Microseconds | Fastest | Microseconds");
        for (_, job, pick, best) in losses.into_iter().take(wrong.min(WORST_PICKS)) {
            table.row(&[&job, &pick.name, &micros(pick.micros), &best.name, &micros(best.micros)]);
        }
        table
    }
}

fn fastest<'a>(timings: impl Iterator<Item = &'a Timing>) -> Option<&'a Timing> {
    timings.min_by(|a, b| a.micros.total_cmp(&b.micros))
}

/// Each kernel of a candidate, and its family: the words of its name that have no digit, followed by `_*`.
fn kernels_and_families(timing: &Timing) -> Vec<String> {
    let with_family = |launch: &str| {
        let kernel = launch.trim_end_matches(" per image");
        let words = kernel.split('_').take_while(|word| !word.contains(|c: char| c.is_ascii_digit()));
        [words.chain(["*"]).collect::<Vec<&str>>().join("_"), kernel.to_owned()]
    };
    timing.name.split(" + ").flat_map(with_family).collect()
}

/// Prints the margins, and returns the table of wrong picks. Every timing also goes to the file `log`, if there is one.
pub fn table(gpu: &Device, log: Option<&Path>) -> Result<Table> {
    let log: Box<dyn Write> = match log {
        Some(path) => Box::new(File::create(path)?),
        None => Box::new(io::sink()),
    };
    let mut sweep = Sweep { gpu, jobs: Vec::new(), log };
    sweep.volumes()?;
    sweep.filters_for_each_image()?;
    sweep.large_images()?;
    sweep.images()?;
    println!("## margins\n\n{}", sweep.margins());
    Ok(sweep.wrong_picks())
}

/// The GPU time of one `call` in a sweep of thousands of cases: one round of two to sixteen calls, which takes
/// about two milliseconds.
fn quick_kernel_time(wait: impl Fn() -> Result<()>, call: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    median_of_rounds(wait, call, |first| (1, ((2000.0 / first) as usize).clamp(2, 16)))
}

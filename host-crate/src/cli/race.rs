//! The forms with no input: run on each device, compare the results and print the times.

use super::chooser::Chooser;
use super::stderr::tell;
use crate::formats::array::zeroed;
use anyhow::{Result, ensure};
use ironwarp::{Device, Element, Slice, SliceMut};
use std::time::{Duration, Instant};

/// The median of up to 15 timings, as many as fit in half a second, after a warm-up.
fn median_us(mut time: impl FnMut() -> ironwarp::Result<Duration>) -> Result<f64> {
    time()?;
    let (start, mut times) = (Instant::now(), vec![time()?]);
    while times.len() < 15 && start.elapsed() < Duration::from_millis(500) {
        times.push(time()?);
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

type Outputs<T> = Vec<(Device, Vec<T>)>;

/// Times `work` from `input` to an output of `len` elements on each device, and returns each one's output and the report.
pub fn race<T: Element>(
    devices: &Chooser,
    title: &str,
    json: bool,
    input: &[T],
    len: usize,
    work: impl Fn(&Device, Slice<T>, SliceMut<T>) -> ironwarp::Result<()>,
) -> Result<(Outputs<T>, String)> {
    let mut report = if json {
        String::new()
    } else {
        format!("{title}\n{:<8}{:>14}{:>18}\n", "device", "compute", "with transfers")
    };
    let mut outputs: Outputs<T> = Vec::new();
    for device in devices.all()? {
        let mut output = zeroed::<T>(len)?;
        let total = median_us(|| {
            let start = Instant::now();
            work(&device, input.into(), (&mut output).into()).map(|()| start.elapsed())
        })?;
        let compute = if device.gpu_info().is_none() {
            total
        } else {
            // Several sets, so that the cache holds none of them. The first call fills the queue.
            let mut sets = (0..4)
                .map(|_| Ok((device.upload(input)?, device.zeros::<T>(len)?)))
                .collect::<ironwarp::Result<Vec<_>>>()?;
            let mut round =
                || sets.iter_mut().try_for_each(|(from, to)| work(&device, (&*from).into(), to.into()));
            median_us(|| {
                let start = round().and_then(|()| device.record())?;
                Ok(round().and_then(|()| device.record())?.since(&start)? / 4)
            })?
        };
        report += &if json {
            format!("{{\"device\": \"{device}\", \"compute_us\": {compute:.1}, \"total_us\": {total:.1}}}\n")
        } else {
            format!(
                "{device:<8}{compute:>11.1} us{total:>15.1} us  {}",
                device.gpu_info().map_or("", |info| info.name())
            )
            .trim_end()
            .to_owned()
                + "\n"
        };
        outputs.push((device, output));
    }
    Ok((outputs, report))
}

/// Fails unless each device's result is `close` to the first one's.
pub fn compare<R>(results: &[(Device, R)], close: impl Fn(&R, &R) -> bool) -> Result<()> {
    for (device, result) in &results[1..] {
        ensure!(
            close(&results[0].1, result),
            "{device} and {} disagree by more than the error bound",
            results[0].0
        );
        tell(format_args!("{device} agrees with {}", results[0].0));
    }
    Ok(())
}

/// Fractions from 0 to 1 in no simple order.
pub fn numbers(len: usize) -> Result<Vec<f32>> {
    let mut values = zeroed::<f32>(len)?;
    values.iter_mut().enumerate().for_each(|(i, value)| {
        *value = ((i as u32 + 1).wrapping_mul(2_654_435_761) >> 8) as f32 / 16_777_216.0
    });
    Ok(values)
}

/// Discs and rings of colour on a chequered ground, with sharp edges at several scales.
pub fn picture(width: usize, height: usize) -> Result<Vec<u8>> {
    const DISCS: [(f32, f32, [u8; 4]); 3] = [
        (-0.5, 0.30, [230, 70, 40, 255]),
        (0.0, 0.36, [250, 200, 50, 255]),
        (0.5, 0.30, [40, 150, 220, 255]),
    ];
    let mut samples = zeroed::<u8>(width * height * 4)?;
    for (i, pixel) in samples.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let (x, y) = (
            ((i % width) as f32 - width as f32 / 2.0) / height as f32,
            (i / width) as f32 / height as f32 - 0.5,
        );
        let ring = |&(centre, radius, _): &&(f32, f32, [u8; 4])| {
            let distance = ((x - centre).powi(2) + y * y).sqrt() / radius;
            distance < 1.0 && ((distance * distance * 9.0) as u32).is_multiple_of(2)
        };
        let ground = if ((x * 12.0).floor() + (y * 12.0).floor()) as i32 % 2 == 0 {
            [24, 28, 40, 255]
        } else {
            [70, 78, 98, 255]
        };
        *pixel = DISCS.iter().find(ring).map_or(ground, |disc| disc.2);
    }
    Ok(samples)
}

//! How long a linear filter takes, for the choice of a device.

use crate::{ops::declare::Cost, spec::number::DType, tensor::Form};

/// The multiply-adds a second of one CPU thread: in a separable filter of up to `SHORT_TAPS` taps in all, and in any other.
const CPU_SHORT: f64 = 20e9;
const CPU_LONG: f64 = 8e9;
const SHORT_TAPS: usize = 128;
/// The same for the GPU.
const GPU_F32: f64 = 2e12;
const GPU_F64: f64 = 1e11;

/// Of filtering an array of this `form` with a window of so many taps along each of some axes, the outermost first.
pub fn cost(form: Form, window: &[(usize, usize)], is_separable: bool) -> Cost {
    // Taps that reach further than the image is long are merged with nearer ones.
    let lengths = window.iter().map(|&(axis, taps)| taps.min(2 * form.shape[axis] + 1));
    let taps: usize = if is_separable { lengths.clone().sum() } else { lengths.clone().product() };
    let cpu_rate = if is_separable && taps <= SHORT_TAPS { CPU_SHORT } else { CPU_LONG };
    let (cpu_rate, gpu_rate) =
        if form.dtype == DType::F64 { (cpu_rate / 2.0, GPU_F64) } else { (cpu_rate, GPU_F32) };

    // Each thread's band of a separable filter repeats the horizontal pass on the rows of its halo.
    let repeated = match (window, &lengths.collect::<Vec<usize>>()[..]) {
        ([.., (rows, _), _], [.., down, across]) if is_separable => {
            (down - 1) as f64 * form.shape[rows + 1..].iter().product::<usize>() as f64 * *across as f64
        }
        _ => 0.0,
    };
    let products = form.shape.elements() as f64 * taps as f64;
    let arithmetic = Cost {
        on_cpu: products / cpu_rate,
        repeated: repeated / cpu_rate,
        on_gpu: products / gpu_rate,
        ..Cost::default()
    };
    arithmetic + Cost::of_passes(1, form.shape.elements())
}

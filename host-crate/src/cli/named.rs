//! The kernels that `--kernel` knows by name.

use crate::formats::array::{Array, Elements};
use anyhow::{Context, Result, ensure};
use ironwarp::Filter;

pub const NAMES: &str = "sobel-x, sobel-y, laplace, box:N or disk:N";

/// A square of weights, in the order of a correlation, or `None` if `text` is no kernel's name.
pub fn kernel(text: &str) -> Option<Result<Array>> {
    let three = |weights: [i8; 9]| Ok(square(3, weights.map(f64::from).into()));
    let text = text.trim().to_ascii_lowercase();
    Some(match text.split_once(':').unwrap_or((&text, "")) {
        ("sobel-x", "") => three([-1, 0, 1, -2, 0, 2, -1, 0, 1]),
        ("sobel-y", "") => three([-1, -2, -1, 0, 0, 0, 1, 2, 1]),
        ("laplace", "") => three([0, 1, 0, 1, -4, 1, 0, 1, 0]),
        ("box", width) => side(width).map(|side| mean(side, |_, _| true)),
        ("disk", width) => side(width).and_then(disk),
        _ => return None,
    })
}

fn side(text: &str) -> Result<usize> {
    let limit = Filter::MAX_KERNEL;
    let side = text.trim().parse().ok().filter(|side| (1..=limit).contains(side));
    side.with_context(|| format!("give a width from 1 to {limit} after a colon"))
}

fn disk(side: usize) -> Result<Array> {
    ensure!(side % 2 == 1, "a disk's width is odd; one of radius {side} is disk:{}", 2 * side + 1);
    let radius = side / 2;
    Ok(mean(side, |x, y| x.abs_diff(radius).pow(2) + y.abs_diff(radius).pow(2) <= radius.pow(2)))
}

/// The mean of the places that it `holds`.
fn mean(side: usize, holds: impl Fn(usize, usize) -> bool) -> Array {
    let places = (0..side * side).map(|i| holds(i % side, i / side));
    let weight = 1.0 / places.clone().filter(|&is_held| is_held).count() as f64;
    square(side, places.map(|is_held| if is_held { weight } else { 0.0 }).collect())
}

fn square(side: usize, weights: Vec<f64>) -> Array {
    Array { shape: vec![side; 2], elements: Elements::F64(weights) }
}

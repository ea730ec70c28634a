//! What each thread computes with: first every pair of edge cases, and then random numbers.

use crate::{forms::Tolerance, kernel::THREADS};
use fastrand::Rng;
use ironwarp::f16;

pub const NAMES: [&str; 3] = ["a", "b", "c"];
/// The end of a register's name, and its bits. After the integers come a count of bits, `f16`, a pair of them, `f32` and `f64`.
pub const VIEWS: [(&str, u32); 8] =
    [("16", 16), ("32", 32), ("64", 64), ("n", 32), ("h", 16), ("hh", 32), ("f", 32), ("d", 64)];

const EDGES: usize = 24;

fn integer_edge(index: usize, bits: u32) -> u64 {
    let top = 1_u64 << (bits - 1);
    let size = [0, 1, 2, 7, 127, 128, 255, 256, top / 256, top / 2, top - 1, top][index / 2];
    if index.is_multiple_of(2) { size } else { !size }
}

/// The bits of a float with `fraction` of them after its point.
fn float_edge(index: usize, bits: u32, fraction: u32) -> u64 {
    let (sign, unit) = (1_u64 << (bits - 1), 1_u64 << fraction);
    let (infinity, one) = (sign - unit, sign / 2 - unit);
    let large = |power: u64| (one + power * unit).min(infinity - 2);
    let nan = infinity + unit / 2 + 1;
    let sizes = [
        0,
        1,
        unit - 1,
        unit,
        one - unit,
        one,
        one + unit / 2,
        large(31),
        large(63),
        infinity - 1,
        infinity,
        nan,
    ];
    sizes[index / 2] | (sign * (index as u64 % 2))
}

fn one(view: &str, bits: u32, edge: Option<usize>, is_wild: bool, rng: &mut Rng) -> u64 {
    // Some are whole, or half way between two whole numbers.
    let moderate = match (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-4..14)) {
        value if rng.u8(..4) == 0 => (2.0 * value).round() / 2.0,
        value => value,
    };
    let half = |value: f64| u64::from(f16::from_f32(value as f32).to_bits());
    match (view, edge) {
        ("n", _) => rng.u64(..if is_wild { 300 } else { 36 }),
        ("h", Some(edge)) => float_edge(edge, 16, 10),
        ("hh", Some(edge)) => float_edge(edge, 16, 10) << 16 | float_edge(edge, 16, 7),
        ("f", Some(edge)) => float_edge(edge, 32, 23),
        ("d", Some(edge)) => float_edge(edge, 64, 52),
        (_, Some(edge)) => integer_edge(edge, bits),
        _ if is_wild => rng.u64(..),
        ("h", _) => half(moderate),
        ("hh", _) => half(moderate) << 16 | half(rng.f64() * 9.0),
        ("f", _) => (moderate as f32).to_bits().into(),
        ("d", _) => moderate.to_bits(),
        _ => (rng.i64(..) >> rng.u32(..64)).cast_unsigned(),
    }
}

/// From 0.5 to 2, for instructions whose last bits are open.
fn tame(view: &str, rng: &mut Rng) -> u64 {
    let mut value = || 0.5 + 1.5 * rng.f32();
    match view {
        "hh" => {
            u64::from(f16::from_f32(value()).to_bits()) << 16 | u64::from(f16::from_f32(-value()).to_bits())
        }
        "d" => f64::from(value()).to_bits(),
        "f" => value().to_bits().into(),
        // Pairs of `bf16`, and pairs of `f16` subnormals.
        "32" => (value().to_bits() & 0xffff_0000 | value().to_bits() >> 16).into(),
        _ => rng.u64(..) & 0x00ff_00ff,
    }
}

/// A word for each thread, of each view, of each name.
pub fn all(tolerance: Tolerance) -> Vec<u64> {
    let (mut rng, mut words) = (Rng::with_seed(1), Vec::new());
    for name in 0..NAMES.len() {
        for (view, bits) in VIEWS {
            words.extend((0..THREADS).map(|thread| {
                let edges = [thread % EDGES, thread / EDGES, (7 * thread + thread / EDGES) % EDGES];
                let edge = (thread < EDGES * EDGES).then_some(edges[name]);
                if tolerance.is_exact() {
                    one(view, bits, edge, thread % 3 == 0, &mut rng)
                } else {
                    tame(view, &mut rng)
                }
            }));
        }
    }
    words
}

/// The registers that `form` names, as `thread` has them.
pub fn describe(words: &[u64], thread: usize, form: &str) -> String {
    let registers =
        NAMES.iter().flat_map(|name| VIEWS.map(|(view, bits)| (format!("{name}{view}"), bits))).enumerate();
    let named = registers
        .filter(|(_, (register, _))| form.split([' ', ',', ';', '{', '}']).any(|word| word == register));
    named
        .map(|(index, (register, bits))| {
            format!("{register}={:x} ", words[index * THREADS + thread] & u64::MAX >> (64 - bits))
        })
        .collect()
}

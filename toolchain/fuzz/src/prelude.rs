// The start of every generated module. This file is no module of the generator.

#[cfg(target_arch = "nvptx64")]
use cuda_std::GpuFloat as _;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Empty,
    Byte(u8),
    Pair(i16, bool),
    Real(f32),
    Wide { low: u8, high: i64 },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Low = -3,
    Middle = 1,
    High = 100,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Record {
    flag: bool,
    bytes: [u8; 3],
    short: i16,
    level: Level,
    real: f64,
}

/// A call that stays one, so that its argument and result go through the PTX calling convention.
#[inline(never)]
fn choose<T>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}

macro_rules! nan_helpers {
    ($ty:ident, $plain:ident, $quiet:ident) => {
        /// A number in place of a NaN, whose sign and payload Rust leaves open.
        fn $plain(x: $ty) -> $ty {
            if x.is_nan() { 7.5 } else { x }
        }

        /// No signalling NaN, for which Rust leaves `min` and `max` open.
        fn $quiet(x: $ty) -> $ty {
            if x.is_nan() { $ty::NAN } else { x }
        }
    };
}
nan_helpers!(f32, plain_f32, quiet_f32);
nan_helpers!(f64, plain_f64, quiet_f64);

fn mix(digest: u64, word: u64) -> u64 {
    (digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

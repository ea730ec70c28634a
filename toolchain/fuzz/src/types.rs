//! The types of generated expressions, and their literals.

use fastrand::Rng;

/// A number or `bool`, by its name in Rust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar(pub &'static str);

pub const SCALARS: [Scalar; 15] = [
    Scalar("u8"),
    Scalar("i8"),
    Scalar("u16"),
    Scalar("i16"),
    Scalar("u32"),
    Scalar("i32"),
    Scalar("u64"),
    Scalar("i64"),
    Scalar("usize"),
    Scalar("isize"),
    Scalar("u128"),
    Scalar("i128"),
    Scalar("f32"),
    Scalar("f64"),
    BOOL,
];

pub const BOOL: Scalar = Scalar("bool");

/// Any `u8` indexes a table.
const TABLE_LEN: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    /// Of any length from 2.
    Array(Scalar),
    Option(Scalar),
    Shape,
    Record,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }

    pub fn is_integer(self) -> bool {
        self.0.starts_with(['i', 'u'])
    }

    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(64)
    }

    pub fn literal(self, rng: &mut Rng) -> String {
        const FLOATS: [&str; 7] =
            ["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN", "MIN_POSITIVE", "EPSILON"];
        let name = self.0;
        if self == BOOL {
            rng.bool().to_string()
        } else if self.is_integer() {
            let (bits, unused) = (interesting_bits(rng, self.bits()), 128 - self.bits());
            let signed = (bits << unused).cast_signed() >> unused;
            if self.is_signed() { format!("({signed}_{name})") } else { format!("{bits}_{name}") }
        } else {
            match rng.u8(..8) {
                0 => format!("{name}::{}", FLOATS[rng.usize(..FLOATS.len())]),
                1 => format!("({:e}_{name})", f64::from(rng.i8(-1..=1)) * 2_f64.powi(rng.i32(-140..127))),
                2 => format!("(-0.0_{name})"),
                _ => format!("({:?}_{name})", f64::from(rng.i8(-40..40)) / f64::from(rng.u8(1..5))),
            }
        }
    }

    /// The definition of `TABLE_{name}`.
    pub fn table(self, rng: &mut Rng) -> String {
        let items: Vec<String> = (0..TABLE_LEN).map(|_| self.literal(rng)).collect();
        format!("static TABLE_{0}: [{0}; {TABLE_LEN}] = [{1}];", self.0, items.join(", "))
    }
}

/// A pattern of `width` bits. Most are near zero, or near a power of two or its negation.
pub fn interesting_bits(rng: &mut Rng, width: u32) -> u128 {
    let near = |centre: u128, rng: &mut Rng| centre.wrapping_add_signed(rng.i128(-2..=2));
    let bits = match rng.u8(..8) {
        0 | 1 => rng.u128(..10),
        2 => near(0, rng),
        3 => near(1 << rng.u32(..width), rng),
        4 => near(u128::MAX << (8 << rng.u32(..width.ilog2() - 2)).min(width) - 1, rng),
        5 => rng.u128(..) >> rng.u32(128 - width..128),
        _ => rng.u128(..),
    };
    bits & u128::MAX >> (128 - width)
}

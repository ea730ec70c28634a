//! The elementary functions of `f32` and `f64`, each within 4 units in the last place (ULP), with C's special cases.
//!
//! They use only operations that IEEE 754 defines exactly, so every device gives the same bits. No result depends on the
//! error of a GPU's approximate instructions. An `f32` function never computes in `f64`, which consumer GPUs run at 1/32 or
//! 1/64 of the rate.
//!
//! Each reduces its argument to a short interval, and evaluates a polynomial there. Special cases are selects, not
//! branches, so that a CPU's loops vectorise. Only huge arguments of the trigonometric functions, and huge quotients,
//! take a separate slow path.

mod coefficients;
mod division;
mod exp;
mod hypot;
mod inverse_trig;
mod log;
mod payne_hanek;
mod polynomial;
mod pow;
mod rounding;
mod trig;

#[cfg(host)]
pub use pow::{log_for_pow, pow_from_log};
pub use {
    division::Division,
    exp::{exp, tanh},
    hypot::hypot,
    inverse_trig::{arccos, arcsin, arctan, arctan2},
    log::{log, log2, log10},
    pow::{pow, pow_half},
    trig::ReducedAngle,
};
#[cfg(not(host))]
pub use {pow::pow_of_magnitude, rounding::Rounded};

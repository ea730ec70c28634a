//! Filters as products with band matrices, on the tensor cores (`mma.sync`, from sm_80 on).
//!
//! Sixteen adjacent outputs along one axis are a 16-row band (Toeplitz) matrix of weights times a *window* of inputs. The
//! window is cut into *blocks* of 16 inputs, and each block is one MMA. `band.rs` has the diagram. The accumulator fragment
//! of the horizontal pass is already laid out as the B fragment of the vertical pass, so no data moves between threads.
//!
//! | Kernels | Take | Fragments from |
//! |---|---|---|
//! | `separable_block`, `two_pass` | Blurs of `u8`: weights that are not negative and sum to at most 1, so no result needs clamping | `fragment` |
//! | `separable_warp` | Any separable weights, on any type but `f64` | `band` |
//! | `general` | Any matrix of weights, on `u8` | `band` |
//!
//! Inputs outside the taps meet zero weights. For integers they may therefore hold anything, even unwritten shared memory.

mod band;
mod fragment;
pub mod general;
pub mod separable_block;
pub mod separable_warp;
pub mod two_pass;

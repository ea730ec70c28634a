//! A folder for each operation, which holds all of it. docs/architecture.md says how to add one.

pub mod bilateral;
pub mod border;
mod checks;
mod copy;
pub mod custom;
pub mod declare;
mod elementwise;
pub mod expression;
pub mod filter;
pub mod formula;
mod histogram;
pub mod icc;
pub mod image;
pub mod jpeg;
pub mod missing;
mod overflow;
mod quantile;
pub mod range;
pub mod rank;
pub mod reduce;
pub mod resize;
mod scan;
pub mod temporaries;

/// Every operation, in the order of the command's help.
pub static DECLARATIONS: &[&declare::Declaration] = &[
    &filter::BLUR,
    &filter::CONVOLVE,
    &filter::SHARPEN,
    &resize::RESIZE,
    &rank::MEDIAN,
    &rank::DILATE,
    &rank::ERODE,
    &rank::OPEN,
    &rank::CLOSE,
    &bilateral::BILATERAL,
    &filter::BLUR_EACH,
    &filter::SEPARABLE,
    &filter::CORRELATE,
    &rank::RANK,
    &resize::RESIZE_BATCH,
    &formula::CALC,
    &elementwise::ADD,
    &elementwise::SUBTRACT,
    &elementwise::MULTIPLY,
    &elementwise::CONVERT,
    &reduce::REDUCE,
    &reduce::DOT,
    &scan::CUMSUM,
    &histogram::HISTOGRAM,
    &quantile::QUANTILE,
    &copy::VIEW,
    &copy::PASTE,
    &jpeg::DECODE_JPEG,
    &jpeg::ENCODE_JPEG,
];

//! The list of all declarations.

use super::{
    bilateral, compact, copy, declare::Declaration, elementwise, filter, formula, histogram, jpeg, quantile,
    rank, reduce, resize, scan,
};

/// Every operation, in the order of the command's help.
pub static DECLARATIONS: &[&Declaration] = &[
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
    &compact::COUNT_NONZERO,
    &compact::ARGWHERE,
    &compact::COMPRESS,
    &copy::VIEW,
    &copy::RESHAPE,
    &copy::PASTE,
    &jpeg::DECODE_JPEG,
    &jpeg::ENCODE_JPEG,
];

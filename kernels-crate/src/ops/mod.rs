//! A folder for each operation. Its `mod.rs` takes in the host's `spec`, which has its table of kernels.

mod arrange;
mod bilateral;
mod compact;
mod elementwise;
mod expression;
mod filter;
mod gather;
mod histogram;
mod jpeg;
mod probe;
mod quantile;
mod rank;
mod reduce;
mod repack;
mod resize;
mod scan;
mod scatter;
mod search_sorted;
mod sort;
mod unique;

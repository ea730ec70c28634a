//! A folder for each operation. Its `mod.rs` takes in the host's `spec`, which has its table of kernels.

mod bilateral;
mod elementwise;
mod expression;
mod filter;
mod histogram;
mod jpeg;
mod probe;
mod quantile;
mod rank;
mod reduce;
mod repack;
mod resize;
mod scan;

/// Every operation's kernels, for the simulator.
#[cfg(not(target_arch = "nvptx64"))]
pub static ENTRIES: &[&[simt_model::Entry]] = &[
    bilateral::spec::ENTRIES,
    elementwise::spec::kernels::ENTRIES,
    expression::spec::ENTRIES,
    filter::spec::kernels::ENTRIES,
    histogram::spec::ENTRIES,
    jpeg::spec::kernels::ENTRIES,
    probe::spec::ENTRIES,
    quantile::spec::ENTRIES,
    rank::spec::kernels::ENTRIES,
    reduce::spec::kernels::ENTRIES,
    repack::spec::ENTRIES,
    resize::spec::kernels::ENTRIES,
    scan::spec::ENTRIES,
];

//! A folder for each operation. Its `mod.rs` takes in the host's `spec`, which has its table of kernels.

mod elementwise;
mod expression;
mod filter;
mod histogram;
mod probe;
mod quantile;
mod reduce;
mod repack;
mod scan;

/// Every operation's kernels, for the simulator.
#[cfg(not(target_arch = "nvptx64"))]
pub static ENTRIES: &[&[simt_model::Entry]] = &[
    elementwise::spec::kernels::ENTRIES,
    expression::spec::ENTRIES,
    filter::spec::kernels::ENTRIES,
    histogram::spec::ENTRIES,
    probe::spec::ENTRIES,
    quantile::spec::ENTRIES,
    reduce::spec::kernels::ENTRIES,
    repack::spec::ENTRIES,
    scan::spec::ENTRIES,
];

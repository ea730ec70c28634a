//! A folder for each operation. Its `mod.rs` takes in the host's `spec`, which has its table of kernels.

mod elementwise;
mod filter;
mod histogram;
mod probe;
mod reduce;
mod repack;

/// Every operation's kernels, for the simulator.
#[cfg(not(target_arch = "nvptx64"))]
pub static ENTRIES: &[&[simt_model::Entry]] = &[
    elementwise::spec::kernels::ENTRIES,
    filter::spec::kernels::ENTRIES,
    histogram::spec::ENTRIES,
    probe::spec::ENTRIES,
    reduce::spec::kernels::ENTRIES,
    repack::spec::ENTRIES,
];

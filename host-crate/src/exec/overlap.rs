//! Borrows keep our own memory apart, but another library's pointers may overlap.

use crate::{
    error::{Result, ensure},
    runtime::Region,
    tensor::View,
};

/// Refuses an overlap that would give a wrong result, where it is sure.
pub fn check_apart(input: &View, output: &View, works_in_place: bool) -> Result<()> {
    if !input.region.is_foreign() && !output.region.is_foreign() {
        return Ok(());
    }
    let (read, written) = (input.span(), output.span());
    let has_start_of = |span: &Region, other: &Region| {
        other.bytes > 0 && (span.address()..span.address() + span.bytes as u64).contains(&other.address())
    };
    let surely_meet = has_start_of(&written, &read)
        && (output.is_contiguous() || read.pointer == written.pointer)
        || has_start_of(&read, &written) && input.is_contiguous();
    let is_in_place = read.pointer == written.pointer && read.bytes == written.bytes;
    ensure!(
        !surely_meet || is_in_place && works_in_place,
        InvalidArgument,
        "the output overlaps an input; give it memory of its own"
    );
    Ok(())
}

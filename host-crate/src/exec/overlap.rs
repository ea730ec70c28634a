//! Aliasing checks. The borrow checker keeps our own buffers apart, but another library's pointers may overlap.

use crate::{
    error::{Result, ensure},
    runtime::Region,
    tensor::View,
};

/// Refuses operands that certainly share an element, unless they are the same memory and the operation `works_in_place`.
/// Strided views whose address ranges merely interleave are let through.
pub fn check_apart(input: &View, output: &View, works_in_place: bool) -> Result<()> {
    if !input.region.is_foreign() && !output.region.is_foreign() {
        return Ok(());
    }
    let (read, written) = (input.span(), output.span());
    let has_start_of = |span: &Region, other: &Region| {
        other.bytes > 0 && (span.address()..span.address() + span.bytes as u64).contains(&other.address())
    };
    let surely_overlap = has_start_of(&written, &read)
        && (output.is_contiguous() || read.pointer == written.pointer)
        || has_start_of(&read, &written) && input.is_contiguous();
    let is_in_place = read.pointer == written.pointer && read.bytes == written.bytes;
    ensure!(
        !surely_overlap || is_in_place && works_in_place,
        InvalidArgument,
        "the output overlaps an input; give it memory of its own"
    );
    Ok(())
}

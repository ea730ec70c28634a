//! Aliasing checks. The borrow checker keeps our own buffers apart, but another library's pointers may overlap.

use crate::{
    error::{Result, ensure},
    runtime::{Region, fallible},
    tensor::{View, ViewMut},
};

/// Refuses an output that overlaps an input, unless they are the same memory and the operation `works_in_place`.
pub fn check_apart(input: &View, output: &View, works_in_place: bool) -> Result<()> {
    if !input.region.is_foreign() && !output.region.is_foreign() {
        return Ok(());
    }
    let (read, written) = (input.span(), output.span());
    let is_in_place = read.pointer == written.pointer && read.bytes == written.bytes;
    ensure!(
        !surely_overlap(input, output) || is_in_place && works_in_place,
        InvalidArgument,
        "the output overlaps an input; give it memory of its own"
    );
    Ok(())
}

/// Refuses outputs that overlap each other. A batch may have thousands, so they are sorted, and neighbours are compared.
pub fn check_outputs_apart(outputs: &[ViewMut]) -> Result<()> {
    if outputs.len() < 2 || !outputs.iter().any(|output| output.region.is_foreign()) {
        return Ok(());
    }
    let mut sorted: Vec<&ViewMut> = fallible::collect(outputs.iter())?;
    sorted.retain(|output| !output.is_empty());
    sorted.sort_unstable_by_key(|output| output.alias().span().address());
    let overlaps = sorted.windows(2).any(|pair| surely_overlap(&pair[0].alias(), &pair[1].alias()));
    ensure!(!overlaps, InvalidArgument, "two outputs overlap; give each memory of its own");
    Ok(())
}

/// Whether the views certainly share a byte. Strided views whose address ranges merely interleave need not.
fn surely_overlap(first: &View, second: &View) -> bool {
    let (first_span, second_span) = (first.span(), second.span());
    let has_start_of = |span: &Region, other: &Region| {
        other.bytes > 0 && (span.address()..span.address() + span.bytes as u64).contains(&other.address())
    };
    has_start_of(&second_span, &first_span)
        && (second.is_contiguous() || first_span.pointer == second_span.pointer)
        || has_start_of(&first_span, &second_span) && first.is_contiguous()
}

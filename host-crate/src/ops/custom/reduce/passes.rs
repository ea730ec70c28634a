//! Reduces a contiguous array that lies on the device.
//!
//! Adjacent axes that are all reduced, or all kept, form a *group*. Each pass shortens the longest reduced group, so the
//! partial results between passes take the least memory.

use super::{
    cpu::CpuPass,
    gpu::GpuPass,
    pass::{Pass, Reduction},
};
use crate::{error::Result, exec::Temporary, tensor::View};

#[derive(Clone, Copy)]
struct Group {
    len: usize,
    is_reduced: bool,
}

/// `input` and `output` have as many axes of items, and each of `output`'s has the length of `input`'s, or else 1.
///
/// # Safety
///
/// Both are contiguous memory that the device has admitted and can reach, and `output` is borrowed exclusively. On a GPU
/// they are aligned for their items.
pub unsafe fn reduce(reduction: Reduction, input: View, output: View) -> Result<()> {
    let places = &input.shape()[..input.shape().len() - reduction.source().axes.len()];
    let mut groups: Vec<Group> = Vec::new();
    for (&len, &left) in places.iter().zip(output.shape()).filter(|(len, _)| **len > 1) {
        match groups.last_mut() {
            Some(last) if last.is_reduced == (left == 1) => last.len *= len,
            _ => groups.push(Group { len, is_reduced: left == 1 }),
        }
    }
    // Where nothing is reduced, this group's pass still converts each item to a partial result.
    groups.insert(0, Group { len: 1, is_reduced: true });
    // SAFETY: as the caller says.
    unsafe { reduce_groups(reduction, &mut groups, input, output) }
}

/// Does one pass, and calls itself for the next, so that the partial results live on the call stack.
///
/// # Safety
///
/// As for [`reduce`].
unsafe fn reduce_groups(reduction: Reduction, groups: &mut [Group], input: View, output: View) -> Result<()> {
    let product = |groups: &[Group]| groups.iter().map(|group| group.len).product::<usize>();
    let reduced = (0..groups.len()).filter(|&index| groups[index].is_reduced);
    let longest = reduced.max_by_key(|&index| groups[index].len).unwrap_or(0);
    let pass = Pass {
        outer: product(&groups[..longest]),
        len: groups[longest].len,
        inner: product(&groups[longest + 1..]),
    };
    let device = reduction.kernel.device;
    let on_gpu = device.gpu_side().map(|gpu| GpuPass::new(reduction, pass, input, &gpu.info.facts));
    let on_cpu = CpuPass::new(reduction, pass);
    // SAFETY: the output is the caller's, or a temporary with room for the pass's results.
    let run = |output: View| unsafe {
        on_gpu.as_ref().map_or_else(|| on_cpu.run(input, output), |on_gpu| on_gpu.run(input, output))
    };

    groups[longest].len = on_gpu.as_ref().map_or(on_cpu.splits, GpuPass::splits);
    if groups.iter().all(|group| group.len == 1 || !group.is_reduced) {
        return run(output);
    }
    let mut partials = Temporary::near(device, &input, reduction.partial.form(&[product(groups)])?)?;
    run(partials.view_mut().alias())?;
    // SAFETY: as the caller says, and the partial results are contiguous and on the device.
    unsafe { reduce_groups(reduction.merging(), groups, partials.view(), output) }
}

//! One pass of a radix selection: the histogram of one digit, over the elements whose higher digits match. Each block
//! counts in shared memory, and then adds its counts to the output.

use super::spec::{COUNTS, RadixHistogramArgs};
use crate::{
    collective::atomic,
    flat::for_each_element,
    simt::{self, Global, shared},
    spec::{number::Number, traversal::THREADS},
};

/// `N` elements fill 16 bytes.
///
/// # Safety
///
/// `out` has [`COUNTS`] counts, and a block gets fewer than 2^32 of the `args.len` elements.
#[inline(always)]
pub unsafe fn count<T: Number, const N: usize>(x: Global<u8>, out: Global<u8>, args: &RadixHistogramArgs) {
    simt::launch_bounds::<THREADS, 2>();
    let counts = shared![u32; COUNTS];
    let own = (0..COUNTS.div_ceil(THREADS)).map(|turn| turn * THREADS + simt::thread_index() as usize);
    let own = own.filter(|&index| index < COUNTS);
    own.clone().for_each(|index| counts.at(index as i32).write(0));
    simt::sync_block();

    let count = |element: T| {
        if let Some(index) = args.pass.bin_of(element) {
            atomic::add_shared(counts.at(index as i32).pointer(), 1)
        }
    };
    let count_all =
        |_: &mut (), elements: &[T; N], _: &[T; N], _: usize| (0..N).for_each(|i| count(elements[i]));
    for_each_element((x.cast(), None), args.len as usize, &mut (), count_all, |_, element, _, _| {
        count(element)
    });
    simt::sync_block();

    own.for_each(|index| match counts.at(index as i32).read() {
        0 => {}
        count => atomic::add_global(out.cast::<u64>().at(index).pointer(), count.into()),
    });
}

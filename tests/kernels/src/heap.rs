use alloc::{boxed::Box, format, vec::Vec};
use cuda_std::{kernel, thread};

#[kernel]
pub unsafe fn heap(out: *mut [usize; 4]) {
    #[repr(align(256))]
    struct Aligned(usize);
    let own = thread::index_1d() as usize;
    let mut squares: Vec<usize> = (0..own).rev().map(|i| i * i).collect();
    squares.sort_unstable();
    let digits = (0..10).filter(|digit| squares.iter().any(|square| square % 10 == *digit)).count();
    let boxed = core::hint::black_box(Box::new(Aligned(own)));
    let misalignment = core::hint::black_box(&raw const *boxed).addr() % 256;
    *out.add(own) = [squares.pop().unwrap_or(0), digits, format!("{own}").len(), boxed.0 + misalignment];
}

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[kernel]
pub unsafe fn recursion(out: *mut u32) {
    *out.add(thread::index_1d() as usize) = fibonacci(thread::index_1d());
}

/// Each of these copies bytes of the heap that were never written.
#[kernel]
pub unsafe fn growing(out: *mut [usize; 3]) {
    let own = thread::index_1d() as usize;
    let mut pairs: Vec<Option<[usize; 4]>> = Vec::with_capacity(3);
    (0..own).for_each(|i| pairs.push((i % 3 == 0).then_some([i; 4])));
    pairs.reserve(100);
    let sum = core::hint::black_box(pairs.clone()).iter().flatten().map(|values| values[3]).sum();
    let text = format!("{own} and {:>20} and {:?}", own * own, pairs.first());
    *out.add(own) = [pairs.len(), sum, text.len()];
}

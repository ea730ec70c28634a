//! Writes one value wherever a contiguous mask is not 0.
//!
//! A thread takes 16-byte vectors of the array. It skips a vector that the mask leaves alone, and loads one only if the mask
//! splits it, so a sparse or a blocky mask costs little more than its own bytes. The two lanes of a 32-byte sector skip it only
//! together, since the L2 cache would have to read the rest of a sector that is partly written.

use super::spec::{FILL_VECTORS, FillArgs};
use crate::{
    collective::Warp,
    ops::{compact::spec::nonzero_tops, gather::spec::THREADS},
    simt::{self, Global},
    spec::number::Number,
};
use core::array;

/// The kernel for elements as wide as `T`.
///
/// # Safety
///
/// `array` and `mask` have `args.len` elements. The array is aligned to 16 bytes, and the mask to its bytes for one vector.
#[inline(always)]
pub unsafe fn fill<T: Number>(array: Global<u8>, mask: Global<u8>, args: &FillArgs) {
    simt::launch_bounds::<THREADS, 4>();
    let (size, len) = (size_of::<T>(), args.len as u32);
    let (elements, vectors) = (16 / size as u32, array.cast::<[u32; 4]>());
    let vector = |i: usize| {
        (simt::block_index()[0] * FILL_VECTORS as u32 + i as u32) * THREADS as u32 + simt::thread_index()
    };
    let (mut selects, mut old) = ([[0; 4]; FILL_VECTORS], [[0; 4]; FILL_VECTORS]);
    for i in 0..FILL_VECTORS {
        if vector(i) < len / elements {
            let from = mask.stepped(vector(i), elements);
            selects[i] = match size {
                1 => from.cast::<[u32; 4]>().read_words(),
                2 => from.cast::<u64>().read_words(),
                4 => from.cast::<u32>().read_words(),
                _ => from.cast::<u16>().read_words(),
            };
        }
    }
    let mut is_written = [false; FILL_VECTORS];
    for i in 0..FILL_VECTORS {
        selects[i] = widened(selects[i], size);
        let [a, b, c, d] = selects[i];
        let in_sector = Warp::full().ballot(a | b | c | d != 0) >> (Warp::full().lane() & !1) & 0b11;
        is_written[i] = (in_sector != 0) & (vector(i) < len / elements);
        if is_written[i] && a & b & c & d != u32::MAX {
            old[i] = vectors.at(vector(i) as usize).read_words();
        }
    }
    for i in 0..FILL_VECTORS {
        if is_written[i] {
            let new = |word: usize| (args.constant >> (word % 2 * 32)) as u32 & selects[i][word];
            vectors
                .at(vector(i) as usize)
                .write(array::from_fn(|word| new(word) | old[i][word] & !selects[i][word]));
        }
    }

    let rest = len - len % elements + simt::thread_index();
    if simt::block_index()[0] == 0 && rest < len && mask.at(rest as usize).read() != 0 {
        array.cast::<T>().at(rest as usize).write(T::from_word(args.constant));
    }
}

/// For the mask's `bytes` of one vector, all ones in each element of `size` bytes that is written.
#[inline(always)]
fn widened(bytes: [u32; 4], size: usize) -> [u32; 4] {
    array::from_fn(|word| {
        let ones = (nonzero_tops(bytes[word / size]) >> 7) * 0xff;
        // Each hexadecimal digit names the mask's byte for one byte of the word.
        let digit = |byte: usize| (((4 * word + byte) / size % 4) << (4 * byte)) as u32;
        simt::permute(ones, 0, digit(0) | digit(1) | digit(2) | digit(3))
    })
}

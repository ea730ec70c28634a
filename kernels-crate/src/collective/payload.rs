//! The values that threads exchange, and their view as 64-bit words.

use crate::simt::Shared;

/// A value that can move between threads as raw bits.
///
/// # Safety
///
/// The type has no padding, and every bit pattern is a valid value.
pub unsafe trait Payload: Copy {
    /// How many leading bytes carry information. Only these bytes move, and the receiver gets zeros for the others.
    const BYTES: usize = size_of::<Self>();
}

/// The largest value that a block-wide primitive can combine. It sets the size of their shared memory.
pub const MOST_BYTES: usize = 32;

/// The number of 64-bit words that move for each `T`.
pub const fn words<T: Payload>() -> usize {
    T::BYTES.div_ceil(8)
}

/// Word `index` of `value`, zero-extended. `index` is below [`words`].
#[inline(always)]
pub unsafe fn word<T: Payload>(value: &T, index: usize) -> u64 {
    let (mut word, from) = (0_u64, (&raw const *value).cast::<u8>().add(8 * index));
    from.copy_to_nonoverlapping((&raw mut word).cast(), (T::BYTES - 8 * index).min(8));
    word
}

/// The value whose words are `word(0)`, `word(1)` and so on.
#[inline(always)]
pub unsafe fn from_words<T: Payload>(mut word: impl FnMut(usize) -> u64) -> T {
    let mut value: T = core::mem::zeroed();
    for index in 0..words::<T>() {
        let (word, to) = (word(index), (&raw mut value).cast::<u8>().add(8 * index));
        to.copy_from_nonoverlapping((&raw const word).cast(), (T::BYTES - 8 * index).min(8));
    }
    value
}

/// Stores each word of `value` at `address(word)`. Callers give each word an array of its own, in which adjacent threads
/// are adjacent, so that there are no bank conflicts.
#[inline(always)]
pub unsafe fn store<T: Payload>(value: T, address: impl Fn(usize) -> Shared<u64>) {
    for index in 0..words::<T>() {
        address(index).write(word(&value, index));
    }
}

/// Loads what [`store`] has stored.
#[inline(always)]
pub unsafe fn load<T: Payload>(address: impl Fn(usize) -> Shared<u64>) -> T {
    from_words(|index| address(index).read())
}

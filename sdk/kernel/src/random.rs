//! Counter-based random numbers: Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as
//! 1, 2, 3" (SC11).

use core::ops::{Bound, RangeBounds};
use rand_core::{Infallible, TryRng, utils};

const ROUNDS: usize = 10;
const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
/// What each round adds to the key: the fractional parts of the golden ratio and of the square root of 3.
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// A stream of random numbers, which has the same bits on a GPU and on the CPU. It is not for cryptography.
///
/// Each `seed` has 2^64 independent streams. Making one costs nothing, so a kernel takes the stream of its own index, and
/// keeps no state between calls. For new numbers, call the kernel with another seed.
///
/// ```
/// use ironwarp_kernel::{Random, map};
///
/// #[map]
/// pub fn noisy(#[index] i: u64, x: f32, #[uniform] seed: u64) -> f32 {
///     x + 0.1 * Random::new(seed, i).normal_f32()
/// }
/// assert_eq!(noisy(5, 1.0, 7), noisy(5, 1.0, 7));
/// assert_ne!(noisy(5, 1.0, 7), noisy(6, 1.0, 7));
/// ```
///
/// It implements [`rand_core::Rng`], for the distributions of the `rand` crates.
#[derive(Clone, Debug)]
pub struct Random {
    /// Philox's key.
    seed: u64,
    /// The low and the high half of Philox's counter for the next block of four words.
    block: u64,
    stream: u64,
    /// The first `unused` are yet to be returned. They move down, since an index would put the array in local memory.
    words: [u32; 4],
    unused: u32,
}

impl Random {
    /// Stream number `stream` of `seed`.
    #[inline(always)]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, block: 0, stream, words: [0; 4], unused: 0 }
    }

    /// The same stream, from its block number `block` on. A block is four `u32`s.
    #[inline(always)]
    pub fn at_block(self, block: u64) -> Self {
        Self { block, unused: 0, ..self }
    }

    /// Any `u32`, with equal chance.
    #[inline(always)]
    pub fn u32(&mut self) -> u32 {
        if self.unused == 0 {
            (self.words, self.unused) = (philox(self.seed, [self.block, self.stream]), 4);
            self.block = self.block.wrapping_add(1);
        }
        let [first, second, third, fourth] = self.words;
        (self.words, self.unused) = ([second, third, fourth, 0], self.unused - 1);
        first
    }

    /// Any `u64`, with equal chance. Its low half is drawn first.
    #[inline(always)]
    pub fn u64(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u32()) << 32
    }

    /// Any integer in `range`, such as `1..=6`, with exactly equal chance.
    ///
    /// # Panics
    ///
    /// If the range is empty.
    #[inline(always)]
    #[track_caller]
    pub fn range<T: Integer>(&mut self, range: impl RangeBounds<T>) -> T {
        let end = |bound: Bound<&T>, inwards: i128, unbounded: T| match bound {
            Bound::Included(&end) => end.widen(),
            Bound::Excluded(&end) => end.widen() + inwards,
            Bound::Unbounded => unbounded.widen(),
        };
        let (least, greatest) = (end(range.start_bound(), 1, T::MIN), end(range.end_bound(), -1, T::MAX));
        assert!(least <= greatest, "the range is empty");
        let span = (greatest - least) as u64;
        let offset =
            if size_of::<T>() <= 4 { self.up_to_u32(span as u32).into() } else { self.up_to_u64(span) };
        T::narrow(least + i128::from(offset))
    }
}

/// Defines the method that draws from `0..=greatest`, by Lemire's multiplication. A draw is rejected if the low half of its
/// product shows that it is one of the surplus that would favour some results.
macro_rules! up_to {
    ($name:ident, $word:ident, $wide:ty) => {
        impl Random {
            #[inline(always)]
            fn $name(&mut self, greatest: $word) -> $word {
                loop {
                    let word = self.$word();
                    let Some(count) = core::num::NonZero::new(greatest.wrapping_add(1)) else { return word };
                    let product = <$wide>::from(word) * <$wide>::from(count.get());
                    // The surplus is less than `count`, so the first test nearly always saves the division.
                    if product as $word >= count.get()
                        || product as $word >= count.get().wrapping_neg() % count
                    {
                        return (product >> $word::BITS) as $word;
                    }
                }
            }
        }
    };
}
up_to!(up_to_u32, u32, u64);
up_to!(up_to_u64, u64, u128);

macro_rules! floats {
    ($float:ident, $word:ident, $normal:ident, $normal_pair:ident, $ln:path) => {
        impl Random {
            /// A number that is at least 0 and less than 1, from equally spaced values with equal chance.
            #[inline(always)]
            pub fn $float(&mut self) -> $float {
                const BITS: u32 = $float::MANTISSA_DIGITS;
                (self.$word() >> ($word::BITS - BITS)) as $float * (1.0 / (1_u64 << BITS) as $float)
            }

            /// A number from the normal distribution with mean 0 and variance 1.
            #[inline(always)]
            pub fn $normal(&mut self) -> $float {
                self.$normal_pair()[0]
            }

            /// Two independent numbers from that normal distribution, for the cost of one.
            #[inline(always)]
            pub fn $normal_pair(&mut self) -> [$float; 2] {
                // Marsaglia's polar method. Each device has its own `ln`, whereas `libm`'s is the same arithmetic on both.
                loop {
                    let (x, y) = (2.0 * self.$float() - 1.0, 2.0 * self.$float() - 1.0);
                    let square = x * x + y * y;
                    if square > 0.0 && square < 1.0 {
                        let scale = cuda_std::GpuFloat::sqrt(-2.0 * $ln(square) / square);
                        return [x * scale, y * scale];
                    }
                }
            }
        }
    };
}
floats!(f32, u32, normal_f32, normal_pair_f32, libm::logf);
floats!(f64, u64, normal_f64, normal_pair_f64, libm::log);

impl TryRng for Random {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.u32())
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.u64())
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

#[inline(always)]
fn philox(key: u64, counter: [u64; 2]) -> [u32; 4] {
    let halves = |wide: u64| [wide as u32, (wide >> 32) as u32];
    let (mut key, [mut a, mut b], [mut c, mut d]) = (halves(key), halves(counter[0]), halves(counter[1]));
    for _ in 0..ROUNDS {
        let [low_of_a, high_of_a] = halves(MULTIPLIERS[0] * u64::from(a));
        let [low_of_c, high_of_c] = halves(MULTIPLIERS[1] * u64::from(c));
        [a, b, c, d] = [high_of_c ^ b ^ key[0], low_of_c, high_of_a ^ d ^ key[1], low_of_a];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    [a, b, c, d]
}

/// An integer of up to 64 bits, which [`Random::range`] can draw.
pub trait Integer: Copy {
    /// The least value.
    const MIN: Self;
    /// The greatest value.
    const MAX: Self;

    /// The same value.
    fn widen(self) -> i128;
    /// The same value, which the type can hold.
    fn narrow(value: i128) -> Self;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Integer for $ty {
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;

            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
            #[inline(always)]
            fn narrow(value: i128) -> Self {
                value as Self
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

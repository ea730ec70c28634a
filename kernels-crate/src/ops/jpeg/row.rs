//! Loads and stores a thread's pixels, in a picture whose rows have any alignment.

use super::spec::args::PIXELS;
use crate::simt::Global;
use core::array::from_fn;

/// Byte `index` of `words`.
#[inline(always)]
pub fn byte(words: &[u32], index: usize) -> u32 {
    words[index / 4] >> (8 * (index % 4)) & 255
}

/// Packs the four bytes from `first` on into a word.
#[inline(always)]
pub fn word(first: usize, byte: impl Fn(usize) -> u32) -> u32 {
    byte(first) | byte(first + 1) << 8 | byte(first + 2) << 16 | byte(first + 3) << 24
}

/// [`PIXELS`] pixels of `C` channels, of which some or all may lie past the row's end.
pub struct ThreadPixels<const C: usize> {
    first: Global<u8>,
    /// The number of pixels from `first` to the row's end.
    left: i32,
}

impl<const C: usize> ThreadPixels<C> {
    #[inline(always)]
    pub fn new(picture: Global<u8>, width: u32, [x, y]: [u32; 2]) -> Self {
        let first = picture.stepped(y, width * C as u32).at(x as usize * C);
        Self { first, left: width as i32 - x as i32 }
    }

    #[inline(always)]
    fn is_in_vectors(&self) -> bool {
        self.left >= PIXELS as i32 && self.first.address().is_multiple_of(8)
    }

    /// Pixels past the row's end repeat its last.
    #[inline(always)]
    pub unsafe fn read(&self) -> [[u32; C]; PIXELS] {
        if self.is_in_vectors() {
            let vectors: [[u32; 2]; C] = from_fn(|i| self.first.cast::<[u32; 2]>().at(i).read());
            return from_fn(|i| from_fn(|channel| byte(vectors.as_flattened(), i * C + channel)));
        }
        from_fn(|i| {
            let pixel = self.first.skip(i64::from((i as i32).min(self.left - 1) * C as i32));
            from_fn(|channel| pixel.at(channel).read().into())
        })
    }

    #[inline(always)]
    pub unsafe fn write(&self, pixels: [[u32; C]; PIXELS]) {
        let sample = |index: usize| pixels[index / C][index % C];
        if self.is_in_vectors() {
            for i in 0..C {
                self.first.cast::<[u32; 2]>().at(i).write([word(8 * i, sample), word(8 * i + 4, sample)]);
            }
            return;
        }
        for index in 0..PIXELS * C {
            if ((index / C) as i32) < self.left {
                self.first.at(index).write(sample(index) as u8);
            }
        }
    }
}

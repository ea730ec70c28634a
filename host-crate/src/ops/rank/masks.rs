//! A footprint as masks of the words of bit planes. `spec/args.rs` says what a patch is.
//!
//! ```text
//! ┌────────┬────────┐   The source is sliced so that the window of a patch's first output starts at a patch's corner.
//! │  ▓▓▓▓▓▓│▓       │   That of the output 2 to the right starts 2 further right, as here, and so on. Each of the 32
//! │  ▓▓▓▓▓▓│▓       │   outputs thus has its own mask for each word, and the masks are the same for every patch.
//! ├────────┼────────┤
//! │  ▓▓▓▓▓▓│▓       │
//! └────────┴────────┘
//! ```

use super::{
    footprint::Footprint,
    spec::args::{PATCH_HEIGHT, PATCH_WIDTH},
};

/// A patch that the window of some output meets.
#[derive(Clone, Copy, Default)]
pub struct WindowMask {
    /// Its z, y and x, in patches from that of the outputs.
    pub place: [usize; 3],
    /// For each output, the patch's samples that are in its window.
    pub masks: [u32; 32],
}

/// How many patches the windows of a patch of outputs span, by z, y and x.
pub fn span(footprint: &Footprint) -> [usize; 3] {
    let [depth, height, width] = footprint.taps;
    [
        depth,
        (height + PATCH_HEIGHT - 1).div_ceil(PATCH_HEIGHT),
        (width + PATCH_WIDTH - 1).div_ceil(PATCH_WIDTH),
    ]
}

pub fn words(footprint: &Footprint) -> Vec<WindowMask> {
    let [deep, down, across] = span(footprint);
    let mut words = vec![WindowMask::default(); deep * down * across];
    for [z, y, x] in footprint.places() {
        for output in 0..32 {
            let (y, x) = (y + output / PATCH_WIDTH, x + output % PATCH_WIDTH);
            let place = [z, y / PATCH_HEIGHT, x / PATCH_WIDTH];
            let word = &mut words[(z * down + place[1]) * across + place[2]];
            word.place = place;
            word.masks[output] |= 1 << (y % PATCH_HEIGHT * PATCH_WIDTH + x % PATCH_WIDTH);
        }
    }
    words.retain(|word| word.masks != [0; 32]);
    words
}

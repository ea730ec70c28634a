//! Converts a footprint to the bit masks that radix selection starts from. `spec/args.rs` defines a *patch*.
//!
//! ```text
//! ┌────────┬────────┐   Four source patches, and the window of one output. The bit planes are offset so that
//! │  ▓▓▓▓▓▓│▓       │   the window of an output patch's first output starts at a source patch's corner. This
//! │  ▓▓▓▓▓▓│▓       │   output is 2 further right, and so is its window. Each of the 32 outputs has its own
//! ├────────┼────────┤   mask for each source patch, and the masks are the same for every output patch.
//! │  ▓▓▓▓▓▓│▓       │
//! └────────┴────────┘
//! ```

use super::{
    footprint::Footprint,
    spec::args::{PATCH_HEIGHT, PATCH_WIDTH},
};

/// One source patch that at least one output's window touches.
#[derive(Clone, Copy, Default)]
pub struct WindowMask {
    /// Its offset `[z, y, x]` from the output patch, in patches.
    pub place: [usize; 3],
    /// For each of the 32 outputs, a bit for each of this patch's samples that is in the output's window.
    pub masks: [u32; 32],
}

/// The extent `[z, y, x]`, in source patches, of all the windows of one output patch.
pub fn span(footprint: &Footprint) -> [usize; 3] {
    let [depth, height, width] = footprint.taps;
    [
        depth,
        (height + PATCH_HEIGHT - 1).div_ceil(PATCH_HEIGHT),
        (width + PATCH_WIDTH - 1).div_ceil(PATCH_WIDTH),
    ]
}

/// The masks of every source patch that the windows touch.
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

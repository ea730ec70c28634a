//! Stores a step's results straight from registers to global memory. A lane holds quads of rows `2g` and `2g + 1`, at columns
//! `4q..4q + 4` of each tile.

use super::strip::WarpStrip;
use crate::{
    collective::Warp,
    ops::filter::{
        mma::band::WarpQuads,
        results::{self, StoreAddress, SumQuad},
    },
    simt::{Global, pack_f16x2, permute},
};

pub struct OutputWriter<'a> {
    strip: &'a WarpStrip<'a>,
    /// The address of this lane's first quad of the band.
    first: Global<u8>,
    /// The columns from this lane's first to the last of the image.
    columns: i32,
}

impl<'a> OutputWriter<'a> {
    /// If it `is_transposed`, rows are written as columns.
    #[inline(always)]
    pub fn new(dst: Global<u8>, strip: &'a WarpStrip<'a>, is_transposed: bool) -> Self {
        let (args, quad, output) = (strip.args, 4 * strip.lane.thread_in_group(), strip.lane.first_output());
        let column = strip.left + if is_transposed { output } else { quad };
        let (x, y) = if is_transposed {
            (strip.first_output + quad, column)
        } else {
            (column, strip.first_output + strip.direction * output)
        };
        let row = dst.skip(i64::from(strip.image) * args.dst.image + i64::from(y) * args.dst.row);
        Self {
            strip,
            first: row.stepped(x as u32, args.results.sample_bytes),
            columns: args.columns - column,
        }
    }

    /// The addresses of this lane's two quads of tile 0, in the band's `group`th 16 rows.
    #[inline(always)]
    fn places(&self, group: i32) -> [StoreAddress; 2] {
        let strip = self.strip;
        [0, 1].map(|further| {
            let nth = 16 * group + further;
            let room = if strip.lane.first_output() < strip.height - nth { self.columns } else { 0 };
            StoreAddress::new(self.first.skip(i64::from(strip.direction * nth) * strip.args.dst.row), room)
        })
    }

    /// Stores the results of the vertical pass.
    ///
    /// # Safety
    ///
    /// The output is not transposed, and the band has that `group`.
    #[inline(always)]
    pub unsafe fn store<const T: usize>(&self, group: i32, quads: &WarpQuads<T>, may_be_nan: bool) {
        let places = self.places(group);
        let quad = |i: usize| (quads[i % T][i / T], places[i / T].further(16 * (i % T)));
        results::store(&self.strip.args.results, may_be_nan, 2 * T, quad);
    }

    /// The same for `u8` levels plus `BIAS`. A quad is only 4 bytes, so neighbouring lanes exchange quads of two tiles by a shuffle.
    /// Each then stores 8 bytes, and four lanes fill a whole 32-byte sector.
    ///
    /// # Safety
    ///
    /// As for [`store`](Self::store), and the whole warp calls this together.
    #[inline(always)]
    pub unsafe fn store_bytes<const T: usize>(&self, group: i32, quads: &WarpQuads<T>) {
        let word = |[a, b, c, d]: SumQuad| permute(pack_f16x2(a, b), pack_f16x2(c, d), 0x6420);
        let words: [[u32; 2]; T] = core::array::from_fn(|tile| quads[tile].map(word));
        let places = self.places(group);
        if self.strip.args.results.store_width < 8 {
            for i in 0..2 * T {
                results::one_by_one::<u8>(&[words[i % T][i / T]], places[i / T].further(16 * (i % T)));
            }
            return;
        }
        let lane = self.strip.lane.0;
        let is_odd = lane % 2 == 1;
        let shift = if is_odd { 12 } else { 0 };
        let places =
            places.map(|place| StoreAddress::new(place.start.at(shift as usize), place.room - shift));
        let sent = |i: usize| if is_odd { words[i / 2 * 2][i % 2] } else { words[i / 2 * 2 + 1][i % 2] };
        let others: [u32; T] = core::array::from_fn(|i| Warp::full().shuffle(sent(i), lane as u32 ^ 1));
        for i in 0..T {
            let (tile, row) = (i / 2 * 2, i % 2);
            let pair = [
                if is_odd { others[i] } else { words[tile][row] },
                if is_odd { words[tile + 1][row] } else { others[i] },
            ];
            results::at_once::<u8, 2>(pair, places[row].further(16 * tile));
        }
    }

    /// Stores the results of the horizontal pass transposed. A quad is four rows of one column, which become adjacent samples.
    ///
    /// # Safety
    ///
    /// The output is transposed, and the band has that `step`.
    #[inline(always)]
    pub unsafe fn store_transposed<const T: usize>(&self, step: i32, quads: &WarpQuads<T>) {
        let args = self.strip.args;
        let first = self.first.stepped(16 * step as u32, args.results.sample_bytes);
        let room = self.strip.height - 16 * step - 4 * self.strip.lane.thread_in_group();
        results::store(&args.results, true, 2 * T, |i| {
            let further = (i / 2 * 16 + i % 2) as i32;
            let room = if further < self.columns { room } else { 0 };
            (quads[i / 2][i % 2], StoreAddress::new(first.skip(i64::from(further) * args.dst.row), room))
        });
    }
}

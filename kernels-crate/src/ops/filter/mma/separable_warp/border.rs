//! Fills the columns of a stage that lie left or right of the image. A lane fills all 16 lines of one column at a time.

use super::strip::WarpStrip;
use crate::{
    ops::filter::mma::band::output_of,
    simt::{self, Global, Shared, WARP},
};
use core::{marker::PhantomData, mem::transmute_copy};

/// A column outside the image, and the column inside it that the border mode maps it to. Both count from the stage's column 0.
#[derive(Clone, Copy)]
struct BorderColumn {
    own: i32,
    /// It may lie outside the stage, and is then read from global memory. [`CONSTANT`] stands for the constant border.
    mapped: i32,
}

const CONSTANT: i32 = i32::MIN;

pub struct BorderColumns<'a, S> {
    strip: &'a WarpStrip<'a>,
    image: Global<u8>,
    /// How many columns are to be filled on the left, and how many on both sides.
    on_the_left: i32,
    count: i32,
    /// This lane's first column. Few filters have a halo wide enough for a second.
    first: BorderColumn,
    sample: PhantomData<S>,
}

impl<'a, S: Copy> BorderColumns<'a, S> {
    /// For floats, even the columns that no tap reaches are filled: stale shared memory may hold NaN, which zero weights would spread.
    #[inline(always)]
    pub fn new(image: Global<u8>, strip: &'a WarpStrip<'a>, is_float: bool) -> Self {
        let (args, shape) = (strip.args, &strip.args.stage);
        let most = |taps: i32| if is_float { i32::MAX } else { taps * args.channels };
        let on_the_left = (shape.before - strip.left).max(0).min(most(args.x.lead));
        let past_the_end = strip.left - shape.before + shape.columns - args.x.len * args.channels;
        let count = on_the_left + past_the_end.max(0).min(most(args.x.trail()));
        Self {
            strip,
            image,
            on_the_left,
            count,
            first: column(strip, strip.lane.0 - on_the_left),
            sample: PhantomData,
        }
    }

    /// # Safety
    ///
    /// The copies of `step` have arrived in `stage`. The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn fill(&self, stage: Shared<u8>, step: i32) {
        if self.count == 0 {
            return;
        }
        let (mut index, mut next) = (self.strip.lane.0, self.first);
        while index < self.count {
            self.fill_column(stage, step, next);
            index += WARP as i32;
            if index < self.count {
                next = column(self.strip, simt::opaque(index) - self.on_the_left);
            }
        }
        simt::sync_warp();
    }

    /// # Safety
    ///
    /// As for [`fill`](Self::fill).
    #[inline(always)]
    unsafe fn fill_column(&self, stage: Shared<u8>, step: i32, BorderColumn { own, mapped }: BorderColumn) {
        let (strip, args) = (self.strip, self.strip.args);
        // Opaque to LLVM, which would otherwise keep the offsets of all 16 lines in registers, even in warps that have no border.
        let (pitch, step) = (simt::opaque(args.stage.pitch), simt::opaque(step));
        let cell = |column: i32, line: usize| {
            stage.cast::<S>().at(column).cast::<u8>().at(line as i32 * pitch).cast::<S>()
        };
        let mut values: [S; 16] = [transmute_copy(&args.fill); 16];
        if (0..args.stage.columns).contains(&mapped) {
            values = core::array::from_fn(|line| cell(mapped, line).read());
        } else if mapped != CONSTANT {
            let top = self.image.cast::<S>().at((strip.left - args.stage.before + mapped) as usize);
            let row =
                |line: usize| args.y.source(strip.input(simt::opaque(16 * step + output_of(line as i32))));
            values = core::array::from_fn(|line| top.skip(i64::from(row(line)) * args.src.row).read());
        }
        (0..16).for_each(|line| cell(own, line).write(values[line]));
    }
}

/// The column `beyond` samples outside the image: on the left if that is negative, and otherwise on the right, from 0. A column
/// that no tap reaches gets the constant, which is finite.
#[inline(always)]
fn column(strip: &WarpStrip, beyond: i32) -> BorderColumn {
    let (args, x) = (strip.args, &strip.args.x);
    let edge = if beyond < 0 { 0 } else { x.len };
    let pixel = edge + args.channels_divisor.floor(beyond);
    let own = edge * args.channels + beyond - (strip.left - args.stage.before);
    let is_mapped = args.constant == 0 && (-x.lead..x.len + x.trail()).contains(&pixel);
    BorderColumn {
        own,
        mapped: if is_mapped { own + (x.source(pixel) - pixel) * args.channels } else { CONSTANT },
    }
}

//! The outputs that a warp writes, and the order in which it walks their rows.

use crate::{
    collective::Warp,
    ops::filter::mma::band::MmaLane,
    ops::filter::spec::{args::WarpMmaArgs, tuning::WARP_MMA_WARPS},
    simt::{self, WARP},
};

pub struct WarpStrip<'a> {
    pub args: &'a WarpMmaArgs,
    /// The warp's index within its thread block.
    pub warp: i32,
    pub lane: MmaLane,
    pub image: u32,
    /// The first column of output.
    pub left: i32,
    pub height: i32,
    pub upwards: bool,
    /// 1, or -1 if it is `upwards`.
    pub direction: i32,
    /// The first output row of the walk, and its first source row, which may lie outside the image.
    pub first_output: i32,
    pub first_input: i32,
}

impl<'a> WarpStrip<'a> {
    /// For strips of `columns` samples. A warp that has no work gets a height of 0.
    ///
    /// # Safety
    ///
    /// The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn new(args: &'a WarpMmaArgs, columns: usize, may_go_up: bool) -> Self {
        // The shuffle proves to ptxas that the index is warp-uniform, so that branches on it need no divergence handling.
        let warp = Warp::full().shuffle(simt::thread_index() / WARP as u32, 0);
        let index = simt::block_index()[0] * WARP_MMA_WARPS as u32 + warp;
        let [strips, bands, images] = args.warps.map(|count| count.max(1));
        let (strip, band, image) = (index % strips, index / strips % bands, index / strips / bands);
        let top = band as i32 * args.span;
        let height = if image < images { (args.rows - top).min(args.span).max(0) } else { 0 };
        let upwards = may_go_up && band % 2 == 1;
        let (direction, first_output, lead) =
            if upwards { (-1, top + height - 1, args.y.trail()) } else { (1, top, args.y.lead) };
        Self {
            args,
            warp: warp as i32,
            lane: MmaLane::own(),
            image,
            left: (strip * columns as u32) as i32,
            height,
            upwards,
            direction,
            first_output,
            first_input: args.top + first_output - direction * lead,
        }
    }

    /// The `nth` source row of the walk.
    #[inline(always)]
    pub fn input(&self, nth: i32) -> i32 {
        self.first_input + self.direction * nth
    }
}

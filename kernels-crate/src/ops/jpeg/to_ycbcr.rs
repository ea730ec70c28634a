//! From pixels to planes: converts RGB to YCbCr, and subsamples the chroma if the layout asks for that.
//!
//! Each plane's rows are padded by repeating the last column. Rows past the picture are not written: the encoder clamps
//! its row index.

use super::{
    picture::thread_number,
    row::{ThreadPixels, word},
    spec::{
        args::{EncodeArgs, PIXELS},
        colour,
    },
};
use crate::simt::Global;

#[inline(always)]
pub unsafe fn run(planes: Global<u8>, _: Global<u8>, picture: Global<u8>, args: &EncodeArgs) {
    let (layout, [width, height]) = (&args.layout, args.layout.size);
    let (threads_a_row, [across, down]) = (layout.blocks(0)[0].max(1), layout.luma);
    let [x, chroma_y] = [thread_number() % threads_a_row * PIXELS as u32, thread_number() / threads_a_row];
    if chroma_y * down >= height {
        return;
    }
    let write_row = |component: u32, y: u32, samples: &[u32; PIXELS]| {
        let words = [word(0, |i| samples[i]), word(4, |i| samples[i])];
        planes.at(layout.row(component, y) + x as usize).cast::<[u32; 2]>().write(words)
    };
    if layout.components() == 1 {
        return write_row(
            0,
            chroma_y,
            &ThreadPixels::<1>::new(picture, width, [x, chroma_y]).read().map(|[grey]| grey),
        );
    }

    let mut sums = [[0; PIXELS]; 2];
    for y in chroma_y * down..(chroma_y + 1) * down {
        let pixels = ThreadPixels::<3>::new(picture, width, [x, y.min(height - 1)]).read();
        let mut luma = [0; PIXELS];
        for i in 0..PIXELS {
            let converted = colour::to_ycbcr(pixels[i]);
            luma[i] = converted[0];
            sums[0][i] += converted[1];
            sums[1][i] += converted[2];
        }
        write_row(0, y, &luma);
    }
    for component in 1..3 {
        let sums = &sums[component as usize - 1];
        if across == 1 {
            write_row(component, chroma_y, sums);
        } else {
            let halved = word(0, |i| colour::halved(sums[2 * i] + sums[2 * i + 1], down, i as u32));
            planes.at(layout.row(component, chroma_y) + x as usize / 2).cast::<u32>().write(halved);
        }
    }
}

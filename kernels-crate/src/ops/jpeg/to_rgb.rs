//! From planes to pixels: upsamples the chroma where it is subsampled, and converts YCbCr to RGB.

use super::{
    picture::{DecodeContext, thread_number},
    row::{ThreadPixels, byte},
    spec::{
        args::{DecodeArgs, PIXELS},
        colour::{self, quarter_way},
    },
};
use crate::simt::Global;
use core::array::from_fn;

#[inline(always)]
pub unsafe fn run(memory: Global<u8>, args: &DecodeArgs) {
    let context = DecodeContext::find(memory, args);
    let layout = &context.picture.layout;
    let [width, height] = layout.size;
    let threads_a_row = width.div_ceil(PIXELS as u32).max(1);
    let [x, y] = [thread_number() % threads_a_row * PIXELS as u32, thread_number() / threads_a_row];
    if y >= height || context.has_failed() {
        return;
    }
    let luma = plane_row(&context, 0, y).at(x as usize).cast::<[u32; 2]>().read();
    if layout.components() == 1 {
        return ThreadPixels::<1>::new(context.pixels(), width, [x, y]).write(from_fn(|i| [byte(&luma, i)]));
    }
    let (blue, red) = (chroma(&context, 1, [x, y]), chroma(&context, 2, [x, y]));
    let mut pixels = [[0; 3]; PIXELS];
    for i in 0..PIXELS {
        pixels[i] = colour::to_rgb([byte(&luma, i), blue[i], red[i]]);
    }
    ThreadPixels::<3>::new(context.pixels(), width, [x, y]).write(pixels)
}

#[inline(always)]
fn plane_row(context: &DecodeContext, component: u32, y: u32) -> Global<u8> {
    context.at::<u8>(context.picture.planes, 0).at(context.picture.layout.row(component, y))
}

/// A chroma component at full resolution, for the pixels from `[x, y]` on. It is libjpeg's "fancy" triangle filter.
#[inline(always)]
unsafe fn chroma(context: &DecodeContext, component: u32, [x, y]: [u32; 2]) -> [u32; PIXELS] {
    let layout = &context.picture.layout;
    let (factors, [width, height]) = (layout.factors(component), layout.samples(component));
    let is_interpolated = colour::is_interpolated(factors, width);
    let [near, far] = match factors[1] {
        1 => [y; 2],
        _ if is_interpolated => colour::rows_around(y, height),
        _ => [y / 2; 2],
    };
    let (near, far) = (plane_row(context, component, near), plane_row(context, component, far));
    let finish = |i: usize, own: u32, other: u32| {
        (quarter_way(own, other) + colour::rounding(factors, [i as u32, y])) >> 4
    };

    if factors[0] == 1 {
        let read = |row: Global<u8>| row.at(x as usize).cast::<[u32; 2]>().read();
        let (near, far) = (read(near), read(far));
        return from_fn(|i| {
            let column = quarter_way(byte(&near, i), byte(&far, i));
            finish(i, column, column)
        });
    }
    // The thread's four chroma columns, with one more on either side. Columns past the picture repeat its last.
    let first = x / 2;
    let read = |row: Global<u8>| [row.at(first as usize).cast::<u32>().read()];
    let own = [read(near), read(far)];
    let beside = |x: u32| quarter_way(near.at(x as usize).read().into(), far.at(x as usize).read().into());
    let mut columns = [beside(first.max(1) - 1), 0, 0, 0, 0, beside((first + 4).min(width - 1))];
    for i in 0..4 {
        let is_inside = first + (i as u32) < width;
        columns[1 + i] = if is_inside { quarter_way(byte(&own[0], i), byte(&own[1], i)) } else { columns[5] };
    }
    from_fn(|i| {
        let own = columns[1 + i / 2];
        finish(i, own, if is_interpolated { columns[i / 2 + 2 * (i % 2)] } else { own })
    })
}

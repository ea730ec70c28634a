//! Decodes one 8x8 block in each thread: reads its AC coefficients from the stream, dequantises, applies the inverse
//! DCT, and writes 64 samples to the component's plane.

use super::{
    coefficients::{SharedCoefficients, WORDS},
    picture::{DecodeContext, own_block, thread_number},
    spec::{
        args::{BlockRecord, DecodeArgs},
        dct::{self, BLOCK, ZIGZAG},
        symbol::SHORT,
    },
    state::DC_LANE,
    stream::{GpuBitReader, HuffmanLookup},
};
use crate::{
    simt::{self, Global, shared},
    spec::unroll::unrolled,
};
use core::array::from_fn;

#[inline(always)]
pub unsafe fn run(memory: Global<u8>, args: &DecodeArgs) {
    let (context, component) = (DecodeContext::find(memory, args), simt::block_index()[1]);
    let layout = &context.picture.layout;
    let [across, down] = layout.blocks(component);
    if thread_number() - simt::thread_index() >= across * down || context.has_failed() {
        return;
    }
    let lookup = HuffmanLookup::stage::<1>(&context, 2 * component + 1, shared![u16; SHORT]);
    simt::sync_block();
    let Some((_, [x, y])) = own_block(layout) else { return };

    let ordinal = layout.ordinal(component, [x, y]);
    let record = context.at::<BlockRecord>(context.picture.records, ordinal).read();
    let coefficients = SharedCoefficients::new(shared![u32; WORDS]);
    coefficients.write_all(&[0; BLOCK]);
    coefficients.at(0).write(dc(&context, component, ordinal, record));
    read_ac(GpuBitReader::new(&context, record.position), lookup, coefficients);

    let quantisers = context.at::<[i32; 4]>(context.picture.quantisers, component * BLOCK as u32 / 4);
    let first_row = context.at::<u8>(context.picture.planes, 8 * x).at(layout.row(component, 8 * y));
    transform(&coefficients.read_all(), quantisers, first_row, layout.stride(component));
}

/// The block's DC coefficient: the sum of its component's DC differences, from the start of the restart interval to
/// this block.
#[inline(always)]
unsafe fn dc(context: &DecodeContext, component: u32, ordinal: u32, record: BlockRecord) -> i16 {
    let picture = &context.picture;
    let first =
        context.at::<BlockRecord>(picture.records, ordinal - ordinal % picture.interval.max(1)).read();
    let before =
        |piece: u32| (context.at::<u64>(picture.dc_sums, piece).read() >> (DC_LANE * component)) as u32;
    record.dc.wrapping_add(before(record.piece)).wrapping_sub(before(first.piece)) as i16
}

/// Reads the block's AC coefficients. `index.rs` has validated them, so this needs no checks.
#[inline(always)]
unsafe fn read_ac(mut reader: GpuBitReader, lookup: HuffmanLookup, coefficients: SharedCoefficients) {
    let mut reached = 1;
    while reached < BLOCK as u32 {
        let window = reader.window();
        let symbol = lookup.find(0, window);
        reader.skip(symbol);
        reached += symbol.advance();
        if symbol.size() != 0 {
            coefficients.at(reached - 1).write(symbol.number(window) as i16);
        }
    }
}

#[inline(always)]
unsafe fn transform(
    coefficients: &[i32; BLOCK],
    quantisers: Global<[i32; 4]>,
    first_row: Global<u8>,
    stride: usize,
) {
    let quantisers: [[i32; 4]; BLOCK / 4] = from_fn(|i| quantisers.at(i).read());
    let scaled = |place: usize| coefficients[place].wrapping_mul(quantisers[place / 4][place % 4]);
    let mut columns = [[0; 8]; 8];
    unrolled!(I < BLOCK, of 160, columns[I % 8][I / 8 % 8] = scaled(const { ZIGZAG[I % BLOCK] }));
    unrolled!(X < 8, of 8, columns[X] = dct::inverse_down(columns[X]));
    unrolled!(Y < 8, of 8, {
        first_row.at(Y * stride).cast::<[u32; 2]>().write(dct::inverse_across(from_fn(|x| columns[x][Y])))
    });
}

//! Encodes one 8x8 block in each thread, in three kernels: count the bits, find each block's offset, and write the
//! bits.
//!
//! The first and the last kernel both compute the DCT, so no coefficient is ever stored in global memory.

use super::{
    coefficients::{SharedCoefficients, WORDS},
    picture::{own_block, thread_number},
    spec::{
        args::{EncodeArgs, THREADS},
        coding::{BitString, EncodeTables, Quantiser, put_ac},
        dct::{self, BLOCK, ZIGZAG},
    },
};
use crate::{
    collective::{Block, atomic},
    simt::{self, Global, shared},
    spec::unroll::unrolled,
};
use core::{array::from_fn, mem::offset_of};

/// Stores each block's count of AC bits, and its DC coefficient.
#[inline(always)]
pub unsafe fn count_bits(memory: Global<u8>, tables: Global<u8>, _: Global<u8>, args: &EncodeArgs) {
    let Some((component, block)) = own_block(&args.layout) else { return };
    let encoder = BlockEncoder::new(memory, tables, args, component);
    let mut count = 0;
    let dc = encoder.put_ac(block, |bits| count += bits.count());
    encoder.measure(args.layout.ordinal(component, block)).write(count << 16 | u32::from(dc as u16));
}

/// Adds the bits of each block's DC difference, and scans the counts within each group of [`THREADS`] blocks.
#[inline(always)]
pub unsafe fn bit_offsets(memory: Global<u8>, tables: Global<u8>, _: Global<u8>, args: &EncodeArgs) {
    let (layout, ordinal) = (&args.layout, thread_number());
    let is_block = ordinal < layout.all_blocks();
    let mut count = 0;
    if is_block {
        let encoder =
            BlockEncoder::new(memory, tables, args, layout.component_at(ordinal % layout.phases().max(1)));
        count = encoder.dc_bits(ordinal).count() + (encoder.measure(ordinal).read() >> 16);
    }
    let before = Block::linear::<THREADS>().exclusive_scan(count, 0, |a, b| a + b);
    if is_block {
        memory.at(args.offsets as usize).cast::<u32>().at(ordinal as usize).write(before);
    }
    if simt::thread_index() == THREADS as u32 - 1 {
        group_of(memory, args, ordinal).write(u64::from(before + count));
    }
}

/// Writes each block's bits at its offset in the stream.
#[inline(always)]
pub unsafe fn write_bits(memory: Global<u8>, tables: Global<u8>, stream: Global<u8>, args: &EncodeArgs) {
    let Some((component, block)) = own_block(&args.layout) else { return };
    let (encoder, ordinal) =
        (BlockEncoder::new(memory, tables, args, component), args.layout.ordinal(component, block));
    let offset = memory.at(args.offsets as usize).cast::<u32>().at(ordinal as usize).read();
    let position = group_of(memory, args, ordinal).read() + u64::from(offset);

    let (mut packer, mut index) = (BitPacker::new((position % 32) as u32), (position / 32) as usize);
    // Adjacent blocks share a word but never a bit, and the stream starts as zeros, so an atomic addition acts as an
    // OR.
    let add = |index: usize, word: u32| {
        atomic::add_global(
            stream.cast::<u64>().at(index / 2).pointer(),
            u64::from(word.swap_bytes()) << (32 * (index % 2)),
        )
    };
    let mut put = |bits: BitString| {
        if let Some(word) = packer.put(bits) {
            add(index, word);
            index += 1;
        }
    };
    put(encoder.dc_bits(ordinal));
    encoder.put_ac(block, put);
    if let (word, 1..) = packer.rest() {
        add(index, word);
    }
}

#[inline(always)]
fn group_of(memory: Global<u8>, args: &EncodeArgs, ordinal: u32) -> Global<u64> {
    memory.at(args.groups as usize).cast::<u64>().at(ordinal as usize / THREADS)
}

/// Encodes the blocks of one component.
struct BlockEncoder<'a> {
    memory: Global<u8>,
    tables: Global<u8>,
    args: &'a EncodeArgs,
    component: u32,
}

impl<'a> BlockEncoder<'a> {
    #[inline(always)]
    fn new(memory: Global<u8>, tables: Global<u8>, args: &'a EncodeArgs, component: u32) -> Self {
        Self {
            memory,
            tables: tables.at(component.min(1) as usize * size_of::<EncodeTables>()),
            args,
            component,
        }
    }

    #[inline(always)]
    fn measure(&self, ordinal: u32) -> Global<u32> {
        self.memory.at(self.args.measures as usize).cast::<u32>().at(ordinal as usize)
    }

    /// The code of a block's DC difference. Every block's DC coefficient must have been stored.
    #[inline(always)]
    unsafe fn dc_bits(&self, ordinal: u32) -> BitString {
        let dc = |ordinal: u32| i32::from(self.measure(ordinal).read() as i16);
        let difference = dc(ordinal) - self.args.layout.previous(self.component, ordinal).map_or(0, dc);
        let codes = self.tables.at(offset_of!(EncodeTables, dc)).cast::<BitString>();
        BitString::of_number(difference, |size| codes.at(size as usize).read())
    }

    /// Transforms `block`, passes the codes of its AC coefficients to `put`, and returns its DC coefficient.
    #[inline(always)]
    unsafe fn put_ac(&self, block: [u32; 2], put: impl FnMut(BitString)) -> i32 {
        let real = self.args.layout.real_block(self.component, block);
        let values = self.transform(real);
        let coefficients = SharedCoefficients::new(shared![u32; WORDS]);
        coefficients.write_all(&values);
        let mut halves = [0_u32; 2];
        unrolled!(I < BLOCK, of 160, halves[I / 32 % 2] |= u32::from(values[I % BLOCK] != 0) << (I % 32));
        let is_real = real[0] == block[0] && real[1] == block[1];
        let nonzero = if is_real { u64::from(halves[1]) << 32 | u64::from(halves[0]) } else { 0 };
        let codes = self.tables.at(offset_of!(EncodeTables, ac)).cast::<BitString>();
        put_ac(
            nonzero,
            |place| coefficients.at(place).read().into(),
            |symbol| codes.at(symbol as usize).read(),
            put,
        );
        values[0]
    }

    /// The block's quantised DCT coefficients, in zigzag order.
    #[inline(always)]
    unsafe fn transform(&self, [x, y]: [u32; 2]) -> [i32; BLOCK] {
        let layout = &self.args.layout;
        let last_row = layout.samples(self.component)[1] - 1;
        let samples: [[u32; 2]; 8] = from_fn(|row| {
            let start = layout.row(self.component, (8 * y + row as u32).min(last_row));
            self.memory.at(start).cast::<[u32; 2]>().at(x as usize).read()
        });
        let (mut rows, mut columns) = ([[0; 8]; 8], [[0; 8]; 8]);
        unrolled!(Y < 8, of 8, rows[Y] = dct::forward_across(samples[Y]));
        unrolled!(X < 8, of 8, columns[X] = dct::forward_down(from_fn(|y| rows[y][X])));

        let quantisers = self.tables.at(offset_of!(EncodeTables, quantisers)).cast::<[Quantiser; 4]>();
        let quantisers: [[Quantiser; 4]; BLOCK / 4] = from_fn(|i| quantisers.at(i).read());
        let mut values = [0; BLOCK];
        unrolled!(I < BLOCK, of 160, {
            let place = const { ZIGZAG[I % BLOCK] };
            values[place] = quantisers[place / 4][place % 4].apply(columns[I % 8][I / 8 % 8])
        });
        values
    }
}

/// Packs codes into 32-bit words, most significant bit first.
struct BitPacker {
    held: u64,
    count: u32,
}

impl BitPacker {
    /// The first word starts with `zeros` zero bits, which belong to the previous block.
    #[inline(always)]
    fn new(zeros: u32) -> Self {
        Self { held: 0, count: zeros }
    }

    /// Appends `bits`, and returns a word if they complete one.
    #[inline(always)]
    fn put(&mut self, bits: BitString) -> Option<u32> {
        self.held = self.held << bits.count() | u64::from(bits.value());
        let count = self.count + bits.count();
        self.count = count % 32;
        (count >= 32).then_some((self.held >> self.count) as u32)
    }

    /// The incomplete last word, padded with zeros, and the number of its bits that are in use.
    #[inline(always)]
    fn rest(&self) -> (u32, u32) {
        ((self.held << (32 - self.count)) as u32, self.count)
    }
}

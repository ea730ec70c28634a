//! One block of a banded product, for each type of sample.
//!
//! A product takes sixteen inputs of eight lines to sixteen outputs of each. Lane `4 * g + q` brings the inputs
//! `4 * q ..` to `4 * q + 3` of line `g`. It gets the outputs [`Lane::output`] and the next, of lines `2 * q` and
//! `2 * q + 1`. A weight depends only on how far an input lies from an output, so each lane looks its own up in a
//! short [`Table`].
//!
//! An operand of `mma` has 11 bits, which is enough for `u8`. Wider samples and their weights are split into a high and
//! a low part, and take three products (Ootomo and Yokota, arXiv 2203.03341). Tensor cores cut their sums off rather than
//! round them, so each block starts from zero, and an ordinary addition joins it to the others.

use crate::{
    float16::f16,
    ops::filter::{results::Quad, spec::tuning::table_entries},
    simt::{self, Shared, WARP, pack_f16x2, permute},
};

/// `[2 * second output + second line]`.
pub type Sums = [f32; 4];

/// A warp's `T` tiles of 16 by 16 sums, each as two sets of eight lines.
pub type Tiles<const T: usize> = [[Sums; 2]; T];
/// The same, as this lane's two quads of each. Those of one pass's result lie along the other pass's lines.
pub type Quads<const T: usize> = [[Quad; 2]; T];

/// A thread's place in its warp.
#[derive(Clone, Copy)]
pub struct Lane(pub i32);

impl Lane {
    /// The shuffle keeps it in a register. ptxas would otherwise read a slow special one wherever it is needed.
    ///
    /// # Safety
    ///
    /// The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn own() -> Self {
        let lane = simt::thread_index() % WARP as u32;
        Self((simt::shuffle(lane, lane) % WARP as u32) as i32)
    }

    /// Its `g`.
    #[inline(always)]
    pub fn line(self) -> i32 {
        self.0 / 4
    }

    /// Its `q`.
    #[inline(always)]
    pub fn quad(self) -> i32 {
        self.0 % 4
    }

    /// The first of its two outputs.
    #[inline(always)]
    pub fn output(self) -> i32 {
        output_of(self.line())
    }

    /// The entry of a table for that output, and its first input of block 0.
    #[inline(always)]
    pub fn entry(self) -> i32 {
        16 + 4 * self.quad() - self.output()
    }
}

/// Which of sixteen outputs row `row` of a product's matrix stands for.
#[inline(always)]
pub fn output_of(row: i32) -> i32 {
    (row & 7) * 2 + (row >> 3)
}

/// A lane's weights of one block, as pairs of `f16`.
pub type Halves = [u32; 4];
/// Where those lie, from the lane's own entry on, in a plane whose entries are a weight and the next.
pub const HALVES: [i32; 4] = [0, -1, 2, 1];

/// The weights of a window, as planes of `tuning::table_entries` entries each. What those are depends on the sample.
#[derive(Clone, Copy)]
pub struct Table {
    pub start: Shared<u8>,
    pub blocks: i32,
    pub lane: Lane,
}

impl Table {
    /// This lane's entry of `plane` for `block`.
    #[inline(always)]
    unsafe fn entry<T: Copy>(&self, plane: i32, block: i32) -> Shared<T> {
        // Hidden, or the place of each block of each plane would take a register throughout.
        let own = self.start.cast::<T>().at(simt::opaque(self.lane.entry()));
        own.at(plane * table_entries(self.blocks as usize) as i32).at(16 * block)
    }

    /// # Safety
    ///
    /// The table has that plane and block.
    #[inline(always)]
    unsafe fn halves(&self, plane: i32, block: i32) -> Halves {
        HALVES.map(|further| self.entry::<u32>(plane, block).at(further).read())
    }

    /// From a plane whose entries are whole operands of TF32: those for the first two of a lane's inputs, and the others.
    ///
    /// # Safety
    ///
    /// The table has that plane and block.
    #[inline(always)]
    unsafe fn singles(&self, plane: i32, block: i32) -> [[u32; 4]; 2] {
        [0, 2].map(|further| self.entry::<[u32; 4]>(plane, block).at(further).read())
    }
}

/// A type of sample, with the products that keep its bound.
pub trait Banded: Copy {
    /// Whether it can be NaN or infinite, which zeros beside the band would spread.
    const IS_FLOAT: bool;
    /// What sums start from. The compiler can leave out an addition to -0.
    const NOTHING: f32 = -0.0;
    type Weights: Copy;
    /// A lane's four inputs.
    type Inputs: Copy;

    /// # Safety
    ///
    /// The table is for this type, and has the block.
    unsafe fn weights(table: &Table, block: i32) -> Self::Weights;

    /// # Safety
    ///
    /// `from` is aligned to four samples.
    unsafe fn load(from: Shared<Self>, is_signed: bool) -> Self::Inputs;

    /// The sums of one pass, as the inputs of the next.
    fn split(values: Quad) -> Self::Inputs;

    /// # Safety
    ///
    /// The whole warp calls this together.
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Sums) -> Sums;

    /// As [`add_product`](Self::add_product) for two sets of lines in each of `T` tiles, but no input meets a weight that
    /// is not its own. Only floats need that.
    ///
    /// # Safety
    ///
    /// As for the other two.
    #[inline(always)]
    unsafe fn add_strictly<const T: usize>(
        _: &Table,
        _block: i32,
        _: &[[Self::Inputs; 2]; T],
        _: &mut Tiles<T>,
    ) {
    }
}

/// A byte in the low half of an `f16` is the subnormal `byte * 2^-24`.
impl Banded for u8 {
    const IS_FLOAT: bool = false;
    const NOTHING: f32 = 0.0;
    type Weights = Halves;
    type Inputs = [u32; 2];

    #[inline(always)]
    unsafe fn weights(table: &Table, block: i32) -> Halves {
        table.halves(0, block)
    }

    #[inline(always)]
    unsafe fn load(from: Shared<u8>, _: bool) -> [u32; 2] {
        let word = from.cast::<u32>().read();
        [permute(word, 0, 0x4140), permute(word, 0, 0x4342)]
    }

    #[inline(always)]
    fn split([a, b, c, d]: Quad) -> [u32; 2] {
        [pack_f16x2(a, b), pack_f16x2(c, d)]
    }

    #[inline(always)]
    unsafe fn add_product(weights: &Halves, inputs: &[u32; 2], sums: Sums) -> Sums {
        simt::mma(*weights, *inputs, sums)
    }
}

#[derive(Clone, Copy)]
pub struct Parts<T> {
    high: T,
    low: T,
}

#[inline(always)]
fn add(sums: Sums, part: Sums) -> Sums {
    core::array::from_fn(|i| sums[i] + part[i])
}

/// The parts of a sample are its two bytes, in units of 2^-24.
impl Banded for u16 {
    const IS_FLOAT: bool = false;
    type Weights = Parts<Halves>;
    type Inputs = Parts<[u32; 2]>;

    #[inline(always)]
    unsafe fn weights(table: &Table, block: i32) -> Self::Weights {
        Parts { high: table.halves(0, block), low: table.halves(1, block) }
    }

    #[inline(always)]
    unsafe fn load(from: Shared<u16>, is_signed: bool) -> Self::Inputs {
        const TIMES_256: u32 = 0x5c00_5c00;
        // Flipping the sign adds 32768 levels, and the offset takes them away again.
        let (sign, offset) = if is_signed { (0x8000_8000, 0x9800_9800) } else { (0, 0) };
        let words = from.cast::<[u32; 2]>().read();
        Parts {
            high: words.map(|word| simt::fma_f16x2(permute(word ^ sign, 0, 0x4341), TIMES_256, offset)),
            low: words.map(|word| word & 0x00ff_00ff),
        }
    }

    #[inline(always)]
    fn split(values: Quad) -> Self::Inputs {
        let high = u8::split(values);
        let rest = |i: usize| values[i] - simt::f16_to_f32((high[i / 2] >> (i % 2 * 16)) as u16);
        Parts { high, low: u8::split(core::array::from_fn(rest)) }
    }

    #[inline(always)]
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Sums) -> Sums {
        let part = simt::mma(weights.low, inputs.high, [0.0; 4]);
        let part = simt::mma(weights.high, inputs.low, part);
        add(sums, simt::mma(weights.high, inputs.high, part))
    }
}

/// A sample whose sums may need all the range of `f32`.
pub trait Single: Copy {
    /// # Safety
    ///
    /// `from` is aligned to four samples.
    unsafe fn read_quad(from: Shared<Self>) -> Quad;
}

impl Single for f32 {
    #[inline(always)]
    unsafe fn read_quad(from: Shared<f32>) -> Quad {
        from.cast::<Quad>().read()
    }
}

impl Single for f16 {
    #[inline(always)]
    unsafe fn read_quad(from: Shared<f16>) -> Quad {
        let words = from.cast::<[u32; 2]>().read();
        core::array::from_fn(|i| simt::f16_to_f32((words[i / 2] >> (i % 2 * 16)) as u16))
    }
}

#[inline(always)]
fn in_parts(values: Quad) -> Parts<Quad> {
    Parts { high: values, low: values.map(|value| value - f32::from_bits(value.to_bits() & 0xffff_e000)) }
}

/// The parts are TF32. The table has the weights' two parts, and then the weights as `f32`, with NaN where there is no tap.
impl<S: Single> Banded for S {
    const IS_FLOAT: bool = true;
    type Weights = Parts<[[u32; 4]; 2]>;
    /// The high part is the whole sample, since a product ignores its last bits.
    type Inputs = Parts<Quad>;

    #[inline(always)]
    unsafe fn weights(table: &Table, block: i32) -> Self::Weights {
        Parts { high: table.singles(0, block), low: table.singles(1, block) }
    }

    #[inline(always)]
    unsafe fn load(from: Shared<S>, _: bool) -> Self::Inputs {
        in_parts(S::read_quad(from))
    }

    #[inline(always)]
    fn split(values: Quad) -> Self::Inputs {
        // The multiplication leaves each in the register that `mma` wants. ptxas would move it there for every product.
        in_parts(values.map(|value| simt::scale_f32(value, 1.0)))
    }

    #[inline(always)]
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Sums) -> Sums {
        let (high, low) = (|i: usize| inputs.high[i].to_bits(), |i: usize| inputs.low[i].to_bits());
        let mut part = [0.0; 4];
        for pair in 0..2 {
            part = simt::mma_tf32(weights.low[pair], [high(2 * pair), high(2 * pair + 1)], part);
            part = simt::mma_tf32(weights.high[pair], [low(2 * pair), low(2 * pair + 1)], part);
        }
        for pair in 0..2 {
            part = simt::mma_tf32(weights.high[pair], [high(2 * pair), high(2 * pair + 1)], part);
        }
        add(sums, part)
    }

    #[inline(always)]
    unsafe fn add_strictly<const T: usize>(
        table: &Table,
        block: i32,
        inputs: &[[Self::Inputs; 2]; T],
        sums: &mut Tiles<T>,
    ) {
        // The two planes of operands are as long as eight of single weights.
        let first = table.entry::<f32>(8, block).at(-4 * table.lane.quad());
        for quad in 0..simt::opaque(4) {
            for i in 0..4 {
                let own = first.at(4 * quad + i as i32);
                let weights = [own.read(), own.at(-1).read()];
                for n in 0..4 * T {
                    let (tile, set, line) = (n / 4, n / 2 % 2, n % 2);
                    let owner = 4 * (2 * table.lane.quad() + line as i32) + quad;
                    let input =
                        f32::from_bits(simt::shuffle(inputs[tile][set].high[i].to_bits(), owner as u32));
                    for output in 0..2 {
                        let sum = &mut sums[tile][set][2 * output + line];
                        if !weights[output].is_nan() {
                            *sum = simt::fma_f32(weights[output], input, *sum);
                        }
                    }
                }
            }
        }
    }
}

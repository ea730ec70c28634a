//! One block of a filter as an MMA, for each type of sample.
//!
//! A 1-D filter is a product with a band (Toeplitz) matrix. With the three taps `a b c`:
//!
//! ```text
//!              block 0                           block 1
//! input        0 1 2 3 4 5 6 7 8 9 . . . . . 15  16 . . . . . . . . . . . . . 31
//! output 0   | a b c 0 0 0 0 0 0 0 0 0 0 0 0 0 | 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 |
//! output 1   | 0 a b c 0 0 0 0 0 0 0 0 0 0 0 0 | 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 |    weight = taps[input - output]
//!   ...      |                                 |                                 |
//! output 15  | 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 a | b c 0 0 0 0 0 0 0 0 0 0 0 0 0 0 |
//! ```
//!
//! One `mma.m16n8k16` computes `D += A * B`. A is one 16x16 *block* of that matrix. Each of B's 8 columns holds 16 inputs of
//! one *line*, which is an image row in a horizontal pass and an image column in a vertical one. D holds 16 outputs of each line.
//!
//! # Fragments
//!
//! The PTX ISA fixes which elements each lane holds, in terms of `g = lane / 4` (`groupID`) and `q = lane % 4`
//! (`threadID_in_group`). But a matrix product does not care how its indices are numbered, so we renumber two of them to make
//! each lane's elements adjacent in the image:
//!
//! | Index | The lane's, by the ISA | We let them stand for |
//! |---|---|---|
//! | k: A's columns, B's rows | `2q`, `2q + 1`, `2q + 8`, `2q + 9` | inputs `4q`, `4q + 1`, `4q + 2`, `4q + 3` |
//! | m: A's and D's rows | `g`, `g + 8` | outputs `2g`, `2g + 1` (see [`output_of`]) |
//! | n: B's and D's columns | `g` in B; `2q`, `2q + 1` in D | lines, unchanged |
//!
//! So a lane **supplies** four adjacent inputs of line `g`, which is one vector load. It **receives** outputs `2g` and `2g + 1`
//! of lines `2q` and `2q + 1`.
//!
//! TF32 has only `m16n8k8`, where a lane's k are `q` and `q + 4`. A block then takes two MMAs. In the first those k stand for
//! inputs `4q` and `4q + 1`, and in the second for `4q + 2` and `4q + 3`.
//!
//! A *tile* is 16 outputs of 16 lines, and a warp holds `T` tiles side by side. A *quad* is four adjacent `f32` in one lane.
//!
//! A is never stored as a matrix. A weight depends only on `input - output`, so each lane gathers its fragment from a short
//! [`ToeplitzTable`] in which entry `16 + input - output` holds that weight. The 16 keeps indices from being negative.
//!
//! # Precision
//!
//! An `f16` or TF32 operand has 11 significant bits. That holds a `u8` exactly. Its weights and horizontal sums are
//! rounded, which the host checks against the bound of 0.75 levels (docs/accuracy.md has each type's bound). Wider samples and
//! their weights are each split into `high + low`, and take three products: `w.low * x.high + w.high * x.low + w.high * x.high` (Ootomo and Yokota,
//! arXiv 2203.03341). Tensor cores truncate when they accumulate, which would bias a long sum. For these types each block
//! therefore starts from zero, and an ordinary, rounding `f32` addition adds it to the total.
//!
//! | Sample | Operands | MMAs for a block |
//! |---|---|---|
//! | `u8` | `f16` | 1 |
//! | `u16`, `i16` | `f16`, high and low | 3 |
//! | `f16`, `f32` | TF32, high and low; `m16n8k8` takes half a block | 6 |
//!
//! # Scales
//!
//! An integer is never converted. Its byte becomes the low byte of an `f16`, which is then the subnormal `byte * 2^-24`. One
//! `f16` weight cannot undo so large a factor, so the host shares it between the two passes. For a blur, roughly:
//!
//! ```text
//! level * 2^-24  --horizontal weights * 2^15-->  level * 2^-9  --vertical weights * 2^9-->  level
//! ```
//!
//! The horizontal sums, which [`MmaSample::split`] turns into operands again, are thus at most 128 even for `u16`, and fit `f16`.

use crate::{
    collective::Warp,
    float16::f16,
    ops::filter::{results::SumQuad, spec::tuning::table_entries},
    simt::{self, Shared, WARP, pack_f16x2, permute},
};

/// A lane's D fragment. Element `2 * o + l` is output `2g + o` of line `2q + l`.
pub type Accumulator = [f32; 4];

/// A lane's part of `T` tiles of 16x16 sums: `[tile][set]`. A tile has 16 lines and an MMA takes 8, hence two *sets* of lines.
pub type WarpAccumulators<const T: usize> = [[Accumulator; 2]; T];
/// The same sums regrouped as `[tile][o]`: output `2g + o` of four adjacent lines. See `separable_warp/passes.rs`.
pub type WarpQuads<const T: usize> = [[SumQuad; 2]; T];

/// A thread's lane index within its warp.
#[derive(Clone, Copy)]
pub struct MmaLane(pub i32);

impl MmaLane {
    /// The shuffle pins the index in a register. ptxas would otherwise read the slow special register `%tid` at every use.
    ///
    /// # Safety
    ///
    /// The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn own() -> Self {
        let lane = simt::thread_index() % WARP as u32;
        Self((Warp::full().shuffle(lane, lane) % WARP as u32) as i32)
    }

    /// `g`, which is `groupID` in the PTX ISA: the line whose inputs this lane supplies.
    #[inline(always)]
    pub fn group_id(self) -> i32 {
        self.0 / 4
    }

    /// `q`, which is `threadID_in_group` in the PTX ISA: this lane supplies inputs `4q..4q + 4`.
    #[inline(always)]
    pub fn thread_in_group(self) -> i32 {
        self.0 % 4
    }

    /// `2g`, the first of the two outputs that this lane receives.
    #[inline(always)]
    pub fn first_output(self) -> i32 {
        output_of(self.group_id())
    }

    /// The index in a [`ToeplitzTable`] of the weight between input `4q` of block 0 and output `2g`.
    #[inline(always)]
    pub fn entry(self) -> i32 {
        16 + 4 * self.thread_in_group() - self.first_output()
    }
}

/// The output that row `row` of A and D stands for: rows 0 to 7 are the even outputs, and rows 8 to 15 the odd ones.
#[inline(always)]
pub fn output_of(row: i32) -> i32 {
    (row & 7) * 2 + (row >> 3)
}

/// A lane's A fragment: four registers, each with the `f16` weights of two adjacent inputs for one output.
pub type WeightFragment = [u32; 4];
/// The table entries of those four registers, relative to [`MmaLane::entry`]. In order, they are for input `4q` and output
/// `2g`, input `4q` and output `2g + 1`, input `4q + 2` and output `2g`, and input `4q + 2` and output `2g + 1`.
pub const FRAGMENT_ENTRIES: [i32; 4] = [0, -1, 2, 1];

/// One pass's weights in shared memory: one or more *planes*, each with `16 * blocks + 16` entries.
///
/// | Sample | Planes | An entry |
/// |---|---|---|
/// | `u8` | The weights | Two `f16`: a weight and the next |
/// | `u16` | Their high parts, their low parts | The same |
/// | Floats | High parts, low parts | Four TF32, a whole A fragment: for entry `e`, the weights `e`, `e - 1`, `e + 1` and `e` |
/// | | Then the unsplit weights | One `f32`, which is NaN where there is no tap or a zero one |
#[derive(Clone, Copy)]
pub struct ToeplitzTable {
    pub start: Shared<u8>,
    pub blocks: i32,
    pub lane: MmaLane,
}

impl ToeplitzTable {
    /// The address of this lane's entry for `block`. Both entries and planes are counted as if every entry were a `T`.
    #[inline(always)]
    unsafe fn entry<T: Copy>(&self, plane: i32, block: i32) -> Shared<T> {
        // Opaque to LLVM, which would otherwise hoist the address of every block and plane out of the main loop, and raise
        // register pressure.
        let own = self.start.cast::<T>().at(simt::opaque(self.lane.entry()));
        own.at(plane * table_entries(self.blocks as usize) as i32).at(16 * block)
    }

    /// The `f16` A fragment of `block`.
    ///
    /// # Safety
    ///
    /// The table has that plane and block.
    #[inline(always)]
    unsafe fn halves(&self, plane: i32, block: i32) -> WeightFragment {
        FRAGMENT_ENTRIES.map(|further| self.entry::<u32>(plane, block).at(further).read())
    }

    /// The two TF32 A fragments of `block`: for inputs `4q` and `4q + 1`, and for inputs `4q + 2` and `4q + 3`.
    ///
    /// # Safety
    ///
    /// The table has that plane and block.
    #[inline(always)]
    unsafe fn singles(&self, plane: i32, block: i32) -> [[u32; 4]; 2] {
        [0, 2].map(|further| self.entry::<[u32; 4]>(plane, block).at(further).read())
    }
}

/// A type of sample, with the sequence of MMAs that keeps its error bound.
pub trait MmaSample: Copy {
    /// Whether a sample can be NaN or infinite. The zeros outside the band would spread such a sample, since `0 * NaN` is NaN.
    const IS_FLOAT: bool;
    /// The initial value of an accumulator. `-0 + x` is `x` for every `x`, so the compiler drops the first addition.
    const NOTHING: f32 = -0.0;
    /// A lane's A fragments for one block.
    type Weights: Copy;
    /// A lane's B fragments: four adjacent inputs of one line.
    type Inputs: Copy;

    /// # Safety
    ///
    /// The table is for this type, and has the block.
    unsafe fn weights(table: &ToeplitzTable, block: i32) -> Self::Weights;

    /// # Safety
    ///
    /// `from` is aligned to four samples.
    unsafe fn load(from: Shared<Self>, is_signed: bool) -> Self::Inputs;

    /// Converts four sums of the horizontal pass to inputs of the vertical pass.
    fn split(values: SumQuad) -> Self::Inputs;

    /// Returns `sums + weights * inputs`.
    ///
    /// # Safety
    ///
    /// The whole warp calls this together.
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Accumulator) -> Accumulator;

    /// The FMA fallback for floats. It adds the same product as [`add_product`](Self::add_product), for both sets of `T` tiles,
    /// but multiplies only where there is a tap, so NaN stays within its window. Integers never need it.
    ///
    /// # Safety
    ///
    /// The table is for this type and has the block, and the whole warp calls this together.
    #[inline(always)]
    unsafe fn add_with_fma<const T: usize>(
        _: &ToeplitzTable,
        _block: i32,
        _: &[[Self::Inputs; 2]; T],
        _: &mut WarpAccumulators<T>,
    ) {
    }
}

/// A sample is the low byte of an `f16`: see "Scales" above. The byte permutes (`prmt`) zero-extend two bytes to two `f16`.
impl MmaSample for u8 {
    const IS_FLOAT: bool = false;
    // The MMA adds onto the sums itself, so there is no addition to drop.
    const NOTHING: f32 = 0.0;
    type Weights = WeightFragment;
    type Inputs = [u32; 2];

    #[inline(always)]
    unsafe fn weights(table: &ToeplitzTable, block: i32) -> WeightFragment {
        table.halves(0, block)
    }

    #[inline(always)]
    unsafe fn load(from: Shared<u8>, _: bool) -> [u32; 2] {
        let word = from.cast::<u32>().read();
        [permute(word, 0, 0x4140), permute(word, 0, 0x4342)]
    }

    #[inline(always)]
    fn split([a, b, c, d]: SumQuad) -> [u32; 2] {
        [pack_f16x2(a, b), pack_f16x2(c, d)]
    }

    #[inline(always)]
    unsafe fn add_product(weights: &WeightFragment, inputs: &[u32; 2], sums: Accumulator) -> Accumulator {
        simt::mma(*weights, *inputs, sums)
    }
}

/// A value split into `high + low`, each of which fits an MMA operand.
#[derive(Clone, Copy)]
pub struct HighLow<T> {
    high: T,
    low: T,
}

#[inline(always)]
fn add(sums: Accumulator, part: Accumulator) -> Accumulator {
    core::array::from_fn(|i| sums[i] + part[i])
}

/// `high` is a sample's upper byte times 256 and `low` its lower byte, both times 2^-24 as for `u8`.
impl MmaSample for u16 {
    const IS_FLOAT: bool = false;
    type Weights = HighLow<WeightFragment>;
    type Inputs = HighLow<[u32; 2]>;

    #[inline(always)]
    unsafe fn weights(table: &ToeplitzTable, block: i32) -> Self::Weights {
        HighLow { high: table.halves(0, block), low: table.halves(1, block) }
    }

    #[inline(always)]
    unsafe fn load(from: Shared<u16>, is_signed: bool) -> Self::Inputs {
        const TIMES_256: u32 = 0x5c00_5c00;
        // For `i16`, flipping the sign bit adds 32768 to make the sample unsigned. The offset, -32768 * 2^-24, subtracts it again.
        let (sign, offset) = if is_signed { (0x8000_8000, 0x9800_9800) } else { (0, 0) };
        let words = from.cast::<[u32; 2]>().read();
        HighLow {
            high: words.map(|word| simt::fma_f16x2(permute(word ^ sign, 0, 0x4341), TIMES_256, offset)),
            low: words.map(|word| word & 0x00ff_00ff),
        }
    }

    #[inline(always)]
    fn split(values: SumQuad) -> Self::Inputs {
        let high = u8::split(values);
        let rest = |i: usize| values[i] - simt::f16_to_f32((high[i / 2] >> (i % 2 * 16)) as u16);
        HighLow { high, low: u8::split(core::array::from_fn(rest)) }
    }

    #[inline(always)]
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Accumulator) -> Accumulator {
        let part = simt::mma(weights.low, inputs.high, [0.0; 4]);
        let part = simt::mma(weights.high, inputs.low, part);
        add(sums, simt::mma(weights.high, inputs.high, part))
    }
}

/// A float sample. Its sums may need the whole range of `f32`, which TF32 has and `f16` lacks.
pub trait Tf32Sample: Copy {
    /// # Safety
    ///
    /// `from` is aligned to four samples.
    unsafe fn read_quad(from: Shared<Self>) -> SumQuad;
}

impl Tf32Sample for f32 {
    #[inline(always)]
    unsafe fn read_quad(from: Shared<f32>) -> SumQuad {
        from.cast::<SumQuad>().read()
    }
}

impl Tf32Sample for f16 {
    #[inline(always)]
    unsafe fn read_quad(from: Shared<f16>) -> SumQuad {
        let words = from.cast::<[u32; 2]>().read();
        core::array::from_fn(|i| simt::f16_to_f32((words[i / 2] >> (i % 2 * 16)) as u16))
    }
}

/// `low` is the 13 bits of the mantissa that TF32 drops.
#[inline(always)]
fn in_parts(values: SumQuad) -> HighLow<SumQuad> {
    HighLow { high: values, low: values.map(|value| value - f32::from_bits(value.to_bits() & 0xffff_e000)) }
}

impl<S: Tf32Sample> MmaSample for S {
    const IS_FLOAT: bool = true;
    type Weights = HighLow<[[u32; 4]; 2]>;
    /// `high` is the whole `f32`, since the tensor cores ignore its low 13 bits.
    type Inputs = HighLow<SumQuad>;

    #[inline(always)]
    unsafe fn weights(table: &ToeplitzTable, block: i32) -> Self::Weights {
        HighLow { high: table.singles(0, block), low: table.singles(1, block) }
    }

    #[inline(always)]
    unsafe fn load(from: Shared<S>, _: bool) -> Self::Inputs {
        in_parts(S::read_quad(from))
    }

    #[inline(always)]
    fn split(values: SumQuad) -> Self::Inputs {
        // One multiplication by 1 lets ptxas put each value in the register that `mma` needs. It would otherwise move the value there
        // again for each of the `K` blocks.
        in_parts(values.map(|value| simt::scale_f32(value, 1.0)))
    }

    #[inline(always)]
    unsafe fn add_product(weights: &Self::Weights, inputs: &Self::Inputs, sums: Accumulator) -> Accumulator {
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
    unsafe fn add_with_fma<const T: usize>(
        table: &ToeplitzTable,
        block: i32,
        inputs: &[[Self::Inputs; 2]; T],
        sums: &mut WarpAccumulators<T>,
    ) {
        // This lane computes its own four elements of D. It fetches each of the block's 16 inputs by a shuffle from the lane that
        // holds it. The unsplit weights follow two planes of 16-byte entries, which take as much room as 8 planes of `f32`.
        let first = table.entry::<f32>(8, block).at(-4 * table.lane.thread_in_group());
        // An opaque bound keeps this rare loop from being unrolled. `supplier` is the `q` of the lanes that hold the inputs.
        for supplier in 0..simt::opaque(4) {
            for i in 0..4 {
                let own = first.at(4 * supplier + i as i32);
                let weights = [own.read(), own.at(-1).read()];
                for n in 0..4 * T {
                    let (tile, set, line) = (n / 4, n / 2 % 2, n % 2);
                    let owner = 4 * (2 * table.lane.thread_in_group() + line as i32) + supplier;
                    let input = Warp::full().shuffle(inputs[tile][set].high[i], owner as u32);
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

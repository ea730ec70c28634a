//! `mma`, a warp's product of matrices of 16 rows by 8 columns, and `ldmatrix`, which loads its factors.
//!
//! A row of the first factor and a column of the second are eight words, spread over four lanes. The `m16n8k8` of `f16`
//! has only the first four words.
//!
//! ```text
//!                 words 0-3     words 4-7                      words 0-3     words 4-7
//! rows 0-7      register 0    register 2        columns 0-7   register 0    register 1
//! rows 8-15     register 1    register 3        (lane / 4 is the row or column, and lane % 4 the word)
//! ```

use super::{Operand, access::aligned, instruction::Instruction, rounding::towards_zero};
use crate::{
    context::Context,
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row, WARP},
    memory::Demand,
    step::{Action, Effect, Source},
    syntax::{Format, Space, Type},
};
use half::f16;
use std::array;

/// The registers of `d = a * b + c`.
struct Fragments {
    d: [usize; 4],
    a: [Source; 4],
    b: [Source; 2],
    c: [Source; 4],
}

pub fn multiply(i: &mut Instruction) -> Option<Effect> {
    ["sync", "aligned", "row", "col"].iter().all(|word| i.take(word)).then_some(())?;
    let word = Type::Unsigned(32);
    let form = [(); 5].map(|()| i.take_with(Some).unwrap_or_default());
    let (mut a, mut b) = (i.vector(1, word)?, i.vector(2, word)?);
    if let ["m16n8k8", _, "f16", ..] = form {
        a.extend([i.constants.get(0), i.constants.get(0)]);
        b.push(i.constants.get(0));
    }
    let fragments = Fragments {
        d: destinations(i)?.try_into().ok()?,
        a: a.try_into().ok()?,
        b: b.try_into().ok()?,
        c: i.vector(3, word)?.try_into().ok()?,
    };
    let action = match form {
        ["m16n8k16" | "m16n8k8", "f32", "f16", "f16", "f32"] => product(fragments, [halves; 2], add_floats),
        ["m16n8k16", "f32", "bf16", "bf16", "f32"] => product(fragments, [brain_floats; 2], add_floats),
        ["m16n8k8", "f32", "tf32", "tf32", "f32"] => product(fragments, [tf32; 2], add_floats),
        ["m16n8k32", "s32", a @ ("u8" | "s8"), b @ ("u8" | "s8"), "s32"] => {
            let readers = [a, b].map(|ty| {
                let is_signed = ty == "s8";
                move |word: u32, _| {
                    word.to_le_bytes()
                        .map(|byte| if is_signed { byte.cast_signed().into() } else { byte.into() })
                }
            });
            product(fragments, readers, |sum, before| (sum as i32 as u32).wrapping_add(before))
        }
        _ => return None,
    };
    Some(Effect::Together(i.constants.get(Lanes::MAX.into()), Some(action)))
}

/// Loads one, two or four matrices of 8x8 16-bit elements. Lane `8 * m + r` gives the address of row `r` of matrix `m`, and
/// lane `4 * r + p` receives pair `p` of that row, or of column `r` with `.trans`.
pub fn load(i: &mut Instruction) -> Option<Effect> {
    ["sync", "aligned", "m8n8", "b16"].iter().all(|word| i.take(word)).then_some(())?;
    let count: usize = i.take_one(&["x1", "x2", "x4"])?[1..].parse().ok()?;
    let (is_transposed, pointer, matrices) = (i.take("trans"), i.pointer(1)?, destinations(i)?);
    (i.take_space() == Space::Shared && matrices.len() == count).then_some(())?;
    let action: Action = Box::new(move |context| {
        require_whole_warp(context, "ldmatrix")?;
        // Only the lanes that give an address are checked.
        context.lanes = Lanes::MAX >> (WARP - 8 * count);
        let (addresses, mut rows) = (aligned(&pointer, 16, context)?, [[0; 16]; WARP]);
        context.load(Space::Shared, &addresses, context.lanes, Demand::SomeOfEach(2), &mut rows)?;
        context.lanes = Lanes::MAX;
        for (&register, rows) in matrices.iter().zip(rows.chunks(8)) {
            let element = |outer: usize, inner: usize| {
                let (row, column) = if is_transposed { (inner, outer) } else { (outer, inner) };
                u64::from(u16::from_le_bytes([rows[row][2 * column], rows[row][2 * column + 1]]))
            };
            let pair =
                |lane: usize| element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16;
            context.set(register, &Row::from_fn(pair));
        }
        Ok(())
    });
    Some(Effect::Together(i.constants.get(Lanes::MAX.into()), Some(action)))
}

/// The rows of the first operand's registers.
fn destinations(i: &Instruction) -> Option<Vec<usize>> {
    i.operands.first()?.items().iter().map(|item| Operand::destination(item).map(|(row, _)| row)).collect()
}

#[inline(always)]
fn require_whole_warp(context: &Context, name: &str) -> Outcome {
    if context.lanes == Lanes::MAX {
        return Ok(());
    }
    Err(misuse(lanes::first(context.lanes), format!("not all threads arrive: `{name}` needs a whole warp")))
}

#[inline(always)]
fn halves(word: u32, flushes: bool) -> [f64; 2] {
    [word as u16, (word >> 16) as u16].map(|bits| {
        let kept = if flushes { Format::F16.flush(bits.into()) as u16 } else { bits };
        f16::from_bits(kept).to_f32().into()
    })
}

fn brain_floats(word: u32, _: bool) -> [f64; 2] {
    [word << 16, word & 0xffff_0000].map(|bits| f32::from_bits(bits).into())
}

/// A TF32 is an `f32` whose last 13 bits do not count.
#[inline(always)]
fn tf32(word: u32, _: bool) -> [f64; 1] {
    [f32::from_bits(word & 0xffff_e000).into()]
}

/// Tensor cores cut their sums off rather than round them.
#[inline(always)]
fn add_floats(sum: f64, before: u32) -> u32 {
    Format::F32.canonical(towards_zero(sum + f64::from(f32::from_bits(before))).into()) as u32
}

/// `readers` give the `N` numbers in a word of each factor, and are told whether the card flushes subnormals.
fn product<const N: usize>(
    Fragments { d, a, b, c }: Fragments,
    readers: [impl Fn(u32, bool) -> [f64; N] + Send + Sync + 'static; 2],
    add: impl Fn(f64, u32) -> u32 + Send + Sync + 'static,
) -> Action {
    Box::new(move |context| {
        require_whole_warp(context, "mma")?;
        let flushes = context.block.launch.flushes_subnormals;
        let [a, c] = [&a, &c].map(|sources| sources.each_ref().map(|source| source.row(context.rows)));
        let b = b.each_ref().map(|source| source.row(context.rows));

        // By word, number in the word, and column, so that a row of the result is one vector.
        let mut second = [[[0.0; 8]; N]; 8];
        for (word, numbers) in second.iter_mut().enumerate() {
            let columns: [[f64; N]; 8] =
                array::from_fn(|column| readers[1](b[word / 4].0[4 * column + word % 4] as u32, flushes));
            *numbers = array::from_fn(|n| columns.map(|column| column[n]));
        }
        let mut sums = [[0.0; 8]; 16];
        for (word, numbers) in second.iter().enumerate() {
            for (row, sums) in sums.iter_mut().enumerate() {
                let read = readers[0](a[word / 4 * 2 + row / 8].0[row % 8 * 4 + word % 4] as u32, flushes);
                (0..N).for_each(|n| (0..8).for_each(|column| sums[column] += read[n] * numbers[n][column]));
            }
        }
        let results: [Row; 4] = array::from_fn(|register| {
            let own: [f64; WARP] =
                array::from_fn(|lane| sums[register / 2 * 8 + lane / 4][lane % 4 * 2 + register % 2]);
            Row::from_fn(|lane| add(own[lane], c[register].0[lane] as u32).into())
        });
        d.iter().zip(&results).for_each(|(&row, result)| context.set(row, result));
        Ok(())
    })
}

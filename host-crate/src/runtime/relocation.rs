//! Finds the words of recorded commands that depend on an operand's address, so that a graph can run on other operands.
//!
//! A scan for values that look like the address would be a guess: a number may look like one, and a pointer may lie
//! outside its operand. So the work is recorded twice, on placeholder addresses. Between the two passes each operand
//! moves by its own [`shift`], and a word's change says what the word is:
//!
//! ```text
//! change of the word          the word is                               it becomes
//! 0                           a number, or an address of the graph's    a constant
//! shift(i)                    a pointer into operand i                  a relocation
//! shift(i) - shift(j)         the distance from operand j to i          a relocation
//! -shift(j)                   the distance from j to a fixed address    a relocation
//! anything else, or a change of kernel or grid                          a refusal
//! ```
//!
//! The last row covers all other uses of an address, such as a table of pointers among a plan's constants. What the
//! passes cannot show is ruled out when a graph is launched: an operand must keep its address modulo [`GRAIN`], and an
//! output must overlap no other operand.

use super::{driver::GpuCommand, memory::GRAIN};
use crate::error::{Result, error};

/// Placeholders start here, far above any address that a GPU maps.
const FIRST_PLACEHOLDER: u64 = 1 << 62;
/// The distance between placeholders in the first pass, which is more than any operand's size.
const SLOT_BYTES: u64 = 1 << 44;
/// The modulus in [`shift`]: the greatest prime whose double fits in a byte.
const PRIME: u64 = 127;
pub const MOST_OPERANDS: usize = PRIME as usize - 1;

/// A word of a command that is `constant + address(plus) - address(minus)`, with wrapping.
pub struct Relocation {
    pub command: usize,
    pub word: usize,
    constant: u64,
    plus: Option<usize>,
    minus: Option<usize>,
}

impl Relocation {
    /// The word, given the `address` of each operand.
    pub fn value(&self, address: impl Fn(usize) -> u64) -> u64 {
        self.constant.wrapping_add(self.plus.map_or(0, &address)).wrapping_sub(self.minus.map_or(0, &address))
    }
}

/// What stands for `address`, which is that of operand number `operand`, in pass 0 or 1. The operands lie in descending
/// order in the first pass and in ascending order in the second, so that a choice by their order shows as a difference.
pub fn placeholder(operand: usize, address: u64, pass: u64) -> u64 {
    let slot = FIRST_PLACEHOLDER + (MOST_OPERANDS - operand) as u64 * SLOT_BYTES;
    slot + address % GRAIN as u64 + pass * shift(Some(operand))
}

/// How far an operand moves between the passes. With `x` the operand's number plus 1, the bytes are:
///
/// ```text
/// byte    7   6    5   4    3              2    1   0
///         0   2x   0   2x   x * x mod 127  2x   x   0
/// ```
///
/// - Byte 0 keeps the operand's alignment.
/// - The square makes the differences of any two pairs of shifts distinct (a Sidon set), so a change names one pair.
/// - A struct's padding may hold part of a stale pointer. A word with padding also has a field, whose bytes do not change.
///   If that field is more than byte 0, then it or the next one includes byte 1, 2, 4 or 6, and every difference of shifts
///   changes all four. So such a word cannot pass for a pointer, and a relocation preserves byte 0.
fn shift(operand: Option<usize>) -> u64 {
    let x = operand.map_or(0, |operand| operand as u64 + 1);
    x * 0x0002_0002_0002_0100 + ((x * x % PRIME) << 24)
}

/// Compares the two passes over operands whose true `addresses` are these.
pub fn find(first: &[GpuCommand], second: &[GpuCommand], addresses: &[u64]) -> Result<Vec<Relocation>> {
    let refusal = || {
        error!(
            Unsupported,
            "this graph cannot be rebound to other operands: its launches differed between two recordings in more than \
             the operands' addresses"
        )
    };
    let terms = || [None].into_iter().chain((0..addresses.len()).map(Some));
    let pair_for = |change: u64| {
        let mut pairs = terms().flat_map(|plus| terms().map(move |minus| (plus, minus)));
        pairs.find(|&(plus, minus)| shift(plus).wrapping_sub(shift(minus)) == change)
    };
    if first.len() != second.len() {
        return Err(refusal());
    }
    let mut relocations = Vec::new();
    for (command, (first, second)) in first.iter().zip(second).enumerate() {
        if !first.has_action_of(second) {
            return Err(refusal());
        }
        let mut moved_back = second.words.clone();
        for (word, (&before, after)) in first.words.iter().zip(&mut moved_back).enumerate() {
            if *after != before
                && let Some((plus, minus)) = pair_for(after.wrapping_sub(before))
            {
                let terms = Relocation { command, word, constant: 0, plus, minus };
                let placeholders = terms.value(|operand| placeholder(operand, addresses[operand], 0));
                relocations.push(Relocation { constant: before.wrapping_sub(placeholders), ..terms });
                *after = before;
            }
        }
        // SAFETY: each word is from one of the two commands, which have the same action.
        if !unsafe { first.has_words(&moved_back) } {
            return Err(refusal());
        }
    }
    Ok(relocations)
}

#[test]
fn every_difference_of_shifts_is_unique_and_changes_the_bytes_where_fields_start() {
    let shifts: Vec<u64> = [None].into_iter().chain((0..MOST_OPERANDS).map(Some)).map(shift).collect();
    let mut seen = std::collections::HashSet::new();
    for change in
        shifts.iter().flat_map(|a| shifts.iter().filter(move |b| a != *b).map(|b| a.wrapping_sub(*b)))
    {
        assert!(seen.insert(change));
        // The least and the greatest carries.
        for word in [0, u64::MAX] {
            let flipped = (word ^ word.wrapping_add(change)).to_le_bytes();
            assert!(flipped[0] == 0 && [1, 2, 4, 6].iter().all(|&byte| flipped[byte] != 0), "{change:#x}");
        }
    }
}

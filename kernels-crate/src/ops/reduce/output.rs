//! Joins what the threads that have one result know of it, and writes it.

use super::spec::{AccumulatorWords, State};
use crate::{
    simt::{self, Global, Shared},
    spec::number::{AnyNumber, DType, Number, with_type},
};

/// The threads of a block, as so many teams of so many members.
#[derive(Clone, Copy)]
pub struct Teams {
    pub segments: u32,
    pub segment_len: u32,
    /// This thread's `member * segments + team`. It is past the last for a thread in no team.
    pub slot: u32,
}

impl Teams {
    #[inline(always)]
    pub fn is_leader(&self) -> bool {
        self.slot < self.segments
    }

    /// Joins the `N` shares of each team's members into its leader's. In each round, the later half of those that are
    /// left hand theirs to the earlier half.
    ///
    /// # Safety
    ///
    /// The whole block calls this together. `room` has the `used` words of each share of each thread.
    #[inline(always)]
    pub unsafe fn join<const N: usize>(
        &self,
        mut accumulators: [AccumulatorWords; N],
        used: usize,
        room: Shared<u64>,
        join: impl Fn(AccumulatorWords, AccumulatorWords) -> AccumulatorWords,
    ) -> [AccumulatorWords; N] {
        let place = |slot: u32, accumulator: usize, word: usize| {
            room.at(slot as i32).at((accumulator * used + word) as i32 * simt::block_size() as i32)
        };
        let mut left = self.segment_len;
        while left > 1 {
            let (staying, all) = (left.div_ceil(2) * self.segments, left * self.segments);
            if (staying..all).contains(&self.slot) {
                for accumulator in 0..N {
                    (0..used).for_each(|word| {
                        place(self.slot, accumulator, word).write(accumulators[accumulator][word])
                    });
                }
            }
            simt::sync_block();
            if self.slot + staying < all {
                for accumulator in 0..N {
                    let mut theirs: AccumulatorWords = [0; 5];
                    (0..used)
                        .for_each(|word| theirs[word] = place(self.slot + staying, accumulator, word).read());
                    accumulators[accumulator] = join(accumulators[accumulator], theirs);
                }
            }
            left = left.div_ceil(2);
        }
        accumulators
    }
}

/// # Safety
///
/// `to` has room for a state.
#[inline(always)]
pub unsafe fn write_state(to: Global<u8>, state: State) {
    to.cast::<[u64; 2]>().write([state[0], state[1]]);
    to.cast::<[u64; 2]>().at(1).write([state[2], state[3]]);
}

/// # Safety
///
/// A state has been written at `from`.
#[inline(always)]
pub unsafe fn read_state(from: Global<u8>) -> State {
    let (low, high) = (from.cast::<[u64; 2]>().read(), from.cast::<[u64; 2]>().at(1).read());
    [low[0], low[1], high[0], high[1]]
}

/// Writes `value` as `dtype`. If there is none, it notes an overflow and writes 0, since the place may yet be copied.
///
/// # Safety
///
/// `to` has room for it, and `overflow` is the address of a `u32`.
#[inline(always)]
pub unsafe fn write_result(value: Option<AnyNumber>, (to, dtype): (Global<u8>, DType), overflow: u64) {
    if value.is_none() {
        Global::new(overflow as *const u32).write(1)
    }
    let value = value.unwrap_or(AnyNumber::Integer(0));
    with_type!(dtype, U => to.cast::<U>().write(U::from_value(value, true)))
}

//! Running sums down columns.
//!
//! A block has some lines, and walks down its part of them. At each step, each member of a line's team takes a run:
//!
//! ```text
//!            line 0  line 1  line 2
//! member 0     0       1       2      thread numbers, so that a warp's loads are adjacent
//!              0       1       2
//! member 1     3       4       5
//!              3       4       5
//! ```

use super::{
    spec::{ColumnsArgs, Pass, RUN, Running, Summand, THREADS},
    sums::plus_if,
};
use crate::{
    simt::{self, Global, Shared, shared},
    spec::number::Number,
};

/// # Safety
///
/// Blocks have `args.teams * args.members` threads, and the grid is the lines' blocks by the parts. The output is apart
/// from the input, or is it.
#[inline(always)]
pub unsafe fn scan<T: Summand>(x: Global<u8>, out: Global<u8>, parts: Global<u8>, args: &ColumnsArgs) {
    simt::launch_bounds::<THREADS, 2>();
    let room = shared![u64; THREADS].cast::<T::Sum>();
    let [block, part, _] = simt::block_index();
    let member = simt::thread_index() / args.teams;
    let line = block * args.teams + simt::thread_index() % args.teams;
    let (outer, inner) = (line / args.inner, line % args.inner);
    let place = |row: u32| ((outer * args.len + row) * args.inner + inner) as usize;
    let total_of = |part: u32| parts.cast::<T::Sum>().at(((outer * args.parts + part) * args.inner + inner) as usize);
    let (is_line, end) = (line < args.lines, args.len.min((part + 1) * args.part_len));
    let is_inside = |row: u32| is_line & (row < end);
    let read_run = |first: u32| {
        let mut run = [T::ZERO; RUN];
        for i in 0..RUN {
            if is_inside(first + i as u32) {
                run[i] = x.cast::<T>().at(place(first + i as u32)).read();
            }
        }
        run
    };

    let mut carry = T::Sum::ZERO;
    if is_line & (args.pass == Pass::Sums) {
        carry = args.carries.before(line);
        if part > 0 {
            carry = carry.plus(total_of(part - 1).read()).0;
        }
    }
    let (own, step) = (member * RUN as u32, args.members * RUN as u32);
    let mut top = part * args.part_len;
    let mut next = read_run(top + own);
    let mut has_wrapped = false;
    while top < end {
        let run = next;
        next = read_run(top + step + own);
        let mut total = T::Sum::ZERO;
        (0..RUN).for_each(|i| total = total.plus(run[i].to_sum()).0);
        let (before, all) = across_team(total, member, room, args);
        if args.pass == Pass::Sums {
            let mut sum = carry.plus(before).0;
            for i in 0..RUN {
                if is_inside(top + own + i as u32) {
                    let wraps;
                    (sum, wraps) = sum.plus(run[i].to_sum());
                    has_wrapped |= wraps;
                    out.cast::<T::Stored>().at(place(top + own + i as u32)).write(T::stored(sum));
                }
            }
        }
        carry = carry.plus(all).0;
        top += step;
    }

    args.carries.note(has_wrapped);
    if is_line & (member == 0) {
        match args.pass {
            Pass::Totals => total_of(part).write(carry),
            Pass::Sums if end == args.len => args.carries.set_after(line, carry),
            Pass::Sums => {}
        }
    }
}

/// The sum of the totals of the members before this one, and of all. In each round a sum covers twice as many.
///
/// # Safety
///
/// The whole block calls this together.
#[inline(always)]
unsafe fn across_team<S: Running>(total: S, member: u32, room: Shared<S>, args: &ColumnsArgs) -> (S, S) {
    if args.members == 1 {
        return (S::ZERO, total);
    }
    let of = |other: u32| room.at((simt::thread_index() - member * args.teams + other * args.teams) as i32);
    let (mut sum, mut distance) = (total, 1);
    loop {
        simt::sync_block();
        of(member).write(sum);
        simt::sync_block();
        if distance >= args.members {
            return (if member == 0 { S::ZERO } else { of(member - 1).read() }, of(args.members - 1).read());
        }
        sum = plus_if(member >= distance, sum, of(member.saturating_sub(distance)).read());
        distance *= 2;
    }
}

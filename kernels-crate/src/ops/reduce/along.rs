//! Reductions along any axes.
//!
//! 1. A block walks its part of a group of tiles. Each thread adds each column of its patch to a share.
//! 2. If the columns are of one result, the thread joins its shares.
//! 3. The threads that have the same results join theirs, and the first of them writes the result or the part's state.

use super::{
    spec::{
        Ask, Partial, Run,
        kernels::{AlongArgs, FusedArgs},
    },
    team::{Teams, write_result, write_state},
};
use crate::{
    simt::{self, Global, Parameter, shared},
    spec::{
        number::Number,
        program,
        real::Real,
        walk::{THREADS, TILE_AXES},
    },
    walk::{Machine, Patch, Place, Seat, Spot},
};
use core::mem::offset_of;

/// Reduces the elements of `args.input`.
///
/// # Safety
///
/// The grid is the groups by the parts, and `args.out` has room for all that they write.
#[inline(always)]
pub unsafe fn elements<T: Number, R: Partial<T>, const ROWS: usize, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &AlongArgs,
) {
    simt::launch_bounds::<THREADS, 3>();
    reduce::<T, R, ROWS, COLUMNS>(memory, args, |shares, spot| {
        let place = Place::new(memory, spot, &args.input);
        if place.has_vector_rows() & spot.is_whole() {
            return add::<T, R, ROWS, COLUMNS>(shares, &place.read_rows::<T, true>(), spot, |_, _| true, args);
        }
        let patch = if place.has_vector_rows() { place.read_rows::<T, false>() } else { place.read_one_by_one() };
        add::<T, R, ROWS, COLUMNS>(shares, &patch, spot, |row, column| spot.has(row, column), args)
    })
}

/// Reduces the values of the program in `whole`, which is where `args` lies.
///
/// # Safety
///
/// As for [`elements`], and there is shared memory for the program's slots.
#[inline(always)]
pub unsafe fn values<T: Real, R: Partial<T>, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &AlongArgs,
    whole: Parameter<FusedArgs>,
) {
    const ROWS: usize = program::ROWS;
    if T::TYPE.fits_f32() && R::SHARE_WORDS == 1 {
        simt::launch_bounds::<THREADS, 3>()
    } else {
        simt::launch_bounds::<THREADS, 2>()
    }
    let machine = Machine::<T, COLUMNS>::new(memory, whole.field(offset_of!(FusedArgs, code)));
    reduce::<T, R, ROWS, COLUMNS>(memory, args, |shares, spot| {
        add::<T, R, ROWS, COLUMNS>(shares, &machine.run(spot), spot, |row, column| spot.has(row, column), args)
    })
}

#[inline(always)]
fn add<T: Number, R: Partial<T>, const ROWS: usize, const COLUMNS: usize>(
    shares: &mut [R::Share; COLUMNS],
    patch: &Patch<T, ROWS, COLUMNS>,
    spot: &Spot<ROWS, COLUMNS>,
    is_inside: impl Fn(usize, usize) -> bool,
    args: &AlongArgs,
) {
    let first = if R::PICKS { spot.address(&args.index) } else { 0 };
    for column in 0..COLUMNS {
        let mut elements = [T::ZERO; ROWS];
        (0..ROWS).for_each(|row| elements[row] = patch[row][column]);
        let index = (first + column as i64 * args.index.column_stride) as u64;
        let run = Run { index, step: args.index.row_stride as u64, order: args.order };
        R::add(&mut shares[column], &elements, |row| is_inside(row, column), run);
    }
}

#[inline(always)]
unsafe fn reduce<T: Number, R: Partial<T>, const ROWS: usize, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &AlongArgs,
    add_patch: impl Fn(&mut [R::Share; COLUMNS], &Spot<ROWS, COLUMNS>),
) {
    let [group, part, _] = simt::block_index();
    let (seat, first_tile) = (Seat::new(&args.walk), group * args.tiles_in_group);
    let mut shares = [R::empty(); COLUMNS];
    let mut turn = part;
    while turn < args.tiles_in_group {
        add_patch(&mut shares, &Spot::new(&args.walk, seat, first_tile + turn));
        turn += args.parts;
    }
    deliver::<T, R, ROWS, COLUMNS>(memory, args, shares)
}

/// Steps 2 and 3.
#[inline(always)]
unsafe fn deliver<T: Number, R: Partial<T>, const ROWS: usize, const COLUMNS: usize>(
    memory: Global<u8>,
    args: &AlongArgs,
    mut shares: [R::Share; COLUMNS],
) {
    let room = shared![u64; 5 * THREADS];
    let [group, part, _] = simt::block_index();
    let seat = Seat::new(&args.walk);
    let slot: u32 = (0..TILE_AXES).map(|axis| seat.ranks[axis] * args.slot_steps[axis]).sum();
    let teams =
        Teams { teams: args.teams, members: args.members, slot: if seat.is_taken { slot } else { THREADS as u32 } };
    let spot = Spot::<ROWS, COLUMNS>::new(&args.walk, seat, group * args.tiles_in_group);
    let mut to = memory.skip(spot.address(&args.out) + i64::from(part) * args.part_stride);
    let inside = (0..COLUMNS).map(|column| u32::from(spot.has(0, column))).sum();

    if args.joins_columns != 0 {
        (1..COLUMNS).for_each(|column| shares[0] = R::join(shares[0], shares[column]));
    }
    // The code is for the first column, and each of the others moves there in turn.
    for column in 0..simt::opaque(if args.joins_columns != 0 { 1 } else { COLUMNS as i32 }) as u32 {
        if (column != 0) & (args.members > 1) {
            simt::sync_block();
        }
        let join = |a, b| R::to_words(R::join(R::from_words(a), R::from_words(b)));
        let words = teams.join::<THREADS>(R::to_words(shares[0]), R::SHARE_WORDS, room, join);
        if teams.is_leader() & (column < inside) {
            let state = R::to_state(R::from_words(words), args.order);
            if args.finish.ask == Ask::State {
                write_state(to, state)
            } else {
                write_result(args.finish.value::<T, R>(state), (to, args.out.dtype), args.overflow)
            }
        }
        (1..COLUMNS).for_each(|next| shares[next - 1] = shares[next]);
        to = to.skip(args.out.column_stride);
    }
}

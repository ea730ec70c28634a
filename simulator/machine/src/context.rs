//! All that an instruction can read or change.

use crate::{
    Launch,
    fault::{Outcome, misuse},
    lanes::{self, Lanes, Row, WARP},
    memory::{
        self, ARGUMENTS_START, CONSTANTS_START, Demand, Memory, RecentAccesses, STACK_START, SharedMemory,
        Stacks, Unfenced, Who,
    },
    syntax::Space,
};
use std::collections::VecDeque;

/// What the threads of a block have in common.
pub struct Block<'a> {
    pub launch: &'a Launch,
    pub index: [u32; 3],
    pub memory: &'a mut Memory,
    /// Where the module's constant memory lies in `memory`.
    pub constants: u64,
    /// The kernel's parameters, laid out.
    pub arguments: Vec<u8>,
    pub shared: SharedMemory,
    pub shared_bytes: usize,
    pub recent: RecentAccesses,
    pub unfenced: Unfenced,
    /// Counts the changes to memory for which another thread might be waiting.
    pub changes: u64,
}

impl Block<'_> {
    /// Orders the accesses before and after a barrier of one warp, or of the block.
    pub fn barrier(&mut self, warp: Option<usize>) {
        self.shared.barrier(warp);
        self.recent.barrier(warp);
    }
}

/// What a warp has besides its registers.
#[derive(Default)]
pub struct Warp {
    pub index: usize,
    pub stacks: Stacks,
    pub copies: [Copies; WARP],
    /// It ticks when it is read, and while a thread sleeps.
    pub clock: u64,
    /// The address of the last access that could be a wait for another thread, unless the warp has rested since.
    pub polled: Option<u64>,
}

/// A thread's asynchronous copies, each an address and a length.
#[derive(Default)]
pub struct Copies {
    pub pending: VecDeque<(u64, usize)>,
    /// How many of those are in each committed group.
    pub groups: VecDeque<usize>,
}

pub struct Context<'a, 'b> {
    /// The registers of the running function.
    pub rows: &'a mut [Row],
    /// Those that execute the instruction.
    pub lanes: Lanes,
    pub warp: &'a mut Warp,
    pub block: &'a mut Block<'b>,
}

impl Context<'_, '_> {
    #[inline(always)]
    pub fn set(&mut self, row: usize, values: &Row) {
        self.rows[row].assign(self.lanes, values)
    }

    pub fn who(&self, lane: usize) -> Who {
        Who::thread(self.warp.index * WARP + lane)
    }

    /// Checks the accesses of `N` bytes that are to device memory for a race with another thread of the block.
    /// They write `stored`, or else read.
    #[inline]
    pub fn check_races<const N: usize>(
        &mut self,
        stored: Option<&[[u8; N]; WARP]>,
        space: Space,
        addresses: &Row,
        lanes: Lanes,
        is_atomic: bool,
    ) -> Outcome {
        let lanes = match space {
            Space::Global => lanes,
            Space::Generic => {
                lanes::select(lanes, |lane| memory::space_of(addresses.0[lane]) == Space::Global)
            }
            _ => return Ok(()),
        };
        let first_thread = self.warp.index * WARP;
        self.block.recent.record(stored, addresses, lanes, |lane| {
            let who = Who::thread(first_thread + lane);
            if is_atomic { who.atomically() } else { who }
        })
    }

    /// Loads `N` bytes for each of `lanes`.
    pub fn load<const N: usize>(
        &mut self,
        space: Space,
        addresses: &Row,
        lanes: Lanes,
        demand: Demand,
        out: &mut [[u8; N]; WARP],
    ) -> Outcome {
        match space {
            Space::Generic => {
                for (space, addresses, lanes) in by_space(addresses, lanes) {
                    self.load(space, &addresses, lanes, demand, out)?;
                }
            }
            Space::Global => self.block.memory.load(addresses, lanes, demand, out)?,
            Space::Constant => {
                let shift = self.block.constants.wrapping_sub(CONSTANTS_START);
                let addresses = Row(addresses.0.map(|address| address.wrapping_add(shift)));
                self.block.memory.load(&addresses, lanes, demand, out)?
            }
            Space::Shared => {
                for lane in lanes::each(lanes) {
                    let read = self.block.shared.read(self.who(lane), addresses.0[lane], demand);
                    out[lane] = read.map_err(|why| misuse(lane, why))?;
                }
            }
            Space::Parameter if addresses.0[lanes::first(lanes)] < STACK_START => {
                for lane in lanes::each(lanes) {
                    let from =
                        self.block.arguments.get(addresses.0[lane].wrapping_sub(ARGUMENTS_START) as usize..);
                    let outside = || misuse(lane, "a read of the kernel's parameters is out of bounds");
                    out[lane] = *from.and_then(<[u8]>::first_chunk).ok_or_else(outside)?;
                }
            }
            _ => {
                for lane in lanes::each(lanes) {
                    let from = self.warp.stacks.bytes(lane, addresses.0[lane], N);
                    out[lane].copy_from_slice(from.map_err(|why| misuse(lane, why))?);
                }
            }
        }
        Ok(())
    }

    /// Stores `N` bytes for each of `lanes`. Other blocks may read a store that `is_published` with no fence.
    pub fn store<const N: usize>(
        &mut self,
        space: Space,
        addresses: &Row,
        lanes: Lanes,
        is_published: bool,
        values: &[[u8; N]; WARP],
    ) -> Outcome {
        match space {
            Space::Generic => {
                for (space, addresses, lanes) in by_space(addresses, lanes) {
                    self.store(space, &addresses, lanes, is_published, values)?;
                }
            }
            Space::Global => {
                self.block.memory.store(addresses, lanes, values)?;
                if !is_published {
                    for address in lanes::each(lanes).map(|lane| addresses.0[lane]) {
                        self.block.unfenced.store(self.warp.index, address..address + N as u64);
                    }
                }
            }
            Space::Constant => return Err(misuse(lanes::first(lanes), "constant memory is written")),
            Space::Shared => {
                for lane in lanes::each(lanes) {
                    let written = self.block.shared.write(self.who(lane), addresses.0[lane], values[lane]);
                    written.map_err(|why| misuse(lane, why))?;
                }
            }
            _ => {
                for lane in lanes::each(lanes) {
                    let to = self.warp.stacks.bytes(lane, addresses.0[lane], N);
                    to.map_err(|why| misuse(lane, why))?.copy_from_slice(&values[lane]);
                }
            }
        }
        Ok(())
    }

    /// Loads one lane's `N` bytes at a generic address, and stores what `change` makes of them, if anything.
    /// Such accesses do not race with each other. Returns the old bytes.
    pub fn update<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        demand: Demand,
        change: impl FnOnce([u8; N]) -> Option<[u8; N]>,
    ) -> Outcome<[u8; N]> {
        let space = memory::space_of(address);
        let address = address - memory::window(space);
        let (who, mut units) = (self.who(lane).atomically(), [[0; N]; WARP]);
        if space == Space::Shared {
            units[lane] = self.block.shared.read(who, address, demand).map_err(|why| misuse(lane, why))?;
        } else {
            self.load(space, &Row::splat(address), 1 << lane, demand, &mut units)?;
        }
        let old = units[lane];
        let new = change(old);
        self.check_races(new.map(|new| [new; WARP]).as_ref(), space, &Row::splat(address), 1 << lane, true)?;
        let Some(new) = new else { return Ok(old) };
        self.block.changes += u64::from(new != old);
        if space == Space::Shared {
            self.block.shared.write(who, address, new).map_err(|why| misuse(lane, why))?;
        } else {
            self.store(space, &Row::splat(address), 1 << lane, true, &[new; WARP])?;
        }
        Ok(old)
    }

    /// One lane's `N` bytes at a generic address, which need not be aligned.
    pub fn peek<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<[u8; N]> {
        let mut units = [[0; N]; WARP];
        self.load(Space::Generic, &Row::splat(address), 1 << lane, Demand::SomeOfEach(N), &mut units)?;
        Ok(units[lane])
    }
}

/// Generic addresses as addresses within each space that `lanes` reach, with the lanes that reach it.
fn by_space(addresses: &Row, mut lanes: Lanes) -> impl Iterator<Item = (Space, Row, Lanes)> {
    std::iter::from_fn(move || {
        let first = addresses.0[lanes::each(lanes).next()?];
        let space = memory::space_of(first);
        let alike = lanes::select(lanes, |lane| addresses.0[lane] >> 32 == first >> 32);
        lanes &= !alike;
        Some((space, Row(addresses.0.map(|address| address.wrapping_sub(memory::window(space)))), alike))
    })
}

//! A block's shared memory, with a record of each byte's last write and last read, from which races are found.

use super::{
    Demand, JUNK,
    races::{Clock, Stamp, Who},
};

/// Each array has a range of addresses this far from the next, so that an overrun is caught.
const SPACING: u64 = 1 << 20;

struct Array {
    values: Vec<u8>,
    writes: Vec<Stamp>,
    reads: Vec<Stamp>,
}

/// `N` bytes of an array.
struct Unit<'a, const N: usize> {
    values: &'a mut [u8; N],
    writes: &'a mut [Stamp; N],
    reads: &'a mut [Stamp; N],
    clock: &'a Clock,
}

pub struct SharedMemory {
    arrays: Vec<Array>,
    clock: Clock,
}

impl SharedMemory {
    /// The address of array number `index`.
    pub fn address(index: usize) -> u64 {
        (index as u64 + 1) * SPACING
    }

    /// With arrays of these sizes.
    pub fn new(sizes: impl Iterator<Item = usize>) -> Self {
        let stamps = |len: usize| vec![Stamp::NEVER; len];
        let arrays =
            sizes.map(|len| Array { values: vec![JUNK; len], writes: stamps(len), reads: stamps(len) });
        Self { arrays: arrays.collect(), clock: Clock::START }
    }

    /// Readies it for the next block.
    pub fn clear(&mut self) {
        for array in &mut self.arrays {
            array.values.fill(JUNK);
            array.writes.fill(Stamp::NEVER);
        }
        self.barrier(None);
    }

    /// A barrier of one warp, or of the block.
    pub fn barrier(&mut self, warp: Option<usize>) {
        self.clock.barrier(warp);
        // Starting again can hide a race across this moment, and cannot make one up.
        if self.clock.has_run_out() {
            let stamps =
                self.arrays.iter_mut().flat_map(|array| array.writes.iter_mut().chain(&mut array.reads));
            stamps.for_each(|stamp| *stamp = stamp.long_ago());
            self.clock = Clock::START;
        }
    }

    #[inline(always)]
    fn unit<const N: usize>(&mut self, address: u64) -> Result<Unit<'_, N>, String> {
        let index = (address.wrapping_sub(SPACING / 2) / SPACING) as usize;
        let array = self.arrays.get_mut(index).ok_or_else(|| outside(N, None))?;
        let (offset, len) = (address.wrapping_sub(Self::address(index)) as usize, array.values.len());
        let values = array.values.get_mut(offset..).and_then(<[u8]>::first_chunk_mut);
        let writes = array.writes.get_mut(offset..).and_then(<[Stamp]>::first_chunk_mut);
        let reads = array.reads.get_mut(offset..).and_then(<[Stamp]>::first_chunk_mut);
        match (values, writes, reads) {
            (Some(values), Some(writes), Some(reads)) => {
                Ok(Unit { values, writes, reads, clock: &self.clock })
            }
            _ => Err(outside(N, Some((offset.cast_signed(), len)))),
        }
    }

    #[inline(always)]
    pub fn read<const N: usize>(
        &mut self,
        who: Who,
        address: u64,
        demand: Demand,
    ) -> Result<[u8; N], String> {
        let Unit { values, writes, reads, clock } = self.unit::<N>(address)?;
        let is_plain =
            |write: &Stamp| !write.has(Stamp::AWAITED | Stamp::UNWRITTEN) && clock.orders(*write, who);
        if !holds_for_all(writes, is_plain) {
            check_order("read", who, writes, "write", clock)?;
            if demand.first_gap(N, |offset| !writes[offset].has(Stamp::UNWRITTEN)).is_some() {
                return Err("shared memory is read but was never written".to_owned());
            }
        }
        if !who.is_atomic() {
            *reads = if is_uniform(reads) {
                [clock.joined(reads[0], who); N]
            } else {
                reads.map(|read| clock.joined(read, who))
            };
        }
        Ok(*values)
    }

    /// Checks a write, and returns the place for it.
    #[inline(always)]
    fn claim<const N: usize>(&mut self, who: Who, address: u64) -> Result<Unit<'_, N>, String> {
        let unit = self.unit::<N>(address)?;
        let is_over = |access: &Stamp| !access.has(Stamp::AWAITED) && unit.clock.orders(*access, who);
        if !(holds_for_all(unit.writes, is_over) && holds_for_all(unit.reads, is_over)) {
            check_order("write", who, unit.writes, "write", unit.clock)?;
            check_order("write", who, unit.reads, "read", unit.clock)?;
        }
        Ok(unit)
    }

    #[inline(always)]
    pub fn write<const N: usize>(&mut self, who: Who, address: u64, value: [u8; N]) -> Result<(), String> {
        let unit = self.claim(who, address)?;
        let stamp =
            if who.is_atomic() { unit.clock.joined(unit.writes[0], who) } else { unit.clock.stamp(who) };
        (*unit.values, *unit.writes) = (value, [stamp; N]);
        Ok(())
    }

    /// Writes bytes that are not there until [`Self::arrive`]. Those that are not `valid` count as never written.
    pub fn start_copy<const N: usize>(
        &mut self,
        who: Who,
        address: u64,
        (value, valid): ([u8; N], [bool; N]),
    ) -> Result<(), String> {
        let unit = self.claim::<N>(who, address)?;
        let stamp = unit.clock.stamp(who).with(Stamp::AWAITED);
        for i in 0..N {
            unit.values[i] = if valid[i] { value[i] } else { JUNK };
            unit.writes[i] = stamp.with(if valid[i] { 0 } else { Stamp::UNWRITTEN });
        }
        Ok(())
    }

    /// Ends a copy of `len` bytes, which is a multiple of 4.
    pub fn arrive(&mut self, address: u64, len: usize) {
        for address in (address..address + len as u64).step_by(4) {
            if let Ok(Unit { writes, clock, .. }) = self.unit::<4>(address) {
                let unwritten = |write: Stamp| if write.has(Stamp::UNWRITTEN) { Stamp::UNWRITTEN } else { 0 };
                *writes = writes.map(|write| clock.stamp(write.who()).with(unwritten(write)));
            }
        }
    }
}

#[inline(always)]
fn is_uniform<const N: usize>(stamps: &[Stamp; N]) -> bool {
    stamps.iter().fold(true, |same, stamp| same & (*stamp == stamps[0]))
}

/// The bytes of a unit mostly have one history, which is then tested once.
#[inline(always)]
fn holds_for_all<const N: usize>(stamps: &[Stamp; N], test: impl Fn(&Stamp) -> bool) -> bool {
    if is_uniform(stamps) { test(&stamps[0]) } else { stamps.iter().all(test) }
}

#[cold]
fn check_order(own: &str, who: Who, earlier: &[Stamp], theirs: &str, clock: &Clock) -> Result<(), String> {
    for &access in earlier {
        if access.has(Stamp::AWAITED) {
            return Err(format!(
                "a shared-memory race: this {own} comes before a copy to the same place has been awaited"
            ));
        } else if !clock.orders(access, who) {
            let other = access.who().describe();
            return Err(format!(
                "a shared-memory race: this {own} and a {theirs} by {other} have no barrier between them"
            ));
        }
    }
    Ok(())
}

/// `near` is the offset from the nearest array, and its size.
#[cold]
fn outside(len: usize, near: Option<(isize, usize)>) -> String {
    let place = near.map(|(offset, size)| format!(": it is at offset {offset} of an array of {size} bytes"));
    format!("an access of {len} bytes of shared memory is out of bounds{}", place.unwrap_or_default())
}

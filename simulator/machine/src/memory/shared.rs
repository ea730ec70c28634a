//! A block's shared memory, with a record of each byte's last write and last read, from which races are found.

use super::{
    Demand, JUNK,
    races::{Clock, History, Stamp, Who},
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
    history: History<'a, N>,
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
                Ok(Unit { values, history: History { writes, reads, clock: &self.clock, memory: "shared" } })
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
        let Unit { values, mut history } = self.unit::<N>(address)?;
        history.read(who)?;
        let is_written = |write: &Stamp| !write.has(Stamp::UNWRITTEN);
        if !history.writes.iter().fold(true, |all, write| all & is_written(write))
            && demand.first_gap(N, |offset| is_written(&history.writes[offset])).is_some()
        {
            return Err("shared memory is read but was never written".to_owned());
        }
        Ok(*values)
    }

    #[inline(always)]
    pub fn write<const N: usize>(&mut self, who: Who, address: u64, value: [u8; N]) -> Result<(), String> {
        let mut unit = self.unit::<N>(address)?;
        unit.history.write(who).map(|()| *unit.values = value)
    }

    /// Writes bytes that are not there until [`Self::arrive`]. Those that are not `valid` count as never written.
    pub fn start_copy<const N: usize>(
        &mut self,
        who: Who,
        address: u64,
        (value, valid): ([u8; N], [bool; N]),
    ) -> Result<(), String> {
        let mut unit = self.unit::<N>(address)?;
        unit.history.write(who)?;
        let stamp = unit.history.clock.stamp(who).with(Stamp::AWAITED);
        for i in 0..N {
            unit.values[i] = if valid[i] { value[i] } else { JUNK };
            unit.history.writes[i] = stamp.with(if valid[i] { 0 } else { Stamp::UNWRITTEN });
        }
        Ok(())
    }

    /// Ends a copy of `len` bytes, which is a multiple of 4.
    pub fn arrive(&mut self, address: u64, len: usize) {
        for address in (address..address + len as u64).step_by(4) {
            if let Ok(Unit { history: History { writes, clock, .. }, .. }) = self.unit::<4>(address) {
                let unwritten = |write: Stamp| if write.has(Stamp::UNWRITTEN) { Stamp::UNWRITTEN } else { 0 };
                *writes = writes.map(|write| clock.stamp(write.who()).with(unwritten(write)));
            }
        }
    }
}

/// `near` is the offset from the nearest array, and its size.
#[cold]
fn outside(len: usize, near: Option<(isize, usize)>) -> String {
    let place = near.map(|(offset, size)| format!(": it is at offset {offset} of an array of {size} bytes"));
    format!("an access of {len} bytes of shared memory is out of bounds{}", place.unwrap_or_default())
}

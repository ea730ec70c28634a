//! Decodes a progressive file, by Annex G of ITU-T T.81. Each scan adds a band of coefficients (spectral selection), or
//! one more bit of them (successive approximation).

use super::{
    bits::BitReader,
    scans::{BlockContext, ScanData},
    strips::{CoefficientRows, ComponentPlane, StripBlock},
};
use crate::{
    error::Result,
    ops::jpeg::{
        file::Jpeg,
        frame::{Frame, damaged, ends_early, unsupported},
        headers::Scan,
        spec::{dct::BLOCK, symbol::Symbol},
    },
    runtime::Cpu,
};

/// A limit on the work for a hostile file: a scan of a few bytes can take a pass over the whole picture. Real files
/// have about ten.
const MOST_SCANS: usize = 256;

/// The number of low-frequency coefficients that must be complete. If one lacks a bit, the picture is visibly blocky,
/// and libjpeg estimates the coefficient from the neighbouring blocks.
const COARSE: usize = 10;

/// What the scans so far have given of one component.
struct ComponentProgress {
    coefficients: CoefficientRows,
    /// The quantisation table that was in force at the component's first scan.
    quantisers: Option<[u16; BLOCK]>,
    /// Whether each coefficient has received its least significant bit.
    is_whole: [bool; BLOCK],
}

pub fn read(cpu: &Cpu, jpeg: &Jpeg) -> Result<Vec<ComponentPlane>> {
    let (frame, mut headers) = (&jpeg.frame, jpeg.headers.clone());
    let nothing = |component: usize| {
        let coefficients = CoefficientRows::zeros(frame, component, frame.blocks(component)[1])?;
        Ok(ComponentProgress { coefficients, quantisers: None, is_whole: [false; BLOCK] })
    };
    let mut known: Vec<ComponentProgress> =
        (0..frame.components.len()).map(nothing).collect::<Result<_>>()?;
    let (mut next, mut count, mut unread) = (Some(jpeg.first_scan.clone()), 0, 0);
    while let Some(scan) = next {
        count += 1;
        if count > MOST_SCANS {
            return Err(unsupported(&format!("more than {MOST_SCANS} JPEG scans")));
        }
        unread += read_scan(cpu, frame, &scan, &mut known)?;
        next = headers.next_scan()?;
    }
    // An encoder may leave fine detail out, but then its file still has an end marker.
    if !headers.has_ended && known.iter().any(|known| known.is_whole.contains(&false)) {
        return Err(ends_early());
    }
    if known.iter().any(|known| known.is_whole[..COARSE].contains(&false)) {
        return Err(damaged(&format!(
            "the progressive JPEG ends after scan {count}, and the scans with its detail are missing"
        )));
    }
    jpeg.record_unread(unread);
    let transform = |(component, known): (usize, ComponentProgress)| {
        let mut plane = ComponentPlane::new(frame, component)?;
        plane.fill(cpu, 0, &known.coefficients, &known.quantisers.ok_or_else(ends_early)?)?;
        Ok(plane)
    };
    known.into_iter().enumerate().map(transform).collect()
}

/// Returns the number of bytes that belong to no block.
fn read_scan(cpu: &Cpu, frame: &Frame, scan: &Scan, known: &mut [ComponentProgress]) -> Result<usize> {
    for part in &scan.parts {
        known[part.component].quantisers.get_or_insert(part.quantisers);
        known[part.component].is_whole[scan.band.clone()].fill(scan.lowest_bit == 0);
    }
    let stream = ScanData::new(frame, scan)?;
    let mut rows = stream.rows();
    (0..stream.mcus[1]).try_for_each(|row| {
        cpu.check_interrupt()?;
        cpu.with_vectors(
            #[inline(always)]
            || {
                rows.next(
                    #[inline(always)]
                    |visit| {
                        let place = [visit.block[0], row * stream.samplings[visit.part][1] + visit.block[1]];
                        read_block(
                            scan,
                            known[scan.parts[visit.part].component].coefficients.block(place),
                            visit,
                        )
                    },
                )
            },
        )
    })?;
    Ok(rows.unread())
}

#[inline(always)]
fn read_block(scan: &Scan, mut block: StripBlock, visit: BlockContext) -> Option<()> {
    match (scan.band.start, scan.refines) {
        (0, false) => {
            let ((symbol, difference), dc) =
                (visit.reader.symbol(visit.dc), &mut visit.history.dc[visit.part]);
            *dc = dc.wrapping_add(difference as i16);
            *block.at(0) = *dc << scan.lowest_bit;
            (symbol != Symbol::INVALID).then_some(())
        }
        (0, true) => {
            *block.at(0) |= (visit.reader.bits(1) << scan.lowest_bit) as i16;
            Some(())
        }
        (_, false) => first_ac(scan, block, visit),
        (_, true) => refine_ac(scan, block, visit),
    }
}

/// Reads an end-of-band run (`EOBRUN`): how many blocks, including this one, have no further new coefficient in this
/// scan.
#[inline(always)]
fn empty_blocks(symbol: Symbol, reader: &mut BitReader) -> Option<u32> {
    let bits = symbol.advance() - Symbol::END;
    (symbol != Symbol::INVALID).then(|| (1 << bits) + reader.bits(bits))
}

#[inline(always)]
fn first_ac(
    scan: &Scan,
    mut block: StripBlock,
    BlockContext { reader, history, ac, .. }: BlockContext,
) -> Option<()> {
    let (mut reached, end) = (scan.band.start as u32, scan.band.end as u32);
    while history.empty_blocks == 0 && reached < end {
        let (symbol, number) = reader.symbol(ac);
        reached += symbol.advance();
        if symbol.advance() >= Symbol::END {
            history.empty_blocks = empty_blocks(symbol, reader)?;
        } else if number != 0 {
            (reached <= end).then_some(())?;
            *block.at(reached - 1) = (number << scan.lowest_bit) as i16;
        }
    }
    history.empty_blocks = history.empty_blocks.saturating_sub(1);
    Some(())
}

/// An AC refinement scan. A run counts only coefficients that are still 0. Each nonzero one that it passes has a
/// correction bit in the stream.
#[inline(always)]
fn refine_ac(
    scan: &Scan,
    mut block: StripBlock,
    BlockContext { reader, history, ac, .. }: BlockContext,
) -> Option<()> {
    let (mut place, end, bit) = (scan.band.start as u32, scan.band.end as u32, 1_i16 << scan.lowest_bit);
    while place < end {
        // The number of zeros up to and including the one that becomes `new`.
        let (mut zeros, mut new) = (u32::MAX, 0);
        if history.empty_blocks == 0 {
            let (symbol, sign) = reader.symbol(ac);
            if symbol.advance() >= Symbol::END {
                history.empty_blocks = empty_blocks(symbol, reader)?;
            } else {
                (symbol.size() <= 1).then_some(())?;
                (zeros, new) = (symbol.advance(), sign as i16 * bit);
            }
        }
        while place < end && zeros > 0 {
            let coefficient = block.at(place);
            if *coefficient == 0 {
                zeros -= 1;
            } else {
                let is_larger = reader.bits(1) == 1 && *coefficient & bit == 0;
                *coefficient = coefficient.wrapping_add(i16::from(is_larger) * coefficient.signum() * bit);
            }
            place += 1;
        }
        if new != 0 {
            (zeros == 0).then_some(())?;
            *block.at(place - 1) = new;
        }
    }
    history.empty_blocks = history.empty_blocks.saturating_sub(1);
    Some(())
}

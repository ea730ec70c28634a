//! Decodes a sequential file, in which each block is coded whole. It has one scan, or up to one for each component.

use super::{
    scans::{BlockContext, ScanData},
    strips::{CoefficientRows, ComponentPlane, StripBlock},
};
use crate::{
    error::Result,
    ops::jpeg::{
        file::Jpeg,
        frame::{Frame, ends_early},
        headers::Scan,
        spec::{dct::BLOCK, symbol::Symbol},
    },
    runtime::Cpu,
};

pub fn read(cpu: &Cpu, jpeg: &Jpeg) -> Result<Vec<ComponentPlane>> {
    let (frame, mut headers, mut scan) = (&jpeg.frame, jpeg.headers.clone(), jpeg.first_scan.clone());
    let mut planes: Vec<Option<ComponentPlane>> = frame.components.iter().map(|_| None).collect();
    let mut unread = 0;
    // A further scan would repeat a component.
    for _ in 0..planes.len() {
        for (part, plane) in scan.parts.iter().zip(read_scan(cpu, frame, &scan, &mut unread)?) {
            planes[part.component] = Some(plane);
        }
        if planes.iter().all(Option::is_some) {
            break;
        }
        scan = headers.next_scan()?.ok_or_else(ends_early)?;
    }
    jpeg.record_unread(unread);
    planes.into_iter().collect::<Option<_>>().ok_or_else(ends_early)
}

fn read_scan(cpu: &Cpu, frame: &Frame, scan: &Scan, unread: &mut usize) -> Result<Vec<ComponentPlane>> {
    let stream = ScanData::new(frame, scan)?;
    let parts = || scan.parts.iter().zip(&stream.samplings);
    let mut planes: Vec<ComponentPlane> =
        parts().map(|(part, _)| ComponentPlane::new(frame, part.component)).collect::<Result<_>>()?;
    let mut in_row: Vec<CoefficientRows> = parts()
        .map(|(part, &[_, down])| CoefficientRows::zeros(frame, part.component, down))
        .collect::<Result<_>>()?;
    let mut rows = stream.rows();
    for row in 0..stream.mcus[1] {
        cpu.with_vectors(
            #[inline(always)]
            || {
                rows.next(
                    #[inline(always)]
                    |visit| read_block(in_row[visit.part].block(visit.block), visit),
                )
            },
        )?;
        for (((part, &[_, down]), plane), coefficients) in parts().zip(&mut planes).zip(&mut in_row) {
            plane.fill(cpu, row * down, coefficients, &part.quantisers)?;
            bytemuck::fill_zeroes(&mut coefficients.strips);
        }
    }
    *unread += rows.unread();
    Ok(planes)
}

#[inline(always)]
fn read_block(
    mut block: StripBlock,
    BlockContext { reader, history, part, dc, ac, .. }: BlockContext,
) -> Option<()> {
    let (symbol, difference) = reader.symbol(dc);
    history.dc[part] = history.dc[part].wrapping_add(difference as i16);
    *block.at(0) = history.dc[part];
    if symbol == Symbol::INVALID {
        return None;
    }
    let mut reached = 1;
    loop {
        let (symbol, number) = reader.symbol(ac);
        reached += symbol.advance();
        if reached > BLOCK as u32 {
            return (!symbol.is_wrong(reached)).then_some(());
        }
        *block.at(reached - 1) = number as i16;
        if reached == BLOCK as u32 {
            return Some(());
        }
    }
}

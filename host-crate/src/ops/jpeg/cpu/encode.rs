//! Encodes a row of MCUs at a time: from pixels to planes, to coefficients, to bits.

use super::{
    bits::BitWriter,
    strips::{LANES, Quantised, WIDTH},
};
use crate::{
    error::Result,
    ops::jpeg::{
        encoding::Encoding,
        spec::{
            coding::{BitString, EncodeTables, put_ac},
            colour,
            dct::BLOCK,
            layout::McuLayout,
        },
    },
    runtime::{Cpu, fallible, zeroed},
};
use std::array::from_fn;

/// No coefficient takes more than 27 bits.
const MOST_BLOCK_BYTES: usize = 27 * BLOCK / 8;

/// Appends the entropy-coded data of `pixels` to `file`.
pub fn encode(cpu: &Cpu, encoding: &Encoding, pixels: &[u8], file: &mut Vec<u8>) -> Result<()> {
    let (layout, tables) = (&encoding.layout, encoding.tables());
    let mut components: Vec<ComponentEncoder> = (0..layout.components())
        .map(|index| ComponentEncoder::new(layout, index, &tables[index.min(1) as usize]))
        .collect::<Result<_>>()?;
    let mut chroma: [Vec<u8>; 4] =
        from_fn(|_| vec![0; layout.luma[0] as usize * components.last().map_or(0, |last| last.stride)]);
    let mut buffer = zeroed::<u8>((layout.mcus[0] * layout.phases()) as usize * MOST_BLOCK_BYTES + 16)?;
    let mut writer = BitWriter::new(&mut buffer);
    for row in 0..layout.mcus[1] as usize {
        cpu.check_interrupt()?;
        cpu.with_vectors(
            #[inline(always)]
            || split(layout, pixels, row, &mut components, &mut chroma),
        );
        for component in &mut components {
            cpu.with_vectors(
                #[inline(always)]
                || component.transform(row),
            );
        }
        // The writer is moved into the closure, so that its fields stay in registers.
        writer = cpu.with_vectors(
            #[inline(always)]
            || {
                let mut writer = writer;
                for mcu in 0..layout.mcus[0] as usize {
                    for component in &mut components {
                        component.put([mcu, row], &mut writer);
                    }
                }
                writer
            },
        );
        writer.flush(file, row + 1 == layout.mcus[1] as usize)?;
    }
    Ok(())
}

/// One component's samples and coefficients for the current row of MCUs.
struct ComponentEncoder<'a> {
    tables: &'a EncodeTables,
    sampling: [usize; 2],
    /// The component's width and height in the whole picture.
    size: [usize; 2],
    samples: Vec<u8>,
    stride: usize,
    strips: Vec<Quantised>,
    dc: i32,
}

impl<'a> ComponentEncoder<'a> {
    fn new(layout: &McuLayout, index: u32, tables: &'a EncodeTables) -> Result<Self> {
        let [sampling, size] =
            [layout.sampling(index), layout.samples(index)].map(|pair| pair.map(|value| value as usize));
        let stride = layout.stride(index).next_multiple_of(WIDTH);
        let strips = fallible::collect((0..stride / WIDTH * sampling[1]).map(|_| Quantised::ZEROS))?;
        Ok(Self { tables, sampling, size, samples: zeroed(stride * 8 * sampling[1])?, stride, strips, dc: 0 })
    }

    #[inline(always)]
    fn row(&mut self, y: usize) -> &mut [u8] {
        &mut self.samples[y * self.stride..][..self.stride]
    }

    /// Transforms and quantises the row of MCUs. Rows past the picture repeat its last.
    #[inline(always)]
    fn transform(&mut self, mcu_row: usize) {
        let (across, last_row) = (self.stride / WIDTH, self.size[1] - 1 - mcu_row * 8 * self.sampling[1]);
        let pieces = self.samples.as_chunks::<WIDTH>().0;
        for (index, strip) in self.strips.iter_mut().enumerate() {
            let rows = from_fn(|y| &pieces[(index / across * 8 + y).min(last_row) * across + index % across]);
            strip.fill(rows, &self.tables.quantisers);
        }
    }

    /// Writes the component's blocks of one MCU. A dummy block repeats the previous DC coefficient, and has no AC.
    #[inline(always)]
    fn put(&mut self, mcu: [usize; 2], writer: &mut BitWriter) {
        let [across, down] = self.sampling;
        for y in 0..down {
            for x in mcu[0] * across..(mcu[0] + 1) * across {
                let (Quantised { strip, nonzero }, lane) =
                    (&self.strips[y * self.stride / WIDTH + x / LANES], x % LANES);
                let is_real = 8 * x < self.size[0] && 8 * (mcu[1] * down + y) < self.size[1];
                let (dc, nonzero) =
                    if is_real { (strip[0][lane].into(), nonzero[lane]) } else { (self.dc, 0) };
                writer.put(BitString::of_number(dc - self.dc, |size| self.tables.dc[size as usize]));
                self.dc = dc;
                put_ac(
                    nonzero,
                    |place| strip[place as usize % BLOCK][lane].into(),
                    |symbol| self.tables.ac[symbol as usize % 256],
                    #[inline(always)]
                    |bits| writer.put(bits),
                );
            }
        }
    }
}

/// Converts one row of MCUs to the components' samples. `chroma` is scratch for two full-resolution rows of Cb and of
/// Cr.
#[inline(always)]
fn split(
    layout: &McuLayout,
    pixels: &[u8],
    mcu_row: usize,
    components: &mut [ComponentEncoder],
    chroma: &mut [Vec<u8>; 4],
) {
    let ([width, height], [across, down]) = (components[0].size, components[0].sampling);
    let row_bytes = width * components.len();
    let source = |y: usize| &pixels[(8 * down * mcu_row + y).min(height - 1) * row_bytes..][..row_bytes];
    let extend = |row: &mut [u8]| {
        let last = row[width - 1];
        row[width..].fill(last)
    };
    let [luma, blue, red] = components else {
        return (0..8).for_each(|y| {
            components[0].row(y)[..width].copy_from_slice(source(y));
            extend(components[0].row(y))
        });
    };
    for y in 0..8 {
        for (nth, [blues, reds]) in chroma.as_chunks_mut().0[..down].iter_mut().enumerate() {
            let lumas = luma.row(y * down + nth);
            let (blues, reds) =
                if across == 1 { (blue.row(y), red.row(y)) } else { (&mut blues[..], &mut reds[..]) };
            convert(source(y * down + nth).as_chunks().0, lumas, blues, reds);
            [lumas, blues, reds].into_iter().for_each(extend);
        }
        if across == 2 {
            halve([&chroma[0], &chroma[2 * down - 2]], layout.luma[1], blue.row(y));
            halve([&chroma[1], &chroma[2 * down - 1]], layout.luma[1], red.row(y));
        }
    }
}

#[inline(always)]
fn convert(pixels: &[[u8; 3]], lumas: &mut [u8], blues: &mut [u8], reds: &mut [u8]) {
    for (((&[r, g, b], luma), blue), red) in pixels.iter().zip(lumas).zip(blues).zip(reds) {
        let converted = colour::to_ycbcr([r.into(), g.into(), b.into()]);
        (*luma, *blue, *red) = (converted[0] as u8, converted[1] as u8, converted[2] as u8);
    }
}

/// Subsamples two rows of chroma into `out`. If `rows` is 1, only the upper row is used.
#[inline(always)]
fn halve([upper, lower]: [&[u8]; 2], rows: u32, out: &mut [u8]) {
    let pair_sum = |pair: &[u8; 2]| u32::from(pair[0]) + u32::from(pair[1]);
    for (x, ((out, upper), lower)) in
        (0..).zip(out.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0))
    {
        *out = colour::halved(pair_sum(upper) + (rows - 1) * pair_sum(lower), rows, x) as u8;
    }
}

//! Reads and writes the array.

use super::header::{self, NpyHeader};
use crate::formats::{
    array::{Array, Elements, zeroed},
    budget::Budget,
    format::NPY_MAGIC as MAGIC,
    io::excerpt,
    promises::{TRUNCATED, check_size},
};
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;

const SUPPORTED: &str = "save it as integers or as float16, float32 or float64";

/// `start` is the file's first bytes, and `rest` reads the others. `len` is the whole length, if known.
pub fn read(start: &[u8], rest: impl Read, len: Option<u64>, budget: &mut Budget) -> Result<Array> {
    let (offset, text) = match start[MAGIC.len()..] {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => bail!(TRUNCATED),
    };
    let (header, data) = start
        .split_at_checked(offset + text as usize)
        .with_context(|| format!("{TRUNCATED}: its header is incomplete"))?;
    let header = String::from_utf8_lossy(&header[offset..]);
    let NpyHeader { descr, is_fortran, shape } =
        header::parse(&header).with_context(|| format!("{TRUNCATED}: its header cannot be read"))?;
    let ty = descr.with_context(|| format!("it holds records; {SUPPORTED}"))?;
    let kind = ty.strip_prefix(['<', '>', '|', '=']).unwrap_or(ty);
    ensure!(
        ["b1", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"].contains(&kind),
        "it holds the type `{}`; {SUPPORTED}",
        excerpt(ty)
    );

    let channels = if let [.., _, _, channels @ 1..=4] = shape[..] { channels } else { 1 };
    budget.spend(&shape[..shape.len() - usize::from(channels > 1)])?;
    let (count, size) = (
        shape.iter().fold(1, |count: u64, &len| count.saturating_mul(len)) as usize,
        kind[1..].parse::<usize>()?,
    );
    len.into_iter().try_for_each(|len| check_size((offset + text as usize + count * size) as u64, len))?;
    let mut elements = match kind {
        "b1" | "u1" | "i1" => Elements::U8(zeroed(count)?),
        "u2" => Elements::U16(zeroed(count)?),
        "i2" => Elements::I16(zeroed(count)?),
        "u4" => Elements::U32(zeroed(count)?),
        "i4" => Elements::I32(zeroed(count)?),
        "u8" | "i8" => Elements::I64(zeroed(count)?),
        "f2" => Elements::F16(zeroed(count)?),
        "f4" => Elements::F32(zeroed(count)?),
        _ => Elements::F64(zeroed(count)?),
    };
    data.chain(rest)
        .read_exact(elements.bytes_mut())
        .with_context(|| format!("{TRUNCATED}: it has fewer than its {count} elements"))?;
    if ty.starts_with(if cfg!(target_endian = "little") { '>' } else { '<' }) {
        elements.bytes_mut().chunks_mut(size).for_each(<[u8]>::reverse);
    }
    elements = match (kind, elements) {
        ("i1", bytes) => {
            let mut wide: Vec<i16> = bytes.to()?;
            wide.iter_mut().for_each(|value| *value = (*value as i8).into());
            Elements::I16(wide)
        }
        ("u8", Elements::I64(values)) if values.iter().any(|&value| value < 0) => {
            bail!("it holds uint64 values past 2^63; save it as float64")
        }
        (_, elements) => elements,
    };
    let shape: Vec<usize> = shape.iter().map(|&extent| extent as usize).collect();
    if is_fortran && shape.len() > 1 {
        let source = |i: usize| {
            shape
                .iter()
                .rev()
                .fold((i, 0), |(rest, at), extent| (rest / extent, at * extent + rest % extent))
                .1
        };
        elements = elements.gather(count, source)?;
    }
    Ok(Array { shape, elements })
}

/// The header, which the elements' bytes follow.
pub fn header_for(array: &Array) -> Vec<u8> {
    let (name, order) =
        (array.elements.dtype().to_string(), if cfg!(target_endian = "little") { '<' } else { '>' });
    let (kind, size) = (&name[..1], array.elements.size());
    let shape: String = array.shape.iter().map(|extent| format!("{extent}, ")).collect();
    let text = format!(
        "{{'descr': '{}{kind}{size}', 'fortran_order': False, 'shape': ({}), }}",
        if size == 1 { '|' } else { order },
        shape.trim_end()
    );
    // The data starts at a multiple of 64.
    let text = format!("{text:width$}\n", width = (text.len() + 11).next_multiple_of(64) - 11);
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::number::DType;

    fn parse(bytes: &[u8]) -> Result<Array> {
        crate::formats::guard::guarded(|| {
            read(bytes, &[][..], Some(bytes.len() as u64), &mut Budget::new(1 << 20))
        })
    }

    #[test]
    fn big_endian_fortran_order() {
        let text = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
        let file =
            [MAGIC, &[1, 0, text.len() as u8, 0], text.as_bytes(), &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 255, 250]]
                .concat();
        assert_eq!(
            parse(&file).unwrap(),
            Array { shape: vec![2, 3], elements: Elements::I16(vec![1, 2, 3, 4, 5, -6]) }
        );
    }

    #[test]
    fn arrays_come_back_and_damage_never_gives_an_inconsistent_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let shape: Vec<usize> = (0..rng.usize(..4)).map(|_| rng.usize(..5)).collect();
            let values =
                Elements::I32((0..shape.iter().product::<usize>()).map(|_| rng.i32(0..200)).collect());
            let dtype = rng.choice([DType::U8, DType::U32, DType::F16, DType::F64]).unwrap();
            let array = Array { shape, elements: values.converted(dtype).unwrap() };
            let mut file = [&header_for(&array), array.elements.bytes()].concat();
            assert_eq!(parse(&file).unwrap(), array);
            assert!(parse(&file[..rng.usize(6..file.len())]).is_err());
            file[rng.usize(6..64)] = *rng.choice(b"09(,'<\0\xff").unwrap();
            assert!(
                parse(&file)
                    .ok()
                    .is_none_or(|array| array.shape.iter().product::<usize>() == array.elements.len())
            );
        }
    }
}

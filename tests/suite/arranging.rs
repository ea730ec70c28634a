//! Making, joining, padding and rolling tensors, against their definitions.

use crate::support::{assert_fails, cases, devices};
use fastrand::Rng;
use ironwarp::{Border, DType, Device, ErrorKind, Result, Tensor};

/// Each element is its own place in row-major order.
fn numbered(device: &Device, [height, width]: [usize; 2]) -> Result<Tensor> {
    Tensor::arange(device, 0.0, (height * width) as f64, 1.0, DType::I32)?.reshape([height, width])
}

fn grid([height, width]: [usize; 2], value: impl Fn(usize, usize) -> i32) -> Vec<i32> {
    (0..height * width).map(|place| value(place / width, place % width)).collect()
}

/// The index that `border` reads for `index`, which may be outside an axis of `len`.
fn source(border: Border, index: isize, len: usize) -> Option<usize> {
    let len = len as isize;
    let folded = |period: isize, last: isize| index.rem_euclid(period).min(last - index.rem_euclid(period));
    let inside = match border {
        Border::Replicate => index.clamp(0, len - 1),
        Border::Wrap => index.rem_euclid(len),
        Border::Symmetric => folded(2 * len, 2 * len - 1),
        Border::Reflect101 => folded((2 * len - 2).max(1), 2 * len - 2),
        _ => index,
    };
    (0..len).contains(&inside).then_some(inside as usize)
}

#[test]
fn padding_and_rolling_follow_their_definitions() -> Result<()> {
    let borders =
        [Border::Replicate, Border::Wrap, Border::Symmetric, Border::Reflect101, Border::Constant(-1.0)];
    for device in devices() {
        for seed in cases(&device, 20) {
            let mut rng = Rng::with_seed(seed);
            let (shape, border) =
                ([rng.usize(1..6), rng.usize(1..9)], borders[seed as usize % borders.len()]);
            let (x, widths) =
                (numbered(&device, shape)?, [(); 2].map(|()| [rng.usize(..25), rng.usize(..25)]));
            let read = |border: Border, place: [usize; 2], moved: [isize; 2]| {
                let [row, column] =
                    [0, 1].map(|axis| source(border, place[axis] as isize - moved[axis], shape[axis]));
                row.zip(column).map_or(-1, |(row, column)| (row * shape[1] + column) as i32)
            };

            let padded = [0, 1].map(|axis| shape[axis] + widths[axis][0] + widths[axis][1]);
            let expected =
                grid(padded, |y, x| read(border, [y, x], widths.map(|[before, _]| before as isize)));
            assert_eq!(x.pad(widths, border)?.to_vec::<i32>()?, expected, "{shape:?} {widths:?} {border}");
            // Rows that are not adjacent are copied box by box, and each size of element has a kernel of its own.
            let spaced = device.concatenate([&x, &x], 1)?.slice(1, ..shape[1])?;
            assert_eq!(spaced.pad(widths, border)?.to_vec::<i32>()?, expected);
            let dtype = [DType::I8, DType::I16, DType::F64][seed as usize % 3];
            let converted = x.expr().eval_as(dtype)?.pad(widths, border)?;
            assert_eq!(converted.expr().eval::<i32>()?.to_vec::<i32>()?, expected, "{dtype}");
            let mut on_host = vec![0; expected.len()];
            device.pad_into(&x, widths, border, (&mut on_host, padded))?;
            assert_eq!(on_host, expected);

            let shifts = [rng.isize(-20..20), rng.isize(-20..20)];
            let expected = grid(shape, |y, x| read(Border::Wrap, [y, x], shifts));
            assert_eq!(x.roll(shifts)?.to_vec::<i32>()?, expected);
            assert_eq!(spaced.roll(shifts)?.to_vec::<i32>()?, expected);
        }
    }
    Ok(())
}

#[test]
fn parts_of_any_type_and_memory_are_joined() -> Result<()> {
    for device in devices() {
        let (a, b) = (numbered(&device, [2, 2])?, device.tensor((&[u32::MAX, 7], [2, 1]))?);
        let joined = device.concatenate([&a, &b, &a.slice(1, ..0)?], 1)?;
        assert_eq!(joined.to_vec::<i64>()?, [0, 1, u32::MAX.into(), 2, 3, 7]);
        let mut bytes = [0_u8; 4];
        device.stack_into([&[1.4_f32, 300.0], &[-2.0, 3.0]], 1, (&mut bytes, [2, 2]))?;
        assert_eq!(bytes, [1, 0, 255, 3]);

        assert_fails(device.concatenate([&a, &b], 0), ErrorKind::Mismatch, "array 1 has the shape [2, 1]");
        assert_fails(device.stack([&a], 3), ErrorKind::InvalidArgument, "no axis 3");
        assert_fails(a.pad([[0, usize::MAX]; 2], Border::Wrap), ErrorKind::TooLarge, "");
        assert_fails(a.roll([1]), ErrorKind::Mismatch, "as many shifts");
    }
    Ok(())
}

#[test]
fn many_small_parts_are_joined_at_every_alignment() -> Result<()> {
    for device in devices() {
        for (unit, count) in [(1, 130), (2, 64), (4, 65), (8, 2), (16, 3)] {
            let mut rng = Rng::with_seed(unit as u64);
            let (rows, most) = (rng.usize(2..6), 1500 / count);
            let widths: Vec<usize> =
                (0..count).map(|part| unit * if part == 0 { most | 1 } else { rng.usize(..most) }).collect();
            let parts: Vec<Vec<u8>> =
                widths.iter().map(|width| (0..rows * width).map(|_| rng.u8(..)).collect()).collect();
            let tensors: Vec<Tensor> = parts
                .iter()
                .map(|part| device.tensor((&part[..], [rows, part.len() / rows])))
                .collect::<Result<_>>()?;
            let row_of = |row: usize| {
                parts.iter().flat_map(move |part| &part[row * part.len() / rows..][..part.len() / rows])
            };
            let expected: Vec<u8> = (0..rows).flat_map(row_of).copied().collect();
            assert_eq!(device.concatenate(&tensors, 1)?.to_vec::<u8>()?, expected, "{count} parts");
        }
    }
    Ok(())
}

#[test]
fn tensors_are_made_from_numbers() -> Result<()> {
    for device in devices() {
        assert_eq!(Tensor::full(&device, [2], u64::MAX - 1, DType::U64)?.to_vec::<u64>()?, [u64::MAX - 1; 2]);
        assert_eq!(Tensor::arange(&device, 5.0, -2.0, -3.0, DType::I8)?.to_vec::<i8>()?, [5, 2, -1]);
        assert_eq!(Tensor::linspace(&device, 0.0, 0.3, 4, DType::F64)?.to_vec::<f64>()?[3], 0.3);
        assert_eq!(Tensor::indices(&device, [2, 2], DType::U8)?.to_vec::<u8>()?, [0, 0, 1, 1, 0, 1, 0, 1]);
        assert_fails(
            Tensor::arange(&device, 0.0, f64::NAN, 1.0, DType::F32),
            ErrorKind::TooLarge,
            "no number",
        );
    }
    Ok(())
}

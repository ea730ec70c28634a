//! Parameters, indices, memory, barriers and `f16` in a user's kernels.

use super::load;
use half::bf16;
use ironwarp::{Args, Grid, f16};

#[test]
fn every_kind_of_parameter_arrives() {
    for on in load("basics") {
        let (bytes, reals) =
            (on.gpu.upload(&[9_u8, 1, 2, 250]).unwrap(), on.gpu.upload(&[0.5, 7.5]).unwrap());
        let (text, single) = (on.gpu.upload("größe".as_bytes()).unwrap(), on.gpu.upload(&[77_u32]).unwrap());
        let (nothing, mut out) = (on.gpu.zeros::<u64>(0).unwrap(), on.gpu.zeros::<u64>(10).unwrap());
        let mixed =
            [u64::from(4_f32.to_bits()) << 32 | u64::from(f16::from_f32(2.5).to_bits()) << 16 | 3, 1 << 40];
        let args =
            Args::new().slice(bytes.slice(1..).unwrap()).value(1_u8).slice(&reals).value(mixed).slice(&text);
        let args = args.value([5_u16, 0, 25]).value(6_u128 << 64).pointer(&single).slice(&nothing);
        on.launch("parameters", Grid::covering(1, 1), args.slice_mut(&mut out));
        assert_eq!(out.to_vec().unwrap(), [253, 1, 8, 13 + (1 << 40), 5, 20, 6, 77, 0, 10]);
    }
}

#[test]
fn each_thread_knows_its_place_in_three_dimensions() {
    let (grid, block) = ([3, 2, 4], [5, 7, 2]);
    let place = |i: usize, [x, y, _]: [usize; 3]| [i % x, i / x % y, i / x / y];
    for on in load("basics") {
        let mut out = on.gpu.zeros::<[[u32; 3]; 8]>(24 * 70).unwrap();
        on.launch("indices", Grid::new(grid, block), Args::new().pointer_mut(&mut out));
        for (i, got) in out.to_vec().unwrap().into_iter().enumerate() {
            let (inner, outer) = (place(i % 70, block), place(i / 70, grid));
            let [x, y, z] = [0, 1, 2].map(|axis| outer[axis] * block[axis] + inner[axis]);
            let expected =
                [inner, outer, block, grid, [x, y, z], [x, x, y], grid, [(i == 0).into(), i % 70 % 32, 32]];
            assert_eq!(got.map(|row| row.map(|value| value as usize)), expected, "thread {i}");
        }
    }
}

#[test]
fn static_and_dynamic_shared_memory_stay_apart() {
    for on in load("basics") {
        // The second is more than a kernel gets without asking the driver.
        for bytes in [256, 60 << 10] {
            let mut out = on.gpu.zeros::<[u32; 6]>(192).unwrap();
            let grid = Grid::covering(192, 64).with_shared_bytes(bytes as usize);
            on.launch("shared_memory", grid, Args::new().pointer_mut(&mut out));
            for (i, [values @ .., dynamic, total]) in (0..).zip(out.to_vec().unwrap()) {
                assert_eq!(values, [0, 1000, 2000, 3000].map(|base| base + (i ^ 63)));
                assert!(dynamic == bytes && total >= bytes + 64 * 13, "{dynamic} of {total} bytes");
            }
        }
    }
}

#[test]
fn statics_lie_in_their_address_spaces() {
    for on in load("basics") {
        let mut out = on.gpu.zeros::<[u32; 2]>(4).unwrap();
        for (index, launches, prime, local) in [(3_usize, 41, 7, 13), (1, 42, 3, 11)] {
            on.launch("address_spaces", Grid::covering(1, 1), Args::new().value(index).pointer_mut(&mut out));
            let mut got = out.to_vec().unwrap();
            // Constant memory may be a window within global memory.
            got[2][0] &= !1;
            assert_eq!(got, [[1, launches], [2, 9], [4, prime], [8, local]]);
        }
    }
}

#[test]
fn barriers_count_and_combine() {
    for on in load("basics") {
        let mut out = on.gpu.zeros::<[u32; 6]>(96).unwrap();
        on.launch("barriers", Grid::covering(96, 96), Args::new().pointer_mut(&mut out));
        let expected: Vec<_> = (0..96).map(|own| [7 * (own ^ 31), 64, 1, 0, 1, 0]).collect();
        assert_eq!(out.to_vec().unwrap(), expected);
    }
}

#[test]
fn each_fence_publishes_a_blocks_writes() {
    for on in load("basics") {
        for which in 0..10_u32 {
            let [mut slots, mut finished, mut total] =
                [2000, 1, 1].map(|len| on.gpu.zeros::<u32>(len).unwrap());
            let args = Args::new().value(which).pointer_mut(&mut slots).pointer_mut(&mut finished);
            on.launch("fences", Grid::covering(2000, 1), args.pointer_mut(&mut total));
            assert_eq!(total.to_vec().unwrap(), [1999 * 1000], "fence {which}");
        }
    }
}

#[test]
fn the_clock_runs_while_a_thread_sleeps() {
    for on in load("basics") {
        let mut out = on.gpu.zeros::<u64>(2).unwrap();
        on.launch("timing", Grid::covering(1, 1), Args::new().value(5_u32).pointer_mut(&mut out));
        // It asks for a millisecond in all, which is about a million cycles.
        let out = out.to_vec().unwrap();
        assert!(out[0] > 100_000 && out[1] == 1, "{out:?}");
    }
}

#[test]
fn every_finite_f16_computes_as_on_the_host() {
    let values: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).filter(|value| value.is_finite()).collect();
    let scale = f16::from_f32(1.7);
    let answer =
        |&value: &f16| [(value * scale + f16::ONE).to_bits(), bf16::from_f32(value.to_f32()).to_bits()];
    for on in load("basics") {
        let (input, mut out) =
            (on.gpu.upload(&values).unwrap(), on.gpu.zeros::<[u16; 2]>(values.len()).unwrap());
        let args = Args::new().slice(&input).value(scale).pointer_mut(&mut out);
        on.launch("halves", Grid::covering(values.len(), 256), args);
        assert!(out.to_vec().unwrap().into_iter().eq(values.iter().map(answer)));
    }
}

#[test]
fn wide_integers_and_slice_comparisons_need_no_runtime() {
    let (a, b) = (u128::MAX / 7, 12345 << 70 | 99_u128);
    for on in load("basics") {
        let [left, right] = [b"abcz", b"abda"].map(|text| on.gpu.upload(text).unwrap());
        let mut out = on.gpu.zeros::<u128>(6).unwrap();
        let args = Args::new().value(a).value(b).slice(&left).slice(&right).pointer_mut(&mut out);
        on.launch("runtime", Grid::covering(1, 1), args);
        let expected =
            [a / b, a % b, a.wrapping_mul(b), (a as f64).to_bits().into(), (b as f32 * 3.0) as u128, 0];
        assert_eq!(out.to_vec().unwrap(), expected);
    }
}

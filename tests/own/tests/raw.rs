//! Raw kernels: their typed functions, and what warps and blocks do together.

use crate::{assert_fails, assert_same, gpu, random};
use ironwarp::{Args, DType, Device, ErrorKind, Grid, Tensor};
use own_kernels::raw::{Particle, compose};

#[test]
fn a_typed_function_passes_each_kind_of_argument() {
    let (wind, grid) = (Particle { place: 0.0, speed: 1.0 }, Grid::covering(2, 32));
    let on_cpu = unsafe { own::drift(&Device::cpu(), grid, &mut [wind], wind, true, &[0.0], &mut [0]) };
    assert_fails(on_cpu, ErrorKind::WrongDevice, "needs a GPU");
    let Some(gpu) = gpu() else { return };
    let mut particles = gpu.upload(&[wind, Particle { place: 10.0, speed: 3.0 }]).unwrap();
    let (steps, mut moved) = (gpu.upload(&[9.0, 0.5]).unwrap(), gpu.zeros(1).unwrap());
    unsafe { own::drift(&gpu, grid, &mut particles, wind, true, &steps, &mut moved) }.unwrap();
    assert_eq!(
        particles.to_vec().unwrap(),
        [Particle { place: -1.0, speed: 1.0 }, Particle { place: 8.0, speed: 3.0 }]
    );
    assert_eq!(moved.to_vec().unwrap(), [2]);
}

#[test]
fn a_tensor_stands_for_a_slice_or_a_pointer_once_it_has_been_checked() {
    let Some(gpu) = gpu() else { return };
    let (wind, grid) = (Particle { place: 0.0, speed: 1.0 }, Grid::covering(2, 32));
    let mut particles = gpu.tensor((&[0.0_f32, 1.0, 10.0, 3.0], [2, 2])).unwrap();
    let table = gpu.tensor((&[7.0_f32, 7.0, 9.0, 0.5], [2, 2])).unwrap();
    let mut moved = Tensor::zeros(&gpu, [], DType::U32).unwrap();
    let mut drift = |particles: &mut Tensor, steps: &Tensor| unsafe {
        own::drift(&gpu, grid, particles, wind, true, steps, &mut moved)
    };
    drift(&mut particles, &table.select(0, 1).unwrap()).unwrap();
    for (steps, kind, words) in [
        (
            table.convert(DType::F64),
            ErrorKind::Mismatch,
            "the parameter `grid`: the tensor must be f32, not f64",
        ),
        (
            table.select(1, 0),
            ErrorKind::InvalidArgument,
            "the parameter `grid`: the tensor must be contiguous",
        ),
        (Device::cpu().tensor(&[1.0_f32, 2.0]), ErrorKind::WrongDevice, "the parameter `grid`: a buffer of"),
    ] {
        assert_fails(drift(&mut particles, &steps.unwrap()), kind, words);
    }
    let mut triples = Tensor::zeros(&gpu, [2, 3], DType::F32).unwrap();
    assert_fails(drift(&mut triples, &table), ErrorKind::Mismatch, "a last axis of 8 bytes");
    assert_eq!(particles.to_vec::<f32>().unwrap(), [-1.0, 1.0, 8.0, 3.0]);
    assert_eq!(moved.scalar::<u32>().unwrap(), 2);

    let set = gpu.load_ptx(own::PTX).unwrap().kernel("set").unwrap();
    let set = |values: &mut Tensor| unsafe {
        gpu.launch(&set, Grid::covering(1, 1), Args::new().pointer_mut::<f32>(values).value(4_usize))
    };
    set(&mut triples).unwrap();
    assert_eq!(triples.to_vec::<f32>().unwrap(), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_fails(set(&mut moved), ErrorKind::Mismatch, "argument 1 of `set`: the tensor must be f32");
}

#[test]
fn blocks_of_any_shape_reduce_scan_and_shuffle_in_order() {
    let Some(gpu) = gpu() else { return };
    let all = |values: &[[u32; 2]]| values.iter().copied().reduce(compose).unwrap();
    for threads in [[1, 1, 1], [7, 1, 1], [32, 1, 1], [33, 1, 1], [5, 7, 3], [993, 1, 1], [16, 64, 1]] {
        let count: usize = threads.iter().product();
        let values = random(2 * count, |rng| [rng.u32(..) | 1, rng.u32(..)]);
        let expected = |(block, thread): (&[[u32; 2]], usize)| {
            let (warp, lane) = (block.chunks(32).nth(thread / 32).unwrap(), thread % 32);
            let of_lane = |other: usize| *warp.get(other).unwrap_or(&warp[lane]);
            let votes =
                warp.iter().enumerate().map(|(lane, value)| u32::from(value[0] % 4 == 1) << lane).sum();
            [
                all(block),
                all(&block[..=thread]),
                block[..thread].iter().copied().fold([3, 4], compose),
                all(warp),
                all(&warp[..=lane]),
                warp[warp.len() / 2],
                of_lane(lane.wrapping_sub(3)),
                of_lane(lane + 3),
                of_lane(lane ^ 5),
                [votes, warp[0][1] % 256],
            ]
        };
        let expected: Vec<_> = values
            .chunks(count)
            .flat_map(|block| (0..count).map(move |thread| (block, thread)))
            .map(expected)
            .collect();
        let (values, mut out) = (gpu.upload(&values).unwrap(), gpu.zeros(2 * count).unwrap());
        unsafe { own::together(&gpu, Grid::new([2, 1, 1], threads), &values, &mut out) }.unwrap();
        assert_same(&out.to_vec().unwrap(), &expected, threads);
    }
}

#[test]
fn threads_of_one_warp_can_wait_for_each_other() {
    let Some(gpu) = gpu() else { return };
    let [mut lock, mut count] = [(); 2].map(|()| gpu.zeros(1).unwrap());
    unsafe { own::take_turns(&gpu, Grid::covering(300, 100), &mut lock, &mut count) }.unwrap();
    assert_eq!(count.to_vec().unwrap(), [300]);
}

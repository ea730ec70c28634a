//! `Random`, against Philox's known answers and against its distributions.
#![forbid(unsafe_code)]

use crate::{assert_same, devices};
use own_kernels::random;

/// From the file `tests/kat_vectors` of D. E. Shaw Research's Random123: the key, the counter and the result.
const KNOWN_ANSWERS: [([u32; 6], [u32; 4]); 3] = [
    ([0; 6], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([u32::MAX; 6], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0xa409_3822, 0x299f_31d0, 0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];
const DRAWS: u64 = 20_000;

#[test]
fn philox_gives_the_published_answers() {
    for (device, (words, expected)) in
        devices().iter().flat_map(|device| KNOWN_ANSWERS.map(|known| (device, known)))
    {
        let got = own::philox_block(device, &[bytemuck::cast::<_, [u64; 3]>(words)][..]).unwrap();
        assert_eq!(got.to_vec::<u32>().unwrap(), expected, "{device}");
    }
}

#[test]
fn a_stream_goes_on_with_its_next_block() {
    let mut stream = ironwarp_kernel::Random::new(7, 9);
    let words = [(); 8].map(|()| stream.u32());
    assert_eq!(words, [0, 1].map(|block| random::philox_block([7, block, 9])).as_flattened());
}

#[test]
fn every_device_draws_the_same_bits() {
    let (floats, integers): (Vec<[f64; 6]>, Vec<[i64; 4]>) = (0..DRAWS).map(|i| random::draws(i, 1)).unzip();
    for device in devices() {
        let got = own::draws(&device, DRAWS as usize, 1).unwrap();
        assert_same(&got.0.to_vec().unwrap(), floats.as_flattened(), &device);
        assert_same(&got.1.to_vec().unwrap(), integers.as_flattened(), &device);
    }
}

#[test]
fn each_distribution_has_its_shares() {
    let draws: Vec<([f64; 6], [i64; 4])> = (0..DRAWS).map(|i| random::draws(i, 2)).collect();
    let has_share = |chance: f64, event: &dyn Fn([f64; 6], [i64; 4]) -> bool| {
        let share =
            draws.iter().filter(|&&(floats, integers)| event(floats, integers)).count() as f64 / DRAWS as f64;
        (share - chance).abs() <= 4.0 * (chance * (1.0 - chance) / DRAWS as f64).sqrt()
    };
    for (nth, bound) in [0, 1].into_iter().flat_map(|nth| [0.0, 0.1, 0.5, 1.0].map(|bound| (nth, bound))) {
        assert!(has_share(bound, &|floats, _| floats[nth] < bound), "uniform {nth}, below {bound}");
    }
    let quantiles = [(-2.0, 0.02275), (-1.0, 0.15866), (0.0, 0.5), (0.5, 0.69146), (3.0, 0.99865)];
    for (nth, (bound, chance)) in (2..6).flat_map(|nth| quantiles.map(|quantile| (nth, quantile))) {
        assert!(has_share(chance, &|floats, _| floats[nth] < bound), "normal {nth}, below {bound}");
    }
    assert!(has_share(0.25, &|floats, _| floats[2] > 0.0 && floats[3] > 0.0), "a pair is independent");
    for face in 0..8 {
        let chance = if (1..=6).contains(&face) { 1.0 / 6.0 } else { 0.0 };
        assert!(has_share(chance, &|_, integers| integers[0] == face), "face {face}");
        assert!(has_share(chance, &|_, integers| integers[1] == face - 4), "signed {face}");
    }
    // Without the rejections, a multiple of 3 would come up half the time.
    assert!(has_share(1.0 / 3.0, &|_, integers| integers[2] % 3 == 0));
    assert!(has_share(1.0 / 3.0, &|_, integers| (i128::from(integers[3]) + (1 << 62)) % 3 == 0));
}

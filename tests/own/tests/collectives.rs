//! The collective primitives, from a user's raw kernels.

use crate::{assert_same, gpu, random};
use ironwarp::Grid;
use own_kernels::{collectives::THREADS, raw::compose};

fn pairs(len: usize) -> Vec<[u32; 2]> {
    random(len, |rng| [rng.u32(..) | 1, rng.u32(..)])
}

fn sum(values: impl Iterator<Item = [u32; 2]>) -> [u32; 2] {
    values.fold([0; 2], |a, b| [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])])
}

#[test]
fn warps_scan_segments_and_vote() {
    let Some(gpu) = gpu() else { return };
    let values = pairs(128);
    for segment_len in [1, 5, 32, 45] {
        let expected = |index: usize| {
            let (warp, group) = (index / 32 * 32, index / 8 * 8);
            let segment = warp.max(index / segment_len * segment_len);
            [
                values[segment..=index].iter().copied().reduce(compose).unwrap(),
                values[warp..index].iter().copied().fold([3, 4], compose),
                sum(values[group..group + 8].iter().copied()),
                values[index],
                [(warp == 32).into(), (warp != 64).into()],
                [(index >= 64).into(), 0],
            ]
        };
        let (input, mut out) = (gpu.upload(&values).unwrap(), gpu.zeros(128).unwrap());
        unsafe { own::in_warps(&gpu, Grid::covering(128, 64), &input, segment_len as u32, &mut out) }
            .unwrap();
        assert_same(&out.to_vec().unwrap(), &(0..128).map(expected).collect::<Vec<_>>(), segment_len);
    }
}

#[test]
fn interleaved_segments_scan_and_reduce_apart() {
    let Some(gpu) = gpu() else { return };
    for (columns, rows) in [(1, 1), (1, 256), (3, 85), (7, 5), (40, 6), (256, 1)] {
        let values = pairs(columns * rows);
        let column = |index: usize| values[index % columns..].iter().copied().step_by(columns);
        let scanned = |index: usize| {
            [index / columns, rows].map(|count| column(index).take(count).fold([1, 0], compose))
        };
        let (grid, input) = (Grid::covering(values.len(), values.len()), gpu.upload(&values).unwrap());
        let (mut scans, mut sums) = (gpu.zeros(values.len()).unwrap(), gpu.zeros(columns).unwrap());
        unsafe { own::down_columns(&gpu, grid, &input, columns as u32, &mut scans, &mut sums) }.unwrap();
        assert_same(&scans.to_vec().unwrap(), &(0..values.len()).map(scanned).collect::<Vec<_>>(), columns);
        assert_same(&sums.to_vec().unwrap(), &(0..columns).map(column).map(sum).collect::<Vec<_>>(), columns);
    }
}

#[test]
fn tickets_and_flagged_words_compact_an_array_in_one_pass() {
    let Some(gpu) = gpu() else { return };
    for len in [1, THREADS, 20 * THREADS + 7] {
        let values = random(len, |rng| rng.u32(..));
        let expected: Vec<u32> = values.iter().copied().filter(|value| value % 2 == 1).collect();
        let (grid, input) = (Grid::covering(len, THREADS), gpu.upload(&values).unwrap());
        let [mut tickets, mut kept] = [1, len].map(|len| gpu.zeros(len).unwrap());
        let [mut total, mut handed_on] = [1, 2 * len.div_ceil(THREADS)].map(|len| gpu.zeros(len).unwrap());
        unsafe { own::keep_odd(&gpu, grid, &input, &mut tickets, &mut handed_on, &mut kept, &mut total) }
            .unwrap();
        assert_eq!(total.to_vec().unwrap(), [expected.len() as u64]);
        assert_same(&kept.to_vec().unwrap()[..expected.len()], &expected, len);
    }
}

#[test]
fn a_grid_reduces_in_one_launch_and_leaves_its_scratch_zero() {
    let Some(gpu) = gpu() else { return };
    // The longest has more blocks than the last block has threads.
    const MOST_BLOCKS: usize = THREADS + 3;
    let (mut counter, mut slots) = (gpu.zeros(1).unwrap(), gpu.zeros(4 * MOST_BLOCKS).unwrap());
    for len in [1, 3 * THREADS + 1, MOST_BLOCKS * THREADS] {
        let values = random(len, |rng| rng.u32(..));
        let expected =
            [len as u32, values.iter().copied().fold(0, u32::wrapping_add), *values.iter().max().unwrap()];
        let (input, mut out) = (gpu.upload(&values).unwrap(), gpu.zeros(1).unwrap());
        let grid = Grid::covering(len, THREADS);
        unsafe { own::summarise(&gpu, grid, &input, &mut counter, &mut slots, &mut out) }.unwrap();
        assert_eq!(out.to_vec().unwrap(), [expected]);
        assert_eq!(counter.to_vec().unwrap(), [0]);
        assert_eq!(slots.to_vec().unwrap(), [0; 4 * MOST_BLOCKS]);
    }
}

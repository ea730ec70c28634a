//! Textbook kernels. `benches/report/pairs.cu` has the same in CUDA C.

use core::sync::atomic::{AtomicU32, Ordering};
use cuda_std::{GpuFloat, kernel, shared_array, thread};

const TILE: usize = 16;

/// Of square matrices with `n` rows, through two tiles in shared memory.
#[kernel]
pub unsafe fn matrix_product(a: &[f32], b: &[f32], c: *mut f32, n: usize) {
    let (tile_a, tile_b) = (shared_array![f32; TILE * TILE], shared_array![f32; TILE * TILE]);
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let (column, row) =
        (thread::block_idx_x() as usize * TILE + x, thread::block_idx_y() as usize * TILE + y);
    let mut sum = 0.0;
    for tile in 0..n.div_ceil(TILE) {
        let start = tile * TILE;
        *tile_a.add(y * TILE + x) = if row < n && start + x < n { a[row * n + start + x] } else { 0.0 };
        *tile_b.add(y * TILE + x) =
            if start + y < n && column < n { b[(start + y) * n + column] } else { 0.0 };
        thread::sync_threads();
        for k in 0..TILE {
            sum += *tile_a.add(y * TILE + k) * *tile_b.add(k * TILE + x);
        }
        thread::sync_threads();
    }
    if row < n && column < n {
        *c.add(row * n + column) = sum;
    }
}

/// Blocks of 32x8 threads turn tiles of 32x32.
#[kernel]
pub unsafe fn transpose(a: &[f32], out: *mut f32, n: usize) {
    let tile = shared_array![f32; 32 * 33];
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let (left, top) = (thread::block_idx_x() as usize * 32, thread::block_idx_y() as usize * 32);
    for step in 0..4 {
        let y = y + 8 * step;
        if left + x < n && top + y < n {
            *tile.add(y * 33 + x) = a[(top + y) * n + left + x];
        }
    }
    thread::sync_threads();
    for step in 0..4 {
        let y = y + 8 * step;
        if top + x < n && left + y < n {
            *out.add((left + y) * n + top + x) = *tile.add(x * 33 + y);
        }
    }
}

/// Each block of 256 threads counts its share of the bytes in shared memory.
#[kernel]
pub unsafe fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
    let (own, bins) = (thread::thread_idx_x() as usize, shared_array![AtomicU32; 256]);
    bins.add(own).write(AtomicU32::new(0));
    thread::sync_threads();
    let mut i = thread::index_1d() as usize;
    while i < bytes.len() {
        (*bins.add(bytes[i].into())).fetch_add(1, Ordering::Relaxed);
        i += (thread::grid_dim_x() * thread::block_dim_x()) as usize;
    }
    thread::sync_threads();
    counts[own].fetch_add((*bins.add(own)).load(Ordering::Relaxed), Ordering::Relaxed);
}

/// The pull of all bodies on each. A body is a place and a mass.
#[kernel]
pub unsafe fn n_body(bodies: &[[f32; 4]], pulls: *mut [f32; 3]) {
    let i = thread::index_1d() as usize;
    let Some(own) = bodies.get(i) else { return };
    let mut pull = [0.0; 3];
    for other in bodies {
        let (x, y, z) = (other[0] - own[0], other[1] - own[1], other[2] - own[2]);
        let inverse = 1.0 / GpuFloat::sqrt(x * x + y * y + z * z + 0.01);
        let strength = other[3] * inverse * inverse * inverse;
        pull = [pull[0] + x * strength, pull[1] + y * strength, pull[2] + z * strength];
    }
    *pulls.add(i) = pull;
}

/// The steps, up to 256, after which each of `n` by `n` points has escaped.
#[kernel]
pub unsafe fn mandelbrot(steps: *mut f32, n: usize) {
    let (column, row) = thread::index_2d().into_tuple();
    if column as usize >= n || row as usize >= n {
        return;
    }
    let (real, imaginary) = (3.0 * column as f32 / n as f32 - 2.0, 3.0 * row as f32 / n as f32 - 1.5);
    let (mut x, mut y, mut count) = (0.0, 0.0, 0);
    while count < 256 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        count += 1;
    }
    *steps.add(row as usize * n + column as usize) = count as f32;
}

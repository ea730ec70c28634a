//! Each kind of parameter, and what warps and blocks do together.

use bytemuck::{Pod, Zeroable};
use core::sync::atomic::{AtomicU32, Ordering};
use cuda_std::thread;
use ironwarp_kernel::{block, kernel, warp};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub place: f32,
    pub speed: f32,
}

#[kernel]
pub unsafe fn drift(
    particles: *mut [Particle],
    wind: Particle,
    backwards: bool,
    grid: &[f32],
    moved: &AtomicU32,
) {
    if (thread::index_1d() as usize) < particles.len() {
        let particle = &mut (*particles)[thread::index_1d() as usize];
        particle.place += (particle.speed + wind.speed) * if backwards { -grid[1] } else { grid[1] };
        moved.fetch_add(1, Ordering::Relaxed);
    }
}

/// `x * a[0] + a[1]` and then the same of `b`, which is associative and does not commute.
pub fn compose(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    [a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])]
}

#[kernel]
pub unsafe fn together(values: &[[u32; 2]], out: *mut [[u32; 2]; 10]) {
    let own = values[thread::index() as usize];
    *out.add(thread::index() as usize) = [
        block::reduce(own, compose),
        block::inclusive_scan(own, compose),
        block::exclusive_scan(own, [3, 4], compose),
        warp::reduce(own, compose),
        warp::inclusive_scan(own, compose),
        warp::shuffle(own, warp::lanes() / 2),
        warp::shuffle_up(own, 3),
        warp::shuffle_down(own, 3),
        warp::shuffle_xor(own, 5),
        [warp::ballot(own[0] % 4 == 1), warp::shuffle([own[1] as u8; 7], 0)[6].into()],
    ];
}

/// Each thread takes a lock, which another thread of its warp may hold.
#[kernel]
pub unsafe fn take_turns(lock: &AtomicU32, count: *mut u32) {
    loop {
        if lock.compare_exchange(0, 1, Ordering::Acquire, Ordering::Relaxed).is_ok() {
            *count += 1;
            lock.store(0, Ordering::Release);
            break;
        }
    }
}

#[kernel]
pub unsafe fn set(values: *mut f32, index: usize) {
    *values.add(index) = 1.0;
}

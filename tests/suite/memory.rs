//! Buffers, pinned memory, streams and threads.

use crate::support::{assert_fails, devices, gpus, is_slow};
use ironwarp::{
    Buffer, Device, ErrorKind, Event, Filter, Image, ImageMut, Layout, Pinned, Slice, SliceMut, Stream,
    Tensor, View, ViewMut,
};
use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

const _: fn() = || {
    fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(
        Device,
        Stream,
        Event,
        Buffer<f32>,
        Pinned<u8>,
        Filter,
        Slice<u8>,
        SliceMut<u8>,
        Tensor,
        View,
        ViewMut,
        ironwarp::Error,
    )>();
};

/// Free memory belongs to the whole GPU, so no other test may run beside this one.
#[test]
#[ignore = "needs the GPU to itself: `cargo xtask test` runs it alone"]
fn memory_stays_level() {
    for device in devices() {
        let cross_threads = || {
            let buffer = device.upload(&[1_u32; 1000]).unwrap();
            assert_eq!(thread::spawn(move || buffer.device().sum(&buffer).unwrap()).join().unwrap(), 1000);
        };
        let call = |i: usize| {
            let mut out = vec![0_i32; 1 + i % 700];
            device.scale_assign(2, &mut out).unwrap();
        };
        cross_threads();
        (0..700).for_each(call);
        let before = device.free_memory().unwrap();
        (0..1000).for_each(|_| cross_threads());
        (0..10_000).for_each(call);
        assert_eq!(device.free_memory().unwrap(), before);
    }
}

#[test]
fn sixteen_threads_share_a_device() {
    for device in devices() {
        let shared = device.upload(&vec![1_u32; 20_000]).unwrap();
        thread::scope(|scope| {
            for id in 0..16_u32 {
                let (device, shared) = (&device, &shared);
                scope.spawn(move || {
                    let stream = device.stream().unwrap();
                    let device: &Device = if id % 2 == 0 { device } else { &stream };
                    for round in 0..5 {
                        let mut own = device.upload(&vec![id + round; 20_000]).unwrap();
                        device.add_assign(&mut own, shared).unwrap();
                        assert_eq!(device.sum(&own).unwrap(), 20_000 * u64::from(id + round + 1));
                    }
                });
            }
        });
    }
}

#[test]
fn a_buffer_orders_the_streams_that_use_it() {
    for device in devices() {
        let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
        let (mut x, mut y) = (first.upload(&vec![1_i32; 5000]).unwrap(), second.zeros::<i32>(5000).unwrap());
        first.scale_assign(2, &mut x).unwrap();
        second.scale(3, &x, &mut y).unwrap();
        // This must not overtake the second stream's read of `x`, nor the reuse of its memory.
        first.scale_assign(0, &mut x).unwrap();
        drop(x);
        assert_eq!(first.sum(&first.zeros::<i32>(5000).unwrap()).unwrap(), 0);
        drop(second);
        assert_eq!(device.sum(&y).unwrap(), 30_000);
    }
}

#[test]
fn pinned_memory_waits_for_copies_in_flight() {
    for device in devices() {
        let (mut pinned, mut buffer) =
            (device.pinned::<u16>(1000).unwrap(), device.zeros::<u16>(1000).unwrap());
        assert_eq!(pinned.read().unwrap(), [0; 1000]);
        pinned.write().unwrap().fill(5);
        device.copy(&pinned, &mut buffer).unwrap();
        pinned.write().unwrap().fill(9);
        assert_eq!(device.sum(&buffer).unwrap(), 5000);

        device.scale_assign(2, &mut buffer).and(device.copy(&buffer, &mut pinned)).unwrap();
        assert_eq!(Device::cpu().sum(&pinned).unwrap(), 10_000);

        // Neither dropping nor forgetting frees memory that a copy still needs.
        device.copy(&pinned, &mut buffer).unwrap();
        drop(pinned);
        let mut reused = device.pinned::<u16>(1000).unwrap();
        device.copy(&buffer, &mut reused).unwrap();
        mem::forget(reused);
        assert_eq!(device.sum(&buffer).unwrap(), 10_000);
    }
}

#[test]
fn events_are_in_order() {
    for device in devices() {
        let (start, end) = (device.record().unwrap(), device.record().unwrap());
        assert!(end.since(&start).is_ok() && start.since(&end).unwrap().is_zero());
    }
}

/// Foreign memory is not tracked, so nothing but the wait orders these streams.
#[test]
fn a_wait_holds_back_a_stream() {
    for gpu in gpus() {
        let len = if is_slow(&gpu) { 100 } else { 1 << 26 };
        let mut buffer = gpu.upload(&vec![1_u32; len]).unwrap();
        let (address, other) = (gpu.device_ptr(&mut buffer).unwrap(), gpu.stream().unwrap());
        let foreign = || unsafe { SliceMut::<u32>::from_device_ptr(&gpu, address, len) }.unwrap();
        assert_eq!(other.min(&foreign()).unwrap(), 1);
        (0..10).for_each(|_| gpu.scale_assign(2, foreign()).unwrap());
        other.wait(&gpu.record().unwrap()).unwrap();
        assert_eq!(other.min(&foreign()).unwrap(), 1024);
    }
}

#[test]
fn memory_is_aligned_for_any_element() {
    #[derive(Clone, Copy)]
    #[repr(C, align(8192))]
    struct Page([u8; 8192]);
    unsafe impl bytemuck::Zeroable for Page {}
    unsafe impl bytemuck::Pod for Page {}
    for device in devices() {
        // The small ones push the next page off any boundary.
        let _held: Vec<_> = (0..8)
            .map(|_| {
                let (small, mut pages) = (device.pinned::<u8>(1).unwrap(), device.pinned::<Page>(2).unwrap());
                assert!(std::hint::black_box(pages.read().unwrap().as_ptr()).is_aligned());
                pages.write().unwrap()[1].0[8191] = 5;
                let back = device.upload(&pages).unwrap().to_vec().unwrap();
                assert_eq!(
                    bytemuck::cast_slice::<Page, u8>(&back).iter().position(|&byte| byte != 0),
                    Some(16383)
                );
                (small, pages)
            })
            .collect();
    }
}

#[test]
fn foreign_operands_that_overlap_are_refused() {
    for gpu in gpus() {
        let mut buffer = gpu.upload(&[1_u8; 8]).unwrap();
        let address = gpu.device_ptr(&mut buffer).unwrap();
        let from = |offset: u64| unsafe { Slice::<u8>::from_device_ptr(&gpu, address + offset, 4) }.unwrap();
        let to = |offset: u64| unsafe { SliceMut::<u8>::from_device_ptr(&gpu, address + offset, 4) }.unwrap();
        assert_fails(gpu.scale(2, from(0), to(3)), ErrorKind::InvalidArgument, "overlaps");
        let (layout, blur) = (Layout::new(2, 2, 1), Filter::gaussian(1.0).unwrap());
        let in_place =
            gpu.filter(Image::new(from(0), layout).unwrap(), ImageMut::new(to(0), layout).unwrap(), &blur);
        assert_fails(in_place, ErrorKind::InvalidArgument, "overlaps");
        gpu.scale(2, from(0), to(0)).and(gpu.scale(3, from(0), to(4))).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [2, 2, 2, 2, 6, 6, 6, 6]);
    }
}

#[test]
fn a_buffer_of_another_device_is_a_typed_error() {
    for gpu in gpus() {
        let (cpu, mut out) = (Device::cpu(), [7_u8]);
        let (on_gpu, on_cpu) = (gpu.upload(&[1_u8]).unwrap(), cpu.upload(&[1_u8]).unwrap());
        assert_fails(cpu.add(&on_cpu, &on_gpu, &mut out), ErrorKind::WrongDevice, "cannot be used on cpu");
        assert_fails(gpu.sum(&on_cpu), ErrorKind::WrongDevice, "a buffer of cpu");
        assert_fails(
            gpu.record().unwrap().since(&cpu.record().unwrap()),
            ErrorKind::WrongDevice,
            "different devices",
        );
        assert_eq!(out, [7]);
    }
}

#[test]
fn raw_pointers_and_streams_go_out_and_in() {
    let cpu = Device::cpu();
    assert_fails(
        unsafe { Slice::<u8>::from_device_ptr(&cpu, 256, 1) },
        ErrorKind::WrongDevice,
        "needs a GPU",
    );
    for gpu in gpus() {
        let mut buffer = gpu.upload(&[1.0_f32, 2.0, 3.0]).unwrap();
        let address = gpu.device_ptr(&mut buffer).unwrap();
        let borrowed = unsafe { gpu.stream_from_raw(gpu.raw_stream().unwrap()) }.unwrap();
        borrowed
            .scale_assign(10.0, unsafe { SliceMut::<f32>::from_device_ptr(&gpu, address + 4, 2) }.unwrap())
            .unwrap();
        drop(borrowed);
        assert_eq!(buffer.to_vec().unwrap(), [1.0, 20.0, 30.0]);
        assert_fails(
            unsafe { Slice::<f32>::from_device_ptr(&gpu, address + 1, 1) },
            ErrorKind::InvalidArgument,
            "aligned",
        );
    }
}

#[test]
fn a_device_is_usable_after_an_impossible_request() {
    for device in devices() {
        for len in [1 << 47, usize::MAX] {
            assert_fails(device.zeros::<f32>(len), ErrorKind::OutOfMemory, "");
        }
        assert_eq!(device.sum(&[1_u8, 2]).unwrap(), 3);
    }
    assert_fails(Device::cpu().with_threads(0), ErrorKind::InvalidArgument, "threads");
}

#[test]
fn calls_on_host_data_fail_while_the_interrupt_is_set() {
    let shape = [768, 1024];
    let (src, mut dst) = (vec![7_u8; 768 * 1024], vec![0_u8; 768 * 1024]);
    let blur = Filter::gaussian(0.3).unwrap();
    for device in devices() {
        let flag = Arc::new(AtomicBool::new(true));
        let device = device.with_threads(1).unwrap().with_interrupt(flag.clone());
        let outcomes = [
            device.filter_view((&src[..], shape), (&mut dst[..], shape), &blur),
            (device.expr(&src) + 1).eval_into(&mut dst),
            device.sum(&src).map(drop),
            device.copy(&src, &mut dst),
            device.expr((&src[..], shape)).max_into(0, &mut dst[..1024]),
        ];
        outcomes.into_iter().for_each(|outcome| assert_fails(outcome, ErrorKind::Interrupted, "interrupted"));
        flag.store(false, Ordering::Relaxed);
        assert_eq!(device.sum(&src).unwrap(), 7 * src.len() as u64);
    }
}

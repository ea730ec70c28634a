//! Sharing a thread with another library that uses CUDA, which the driver's own functions stand in for.

use crate::support::{cu, gpus, is_simulated, is_slow, skip};
use ironwarp::{Border, Device, Filter, Image, ImageMut, Layout, Slice, SliceMut};
use std::{ffi::c_void, sync::Arc, thread};

const PER_THREAD: usize = 2;

#[test]
fn the_per_thread_stream_is_the_calling_threads_on_every_path() {
    for gpu in gpus() {
        let gpu = gpu.with_threads(4).unwrap();
        // Several chunks, so that other threads take part.
        let len = if is_slow(&gpu) { 1_200_000 } else { 1 << 28 };
        let mut buffer = gpu.zeros::<u8>(len).unwrap();
        let stream = unsafe { gpu.stream_from_raw(PER_THREAD as *mut c_void) }.unwrap();
        assert_eq!(stream.raw_stream(), Some(PER_THREAD as *mut c_void));
        let address = stream.device_ptr(&mut buffer).unwrap();
        let fill =
            |value: u8| cu!(cuMemsetD8Async(address => u64, value => u8, len => usize, PER_THREAD => usize));
        let foreign = || unsafe { SliceMut::<u8>::from_device_ptr(&gpu, address, len) }.unwrap();

        // Our work follows theirs.
        let mut copied = vec![0_u8; len];
        fill(3);
        stream.copy(&foreign(), &mut copied).unwrap();
        assert!(copied.iter().all(|&byte| byte == 3));

        // Theirs follows ours, and another stream that takes the buffer follows both.
        stream.scale_assign(2, foreign().slice(..100).unwrap()).unwrap();
        fill(5);
        assert_eq!(gpu.sum(buffer.slice(..200).unwrap()).unwrap(), 1000);

        // A thread that has a stream of its own still follows the work that this one began.
        stream.scale_assign(2, buffer.slice_mut(..100).unwrap()).unwrap();
        thread::scope(|scope| {
            drop(scope.spawn(|| assert_eq!(gpu.sum(buffer.slice(..200).unwrap()).unwrap(), 1500)))
        });
    }
}

#[test]
fn a_callers_context_stays_current() {
    let Some(gpu) = gpus().into_iter().next() else { return };
    if is_simulated(&gpu) {
        return skip(
            "a context of the caller's own on the simulator, where the tests of faults use a second card",
        );
    }
    let (mut own, mut current) = (0_usize, 0_usize);
    cu!(cuCtxCreate_v2(&mut own => *mut usize, 0 => u32, 0 => i32));
    let device = Device::gpu(0).unwrap();
    assert_eq!(device.tensor(&[1_u8, 2]).and_then(|x| x.blur(1.0)?.max(..)?.scalar::<u8>()).unwrap(), 2);
    device.trim();
    drop(device);
    cu!(cuCtxGetCurrent(&mut current => *mut usize));
    cu!(cuCtxDestroy_v2(own => usize));
    assert_eq!(current, own);
}

/// The simulator, or a sanitizer, ends the test at a read outside the allocation.
#[test]
fn a_foreign_image_is_read_within_its_aligned_sixteen_bytes() {
    for gpu in gpus() {
        for (channels, sigma) in [(1, 1.0), (3, 4.0), (1, 30.0)] {
            let layout = Layout::new(101, 3, channels);
            let (len, mut address) = (layout.samples(), 0_u64);
            let bytes = (7 + len).next_multiple_of(16);
            let mut out = gpu.zeros::<u8>(len).unwrap();
            cu!(cuMemAlloc_v2(&mut address => *mut u64, bytes => usize));
            cu!(cuMemsetD8Async(address + 7 => u64, 9 => u8, len => usize, gpu.raw_stream().unwrap() => *mut c_void));
            let src = Image::new(unsafe { Slice::from_device_ptr(&gpu, address + 7, len) }.unwrap(), layout)
                .unwrap();
            let filter = Filter::gaussian(sigma).unwrap().with_border(Border::Symmetric);
            gpu.filter(src, ImageMut::new(&mut out, layout).unwrap(), &filter).unwrap();
            assert_eq!(out.to_vec().unwrap(), vec![9; len]);
            cu!(cuMemFree_v2(address => u64));
        }
    }
}

#[test]
fn the_owner_of_a_stream_lives_while_memory_remembers_that_stream() {
    for gpu in gpus() {
        let owner = Arc::new(gpu.stream().unwrap());
        let stream = unsafe { gpu.stream_from_owner(owner.raw_stream().unwrap(), owner.clone()) }.unwrap();
        let mut buffer = stream.unfilled::<u8>(3).unwrap();
        stream.copy(&[1_u8, 2, 3], &mut buffer).unwrap();
        stream.scale_assign(2, &mut buffer).unwrap();
        drop(stream);
        assert_eq!(Arc::strong_count(&owner), 2);
        assert_eq!(buffer.to_vec().unwrap(), [2, 4, 6]);
    }
}

/// A stream that does not synchronise with the default one. The calling thread has the GPU's context.
fn foreign_stream() -> *mut c_void {
    let mut stream = std::ptr::null_mut();
    cu!(cuStreamCreateWithPriority(&mut stream => *mut *mut c_void, 1 => u32, 0 => i32));
    stream
}

#[test]
fn a_foreign_stream_may_be_destroyed_once_its_handles_are_dropped() {
    for gpu in gpus() {
        let (mut buffer, raw) = (gpu.upload(&[1_u8, 2, 3]).unwrap(), foreign_stream());
        let stream = unsafe { gpu.stream_from_raw(raw) }.unwrap();
        stream.scale_assign(2, &mut buffer).unwrap();
        // The owner's own work on the buffer, after our last call, is followed too.
        let address = stream.device_ptr(&mut buffer).unwrap();
        cu!(cuMemsetD8Async(address => u64, 9 => u8, 1 => usize, raw => *mut c_void));
        drop(stream);
        cu!(cuStreamDestroy_v2(raw => *mut c_void));
        assert_eq!(buffer.to_vec().unwrap(), [9, 4, 6]);
    }
}

#[test]
fn a_stream_for_calls_may_be_destroyed_after_any_call() {
    for gpu in gpus() {
        let (mut buffer, raw) = (gpu.upload(&[1_u8, 2, 3]).unwrap(), foreign_stream());
        let (stream, mut pinned) =
            (unsafe { gpu.stream_for_calls(raw) }.unwrap(), gpu.pinned::<u8>(3).unwrap());
        stream.scale_assign(2, &mut buffer).unwrap();
        stream.copy(&buffer, &mut pinned).unwrap();
        cu!(cuStreamDestroy_v2(raw => *mut c_void));
        assert_eq!(pinned.read().unwrap(), [2, 4, 6]);
        gpu.scale_assign(2, &mut buffer).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [4, 8, 12]);
    }
}

#[test]
fn an_event_is_done_once_the_whole_gpu_has_been_awaited() {
    for gpu in gpus() {
        let stream = gpu.stream().unwrap();
        let mut buffer = stream.zeros::<u8>(100).unwrap();
        stream.scale_assign(2, &mut buffer).unwrap();
        let event = stream.record().unwrap();
        gpu.synchronize_all().unwrap();
        assert!(event.is_done().unwrap());
    }
    assert!(Device::cpu().record().unwrap().is_done().unwrap());
}

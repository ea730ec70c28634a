//! CUDA graphs: our own recordings, their rebinding, and our calls under another library's capture.

mod foreign;
mod operations;
mod rebinding;

use crate::support::{assert_fails, gpus, is_simulated};
use ironwarp::{
    Args, DType, Device, ErrorKind, Filter, Grid, JpegOptions, Resize, Resizer, Result, Slice, Tensor,
};
use operations::{bits, churn, operations, ramp};
use std::{sync::Arc, thread};

#[test]
fn every_operation_replays_with_the_eager_bits() {
    for gpu in gpus() {
        let other = gpu.stream().unwrap();
        let mut recorded = Vec::new();
        for operation in operations(&gpu) {
            let (x, mut out) = (operation.input(&gpu, 0), operation.output(&gpu));
            let (graph, ()) = gpu.capture(|gpu| (operation.run)(gpu, x.view(), out.view_mut()?)).unwrap();
            assert!(bits(&out).iter().all(|&bits| bits == 0), "{} ran while it was recorded", operation.name);
            recorded.push((operation, graph, x, out));
        }
        let _litter = churn(&gpu);
        for (operation, graph, x, out) in &mut recorded {
            for (seed, stream) in [(1, &gpu), (2, &*other)] {
                gpu.copy_view(&operation.input(&gpu, seed), &mut *x).unwrap();
                graph.launch(stream).unwrap();
                assert!(bits(out) == operation.eager(&gpu, seed), "{}", operation.name);
            }
        }
    }
}

#[test]
fn a_graph_outlives_its_inputs_and_orders_their_other_users() {
    for gpu in gpus() {
        let (first, second) = (gpu.stream().unwrap(), gpu.stream().unwrap());
        let (step, mut total) = (gpu.upload(&[1_i32, 2, 3]).unwrap(), gpu.zeros::<i32>(3).unwrap());
        let (graph, ()) = gpu.capture(|gpu| gpu.add_assign(&mut total, &step)).unwrap();
        drop(step);
        let _litter = churn(&gpu);
        graph.launch(&first).and(graph.launch(&second)).unwrap();
        gpu.scale_assign(10, &mut total).and(graph.launch(&first)).unwrap();
        drop(graph);
        assert_eq!(total.to_vec().unwrap(), [21, 42, 63]);
    }
}

#[test]
fn a_long_chain_needs_only_its_peak_memory() {
    for gpu in gpus() {
        let mut addresses = Vec::new();
        let mut chain = |gpu: &Device| {
            let mut sum = gpu.upload(&gpu.zeros::<i32>(1000)?)?;
            for _ in 0..20 {
                let mut next = gpu.unfilled::<i32>(1000)?;
                addresses.push(gpu.device_ptr(&mut next)?);
                (gpu.expr(&sum) + 1).eval_into(&mut next)?;
                sum = next;
            }
            Ok(sum)
        };
        let (graph, sum) = gpu.capture(&mut chain).unwrap();
        addresses.sort();
        addresses.dedup();
        assert_eq!(addresses.len(), 2);
        let mut later: Vec<_> = (0..4).map(|_| gpu.zeros::<i32>(1000).unwrap()).collect();
        assert!(later.iter_mut().all(|buffer| !addresses.contains(&gpu.device_ptr(buffer).unwrap())));
        graph.launch(&gpu).and(graph.launch(&gpu)).unwrap();
        assert_eq!(sum.to_vec().unwrap(), [20; 1000]);
    }
}

#[test]
fn an_input_that_is_freed_during_the_capture_is_not_reused() {
    for gpu in gpus() {
        let x = gpu.tensor(&[3_i32; 100]).unwrap();
        let work = |_: &Device| {
            let doubled = x.add(&x);
            drop(x);
            doubled.and_then(|doubled| doubled.add(&doubled))
        };
        let (graph, result) = gpu.capture(work).unwrap();
        graph.launch(&gpu).and(graph.launch(&gpu)).unwrap();
        assert_eq!(result.to_vec::<i32>().unwrap(), [12; 100]);
    }
}

#[test]
fn a_graph_keeps_a_users_module_and_its_attachments() {
    const STORE: &str = ".version 7.0\n.target sm_75\n.address_size 64\n
        .visible .entry store(.param .u32 value, .param .u64 to) {
        .reg .b64 %a; .reg .b32 %v; ld.param.u64 %a, [to]; ld.param.u32 %v, [value]; st.u32 [%a], %v; ret; }";
    for gpu in gpus() {
        let (mut out, owner) = (gpu.zeros::<u32>(1).unwrap(), Arc::new(()));
        assert!(!gpu.is_capturing().unwrap() && !gpu.attach_to_capture(owner.clone()).unwrap());
        let work = |gpu: &Device| {
            assert!(gpu.is_capturing()? && gpu.attach_to_capture(owner.clone())?);
            let kernel = gpu.load_ptx(STORE)?.kernel("store")?;
            unsafe { gpu.launch(&kernel, Grid::covering(1, 1), Args::new().value(7).pointer_mut(&mut out)) }
        };
        let (inner, ()) = gpu.capture(work).unwrap();
        let (outer, ()) = gpu.capture(|gpu| inner.launch(gpu).and(gpu.scale_assign(3, &mut out))).unwrap();
        drop(inner);
        outer.launch(&gpu).unwrap();
        let launched = gpu.record().unwrap();
        assert_eq!(Arc::strong_count(&owner), 2);
        drop(outer);
        assert!(Arc::strong_count(&owner) == 1 && (!is_simulated(&gpu) || launched.is_done().unwrap()));
        assert_eq!(out.to_vec().unwrap(), [21]);
    }
}

#[test]
fn a_batch_of_resizes_replays() {
    for gpu in gpus() {
        let mut images = [[9, 12], [14, 7]].map(|shape| ramp(&gpu, &shape, DType::U8, 0));
        let resizer = Resizer::new([5, 5], Resize::Bilinear).unwrap();
        let batch =
            |images: &[Tensor; 2]| gpu.resize_batch(&images.each_ref().map(|x| (x.view(), None)), &resizer);
        let (graph, out) = gpu.capture(|_| batch(&images)).unwrap();
        gpu.copy_view(&ramp(&gpu, &[14, 7], DType::U8, 1), &mut images[1]).unwrap();
        let _litter = churn(&gpu);
        graph.launch(&gpu).unwrap();
        assert_eq!(bits(&out), bits(&batch(&images).unwrap()));
    }
}

#[test]
fn the_stream_that_launches_a_graph_reports_its_overflow() {
    for gpu in gpus() {
        let (stream, x) = (gpu.stream().unwrap(), gpu.upload(&[i64::MAX, 1]).unwrap());
        let mut total = gpu.zeros::<i64>(1).unwrap();
        let (graph, ()) = gpu.capture(|gpu| gpu.sum_into(&x, &mut total)).unwrap();
        graph.launch(&stream).unwrap();
        drop(graph);
        assert_fails(stream.synchronize(), ErrorKind::Overflow, "64 bits");
        stream.synchronize().unwrap();
    }
}

#[test]
fn a_recording_does_not_take_other_threads_calls() {
    for gpu in gpus() {
        let x = gpu.upload(&[1_u8, 2, 3]).unwrap();
        let elsewhere = |gpu: &Device| thread::scope(|scope| scope.spawn(|| gpu.sum(&x)).join().unwrap());
        let (graph, sum) = gpu.capture(elsewhere).unwrap();
        assert_eq!((sum, format!("{graph:?}").contains("nodes: 0")), (6, true));
        graph.launch(&gpu).and(gpu.synchronize()).unwrap();
    }
}

/// After some hundreds of launches on one stream, a small kernel is launched through a graph of one node.
#[test]
fn frequent_small_launches_keep_their_own_arguments_and_order() {
    for gpu in gpus() {
        // A small launch has fewer blocks than the GPU has multiprocessors.
        let len = if is_simulated(&gpu) { 200 } else { 50_000 };
        let streams = [gpu.stream().unwrap(), gpu.stream().unwrap()];
        let (ones, mut counts) = (gpu.upload(&vec![1_i32; len]).unwrap(), gpu.zeros::<i32>(len).unwrap());
        let mut expected = vec![0; len];
        for turn in 0..1500 {
            // The addresses and the grid change from launch to launch.
            let part = turn % 7 * 4..len - turn % 5 * len / 5;
            let (total, one) = (counts.slice_mut(part.clone()).unwrap(), ones.slice(part.clone()).unwrap());
            streams[turn / 3 % 2].add_assign(total, one).unwrap();
            expected[part].iter_mut().for_each(|count| *count += 1);
        }
        drop(streams);
        assert_eq!(counts.to_vec().unwrap(), expected);
    }
}

/// Makes the calls that no graph can hold, while `gpu` is under a capture. `x` is bytes on the GPU.
fn assert_refusals(gpu: &Device, x: &Tensor, file: &[u8]) {
    let (mut buffer, mut pinned) = (gpu.unfilled::<u8>(3).unwrap(), gpu.pinned::<u8>(3).unwrap());
    let blur = Filter::gaussian(1.0).unwrap();
    let refusals: [Result<()>; 13] = [
        gpu.upload(&[1_u8]).map(drop),
        gpu.copy(&buffer, &mut pinned),
        gpu.copy(&[1_u8; 3], &mut [0_u8; 3]),
        gpu.add_assign(&mut buffer, &[1_u8; 3]),
        gpu.filter_view((&[0_u8; 4], [2, 2]), (&mut [0_u8; 4], [2, 2]), &blur),
        gpu.sum(Slice::from(&buffer)).map(drop),
        gpu.quantile(x, 0.5).map(drop),
        gpu.encode_jpeg(x, JpegOptions::new(90).unwrap()).map(drop),
        gpu.decode_jpeg(file).map(drop),
        buffer.to_vec().map(drop),
        gpu.record().map(drop),
        gpu.synchronize(),
        gpu.synchronize_all(),
    ];
    for (index, refusal) in refusals.into_iter().enumerate() {
        assert_fails(refusal.map(|()| index), ErrorKind::Unsupported, "cannot be captured");
    }
}

fn jpeg() -> Vec<u8> {
    Device::cpu().encode_jpeg((&[100_u8; 64], [8, 8]), JpegOptions::new(90).unwrap()).unwrap()
}

#[test]
fn a_call_that_needs_the_host_is_refused_and_the_recording_goes_on() {
    assert_fails(Device::cpu().capture(|_| Ok(())), ErrorKind::WrongDevice, "needs a GPU");
    for gpu in gpus() {
        let (x, file) = (gpu.tensor((&[2_u8; 64], [8, 8])).unwrap(), jpeg());
        let work = |gpu: &Device| {
            assert_refusals(gpu, &x, &file);
            x.add(&x)
        };
        let (graph, doubled) = gpu.capture(work).unwrap();
        assert_fails(graph.launch(&Device::cpu()), ErrorKind::WrongDevice, "needs a GPU");
        graph.launch(&gpu).unwrap();
        assert_eq!(doubled.to_vec::<u8>().unwrap(), [4; 64]);
        assert_fails(gpu.capture(|_| x.to_vec::<u8>()), ErrorKind::Unsupported, "host memory");
        assert_eq!(x.to_vec::<u8>().unwrap(), [2; 64]);
    }
}

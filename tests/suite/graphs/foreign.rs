//! Our calls while another library captures the stream. The driver's own functions stand in for torch and CuPy.

use super::{
    assert_refusals, jpeg,
    operations::{Operation, bits, churn, operations},
};
use crate::support::{assert_fails, cu, gpus, is_slow};
use ironwarp::{Device, ErrorKind, Stream, Tensor};
use std::{env, process::Command, sync::Arc, thread};

const LEGACY: usize = 0;
const PER_THREAD: usize = 2;

/// Runs the calling test in a process of its own, on the first GPU. A capture in the global mode restricts every
/// thread, and other tests use the default stream and wait for the whole GPU.
fn alone(test: impl FnOnce(Device)) {
    const IS_ALONE: &str = "IRONWARP_TEST_IS_ALONE";
    let Some(gpu) = gpus().into_iter().next() else { return };
    if env::var_os(IS_ALONE).is_some() {
        return test(gpu);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let output =
        command.args(["--exact", thread::current().name().unwrap()]).env(IS_ALONE, "1").output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}

/// Another library's stream. torch's are non-blocking, and CuPy's are blocking.
fn their_stream(is_blocking: bool) -> usize {
    let mut handle = 0;
    cu!(cuStreamCreateWithPriority(&mut handle => *mut usize, u32::from(!is_blocking) => u32, 0 => i32));
    handle
}

fn wrap(gpu: &Device, handle: usize) -> Stream {
    unsafe { gpu.stream_from_raw(handle as _) }.unwrap()
}

/// Another library's executable graph.
struct TheirGraph(usize);

impl TheirGraph {
    /// Captures `work` in the global mode, and destroys the `CUgraph` once it is instantiated, as torch does.
    fn capture<T>(stream: usize, work: impl FnOnce() -> T) -> (Self, T) {
        let (mut graph, mut executable) = (0, 0);
        cu!(cuStreamBeginCapture_v2(stream => usize, 0 => u32));
        let result = work();
        cu!(cuStreamEndCapture(stream => usize, &mut graph => *mut usize));
        cu!(cuGraphInstantiateWithFlags(&mut executable => *mut usize, graph => usize, 0 => u64));
        cu!(cuGraphDestroy(graph => usize));
        (Self(executable), result)
    }

    fn replay(&self, stream: usize) {
        cu!(cuGraphLaunch(self.0 => usize, stream => usize));
        cu!(cuStreamSynchronize(stream => usize));
    }
}

impl Drop for TheirGraph {
    fn drop(&mut self) {
        cu!(cuGraphExecDestroy(self.0 => usize));
    }
}

#[test]
fn every_operation_is_captured_cold_and_warm() {
    alone(|gpu| {
        let handle = their_stream(false);
        let stream = wrap(&gpu, handle);
        for is_warm in [false, true] {
            let operands =
                |operation: &'static Operation| (operation, operation.input(&gpu, 0), operation.output(&gpu));
            let mut all: Vec<_> = operations(&gpu).map(operands).collect();
            let mut run_all = || {
                for (operation, x, out) in &mut all {
                    let outcome = (operation.run)(&stream, x.view(), out.view_mut().unwrap());
                    outcome.unwrap_or_else(|why| panic!("{}: {why}", operation.name));
                }
            };
            if is_warm {
                run_all();
            }
            let (graph, ()) = TheirGraph::capture(handle, run_all);
            let litter = churn(&gpu);
            for (operation, x, _) in &mut all {
                gpu.copy_view(&operation.input(&gpu, 1), x).unwrap();
            }
            gpu.synchronize().unwrap();
            graph.replay(handle);
            for (operation, _, out) in &all {
                assert!(bits(out) == operation.eager(&gpu, 1), "{}, warm: {is_warm}", operation.name);
            }
            assert!(litter.iter().all(|buffer| buffer.to_vec().unwrap().iter().all(|&byte| byte == 0xa5)));
        }
    })
}

#[test]
fn every_kind_of_stream_is_captured_and_outlasts_refusals() {
    alone(|gpu| {
        let (own, file) = (gpu.stream().unwrap(), jpeg());
        let [torch, cupy] = [false, true].map(their_stream);
        for (handle, stream) in [
            (own.raw_stream().unwrap() as usize, own.clone()),
            (torch, wrap(&gpu, torch)),
            (cupy, unsafe { gpu.stream_for_calls(cupy as _) }.unwrap()),
            (PER_THREAD, wrap(&gpu, PER_THREAD)),
        ] {
            let x = stream.tensor((&[2_u8; 64], [8, 8])).unwrap();
            // Enough that the stream's kernel has a graph of its own.
            (0..300).for_each(|_| drop(x.add(&x).unwrap()));
            let (mut spare, event) = (gpu.upload(&[5_u8; 1000]).unwrap(), stream.record().unwrap());
            let (graph, result) = TheirGraph::capture(handle, || {
                assert!(stream.is_capturing().unwrap() && !gpu.is_capturing().unwrap());
                stream.wait(&event).unwrap();
                let blurred = x.blur(1.0).unwrap();
                assert_refusals(&stream, &x, &file);
                // These allocate, wait, query and free, which by default no thread may do during a capture.
                gpu.scale_assign(2, &mut spare).unwrap();
                (0..300).for_each(|_| gpu.scale_assign(1, &mut spare).unwrap());
                drop(gpu.unfilled::<u8>(1 << 20).unwrap());
                assert!(gpu.synchronize().is_ok() && event.is_done().unwrap());
                blurred.add(&x).unwrap()
            });
            drop(x);
            let _litter = churn(&gpu);
            graph.replay(handle);
            assert_eq!((result.to_vec::<u8>().unwrap(), gpu.sum(&spare).unwrap()), (vec![4; 64], 10_000));
        }
    })
}

#[test]
fn a_call_outside_the_capture_that_would_invalidate_it_is_refused() {
    alone(|gpu| {
        let handle = their_stream(true);
        let (stream, default) = (wrap(&gpu, handle), wrap(&gpu, LEGACY));
        let (mut buffer, mut spare) = (gpu.upload(&[1_u8, 2]).unwrap(), gpu.upload(&[1_u8]).unwrap());
        let (graph, ()) = TheirGraph::capture(handle, || {
            stream.scale_assign(3, &mut buffer).unwrap();
            assert_fails(gpu.sum(&buffer), ErrorKind::Unsupported, "being captured");
            assert_fails(default.scale_assign(3, &mut spare), ErrorKind::Unsupported, "default stream");
        });
        graph.replay(handle);
        assert_eq!(buffer.to_vec().unwrap(), [3, 6]);
    })
}

#[test]
fn pending_work_on_other_streams_precedes_the_replays() {
    alone(|gpu| {
        // Enough that a real GPU is still at work when the capture ends.
        let (len, rounds) = if is_slow(&gpu) { (100, 2) } else { (1 << 28, 200) };
        let (elsewhere, ones) = (their_stream(false), gpu.upload(&vec![1_u8; len]).unwrap());
        for earlier in [gpu.stream().unwrap(), wrap(&gpu, LEGACY), wrap(&gpu, their_stream(false))] {
            let handle = their_stream(true);
            let (stream, mut x) = (wrap(&gpu, handle), gpu.zeros::<u8>(len).unwrap());
            let mut last = gpu.zeros::<u8>(1).unwrap();
            (0..rounds).try_for_each(|_| earlier.add_assign(&mut x, &ones)).unwrap();
            let (graph, ()) =
                TheirGraph::capture(handle, || stream.copy(x.slice(len - 1..).unwrap(), &mut last).unwrap());
            graph.replay(elsewhere);
            assert_eq!(last.to_vec().unwrap(), [rounds]);
        }
    })
}

#[test]
fn calls_on_two_streams_of_one_capture_are_ordered() {
    alone(|gpu| {
        let ([main, side], mut event) = ([false; 2].map(their_stream), 0);
        cu!(cuEventCreate(&mut event => *mut usize, 2 => u32));
        let order = |leader: usize, follower: usize| {
            cu!(cuEventRecord(event => usize, leader => usize));
            cu!(cuStreamWaitEvent(follower => usize, event => usize, 0 => u32));
        };
        let (streams, mut x) = ([main, side].map(|handle| wrap(&gpu, handle)), gpu.upload(&[1_i32]).unwrap());
        let one = gpu.upload(&[1_i32]).unwrap();
        let (graph, ()) = TheirGraph::capture(main, || {
            order(main, side);
            streams[0].scale_assign(10, &mut x).unwrap();
            streams[1].wait_for(&streams[0]).and(streams[1].add_assign(&mut x, &one)).unwrap();
            streams[0].scale_assign(2, &mut x).unwrap();
            order(side, main);
        });
        graph.replay(main);
        assert_eq!(x.to_vec().unwrap(), [22]);
    })
}

#[test]
fn our_graph_is_recorded_and_launched_under_their_capture() {
    alone(|gpu| {
        let handle = their_stream(false);
        let (stream, x) = (wrap(&gpu, handle), gpu.tensor((&[7_u8; 64], [8, 8])).unwrap());
        let (theirs, total) = TheirGraph::capture(handle, || {
            let (ours, total) = stream.capture(|_| x.blur(1.0)?.sum(..)).unwrap();
            ours.launch(&stream).map(|()| total).unwrap()
        });
        let _litter = churn(&gpu);
        theirs.replay(handle);
        assert_eq!(total.scalar::<i64>().unwrap(), 7 * 64);
    })
}

#[test]
fn memory_and_attachments_live_exactly_as_long_as_their_graph() {
    alone(|gpu| {
        let (handle, owner) = (their_stream(false), Arc::new(()));
        let (stream, len) = (wrap(&gpu, handle), 123_456);
        let address_of_new =
            |device: &Device| device.device_ptr(&mut device.unfilled::<u8>(len).unwrap()).unwrap();
        let (graph, address) = TheirGraph::capture(handle, || {
            assert!(stream.attach_to_capture(owner.clone()).unwrap());
            drop(Tensor::zeros(&stream, [len], ironwarp::DType::U8).unwrap());
            let address = address_of_new(&stream);
            assert_eq!(address_of_new(&stream), address);
            address
        });
        graph.replay(handle);
        assert!(address_of_new(&gpu) != address && Arc::strong_count(&owner) == 2);
        drop(graph);
        // A real driver reports the graph's end on another thread.
        let has_released = |_| {
            thread::sleep(std::time::Duration::from_millis(1));
            gpu.synchronize().is_ok() && Arc::strong_count(&owner) == 1
        };
        assert!((0..10_000).any(has_released));
        assert_eq!(address_of_new(&gpu), address);
    })
}

"""Streams and GPUs that another library captures, destroys or makes current, with stand-ins for that library.

Each test has a process of its own, since the simulator ends one that uses a destroyed stream, and a GPU may crash it.
"""

import textwrap
from pathlib import Path

import pytest

from places import is_simulated
from support import run_python

PRELUDE = """
import ctypes, gc, sys, threading, time, weakref
import numpy as np
import ironwarp as iw
from ironwarp import ndimage

sys.path.insert(0, {folder!r})
from stand_ins import *

install({library!r})
VALUES = np.arange(96, dtype=np.float32).reshape(8, 12) % 7
# Several passes, with temporaries from our pool between them.
edges = lambda x: ndimage.gaussian_gradient_magnitude(x, 1.0)
with iw.use_device("cpu"):
    EDGES = edges(VALUES)

def assert_edges(values):
    np.testing.assert_allclose(values, EDGES, atol=1e-4)

def assert_refused(call):
    try:
        call()
    except NotImplementedError as error:
        assert "captured" in str(error), error
    else:
        raise AssertionError("the call was not refused")

def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
"""


@pytest.fixture(params=["cupy", "torch"])
def library(request, gpu):
    return request.param


@pytest.fixture
def simulator(gpu):
    if not is_simulated():
        pytest.skip("it needs the simulator")


def run(library, code, **environment):
    prelude = PRELUDE.format(folder=str(Path(__file__).parent), library=library)
    run_python(prelude + textwrap.dedent(code), **environment)


def test_captured_calls_replay_on_new_values_and_touch_no_other_memory(library):
    code = """
        set_device(0)
        x, fused = DeviceArray.of(VALUES * 0), iw.fuse(lambda x: edges(x) + 1, record=True)
        # The first call of all opens the GPU, and loads its kernels, within the capture.
        with Stream().graph() as first:
            theirs = edges(x)
        ours = iw.asarray(VALUES * 0, device="auto")
        fused(ours)
        with Stream(non_blocking=False).graph() as second:
            results = [edges(ours), edges(iw.asarray(x) + 0), fused(ours) - 1]
        iw.trim()
        bystanders = [iw.asarray(np.full_like(VALUES, 7), device="gpu") for _ in range(8)]
        x.set(VALUES)
        ours[...] = VALUES
        for graph in (first, second, first, second):
            graph.replay()
        for values in (theirs.get(), *results):
            assert_edges(np.asarray(values))
        assert all((np.asarray(one) == 7).all() for one in bystanders)
    """
    run(library, code)


def test_a_graph_keeps_the_arrays_that_it_reads(gpu):
    code = """
        set_device(0)
        x = DeviceArray.of(VALUES)
        alive = weakref.ref(x)
        with Stream().graph() as graph:
            edges(x)
        del x
        iw.synchronize()
        assert alive() is not None
        cu("cuGraphDestroy", graph.handle)
        wait_until(lambda: (iw.trim(), alive())[1] is None)
    """
    run("cupy", code)


def test_a_call_that_needs_the_host_is_refused_and_leaves_the_capture_alone(library):
    code = """
        set_device(0)
        x, ours = DeviceArray.of(VALUES), iw.asarray(VALUES, device="gpu")
        for stream in (Stream(), Stream(non_blocking=False)):
            with stream.captured():
                assert_refused(lambda: iw.asarray(VALUES, device="auto"))
                assert_refused(lambda: np.asarray(ours))
                assert_refused(lambda: ours + VALUES)
                assert_refused(lambda: ours.quantile(0.5))
                assert_refused(iw.synchronize)
                assert_refused(iw.trim)
            with stream:
                assert_edges(edges(x).get())
    """
    run(library, code)


def test_an_unknown_librarys_capture_is_left_alone(gpu):
    code = """
        set_device(0)
        ours, stream, blocking = iw.asarray(VALUES, device="gpu"), Stream(), Stream(non_blocking=False)
        with stream.captured(), ExternalStream(0):
            ours.__dlpack__(stream=stream.ptr)
            assert_edges(np.asarray(edges(ours)))
        with blocking.captured(), ExternalStream(0):
            assert_refused(lambda: edges(ours))
    """
    run("cupy", code)


def test_a_capture_soon_after_a_call_succeeds(library):
    code = """
        set_device(0)
        x, blocking, own = DeviceArray.of(VALUES), Stream(non_blocking=False), Stream()
        for used, captured in [(own, own), (ExternalStream(0), blocking), (ExternalStream(own.ptr), own)]:
            with used:
                result = edges(x)
                lent = [iw.asarray(VALUES, device="gpu").__dlpack__(stream=to) for to in (used.ptr, -1)]
            with captured.captured():
                del lent
                # The keeper's thread comes by.
                time.sleep(0.05)
            assert_edges(result.get())
            assert_edges(np.asarray(edges(iw.asarray(x))))
    """
    run(library, code)


def test_another_threads_call_works_during_a_capture(library):
    code = """
        set_device(0)
        x, captured, other, results = DeviceArray.of(VALUES), Stream(), Stream(), []
        ours = iw.asarray(VALUES, device="gpu")
        with captured:
            edges(x)
        with captured.captured(), other:
            # It takes the memory that the captured stream used last, and allocates more.
            thread = threading.Thread(target=lambda: (set_device(0), results.append(np.asarray(edges(ours)))))
            thread.start()
            thread.join()
        assert_edges(results[0])
    """
    run(library, code)


def test_an_external_stream_may_be_destroyed_after_a_call(library):
    code = """
        set_device(0)
        x, handle = DeviceArray.of(VALUES), Stream().ptr
        with ExternalStream(handle):
            result, shared = edges(x), iw.asarray(DeviceArray.of(VALUES))
            lent = iw.asarray(VALUES, device="gpu").__dlpack__(stream=handle)
        cu("cuStreamDestroy_v2", handle)
        alive = weakref.ref(x)
        del x, lent
        assert_edges(edges(DeviceArray.of(VALUES[::-1].copy())).get()[::-1])
        assert_edges(np.asarray(edges(shared)))
        assert_edges(result.get())
        wait_until(lambda: alive() is None)
        iw.trim()
    """
    run(library, code)


def test_a_new_stream_with_a_destroyed_ones_handle_follows_its_work(library, simulator):
    code = """
        set_device(0)
        x, y, stream = DeviceArray.of(VALUES), DeviceArray.of(VALUES), ExternalStream(Stream().ptr)
        with stream:
            first, event = edges(x), answer("cuEventCreate", 0)
            cu("cuEventRecord", event, stream.ptr)
            cu("simReplaceStream", stream.ptr)
            # It reuses the first call's temporaries.
            edges(y)
        cu("cuStreamSynchronize", stream.ptr)
        # The simulator has done only what that stream needs.
        cu("cuEventQuery", event)
        assert_edges(first.get())
    """
    run(library, code)


def test_borrowed_memory_is_released_by_a_call_that_waits(gpu):
    code = """
        set_device(0)
        iw._runtime.keeper._SWEEP_SECONDS = 1000
        gc.disable()
        calls = [
            lambda x: np.asarray(edges(iw.asarray(x))),
            lambda x: float(iw.asarray(x)[1:].sum()),
            lambda x: float(iw.fuse(lambda a: (a + 1).T[1:].max())(iw.asarray(x))),
            lambda x: iw.asarray(x).quantile(0.5),
            lambda x: iw.encode_jpeg(iw.asarray(x).astype("uint8")),
            lambda x: (edges(x), iw.synchronize()),
        ]
        for index, call in enumerate(calls):
            x = DeviceArray.of(VALUES)
            alive = weakref.ref(x)
            call(x)
            del x
            assert alive() is None, index
    """
    run("cupy", code)


def test_an_unnumbered_gpu_is_the_current_one(library, simulator):
    code = """
        for gpu in (1, 0, 1):
            set_device(gpu)
            for name in ("cuda", "gpu", "auto"):
                assert iw.asarray([1], device=name).device == f"gpu:{gpu}"
            assert iw.asarray([1], device=f"gpu:{1 - gpu}").device == f"gpu:{1 - gpu}"
            assert get_device() == gpu
        try:
            iw.asarray([1], device="gpu:99")
        except RuntimeError as error:
            assert "there is no gpu:99" in str(error)
        else:
            raise AssertionError("there is no such GPU")
        # That card is too old.
        set_device(2)
        assert iw.asarray([1], device="auto").device == "gpu:0"
    """
    run(library, code, IRONWARP_SIM_CARDS="sm_90,sm_90,sm_61")


def test_a_thread_with_no_context_is_not_moved_to_another_gpu(simulator):
    code = """
        result = edges(iw.asarray(VALUES, device="gpu:1"))
        assert_edges(np.asarray(result))
        del result
        iw.trim()
        assert answer("cuCtxGetCurrent") == 0
        assert iw.asarray([1], device="gpu").device == "gpu:0"
    """
    run("cupy", code, IRONWARP_SIM_CARDS="sm_90,sm_90")


def test_one_gpus_error_releases_no_other_gpus_memory(simulator):
    code = """
        inputs = []
        for gpu in (0, 1):
            set_device(gpu)
            inputs.append(DeviceArray.of(VALUES))
        alive = [weakref.ref(x) for x in inputs]
        results = [edges(iw.asarray(x)) for x in inputs]
        del inputs
        # The simulator does no work until something waits for it. Only the keeper's threads call it now.
        time.sleep(0.05)
        assert all(one() is not None for one in alive)
        DRIVER.simFailAt(ctypes.c_uint64(1), 719)
        wait_until(lambda: any(one() is None for one in alive))
        time.sleep(0.05)
        assert sum(one() is None for one in alive) == 1
    """
    run("cupy", code, IRONWARP_SIM_CARDS="sm_90,sm_90")

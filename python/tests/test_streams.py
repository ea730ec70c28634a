"""Order and lifetimes on a GPU. A missing wait gives a wrong answer on the simulator, or behind a slow kernel."""

import ctypes
import gc
import time
import weakref

import numpy as np
import pytest
import scipy.ndimage

import ironwarp as iw
from ironwarp import ndimage
from places import is_simulated, library
from support import noise

VALUES = noise((64, 96), "uint8")
MEDIANS = scipy.ndimage.median_filter(VALUES, 3)
# About a fifth of a second.
CYCLES = 400_000_000


class Foreign:
    """The array of an unknown library, which has only DLPack. Its memory is a capsule's to keep."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_dlpack_producer_is_taken(gpu):
    array = iw.asarray(Foreign(ndimage.median_filter(iw.asarray(VALUES, device=gpu), 3)))
    assert array.device == "gpu:0"
    np.testing.assert_array_equal(np.asarray(array), MEDIANS)


def test_borrowed_memory_is_kept_until_the_work_is_done_and_then_let_go(gpu):
    if not is_simulated():
        pytest.skip("only the simulator holds work back until something waits for it")
    iw.synchronize()
    borrowed = iw.asarray(Foreign(iw.asarray(VALUES, device=gpu)))
    result = ndimage.median_filter(borrowed, 3)
    del borrowed
    time.sleep(0.1)
    assert held_bytes() == VALUES.nbytes
    np.testing.assert_array_equal(np.asarray(result), MEDIANS)
    wait_until(lambda: held_bytes() == 0)


def held_bytes():
    keeper = iw._runtime.keeper._keepers[0]
    with keeper._lock:
        return sum(batch.bytes for batch in [*keeper._open.values(), *keeper._closed])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_consumers_stream_waits_for_our_work(gpu):
    result = ndimage.median_filter(iw.asarray(VALUES, device=gpu), 3)
    cuda, stream, room = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    size = ctypes.c_size_t(VALUES.size)
    assert cuda.cuStreamCreateWithPriority(ctypes.byref(stream), 1, 0) == 0
    assert cuda.cuMemAllocHost_v2(ctypes.byref(room), size) == 0

    capsule = result.__dlpack__(stream=stream.value)
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    data = ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor"))
    assert cuda.cuMemcpyDtoHAsync_v2(room, data, size, stream) == 0
    assert cuda.cuStreamSynchronize(stream) == 0
    assert ctypes.string_at(room, VALUES.size) == MEDIANS.tobytes()
    assert (cuda.cuMemFreeHost(room), cuda.cuStreamDestroy_v2(stream)) == (0, 0)


def test_torch_orders_it_and_the_host_does_not_wait():
    torch = library("torch", on_gpu=True)
    values, stream = torch.from_numpy(VALUES).cuda(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for cycles in (0, CYCLES):
            late = torch.zeros_like(values)
            torch.cuda._sleep(cycles)
            late.copy_(values)
            direct = ndimage.median_filter(late, 3)
            through_ours = torch.from_dlpack(ndimage.median_filter(iw.asarray(late), 3))
            both = torch.stack([direct, through_ours])
            assert cycles == 0 or not stream.query()
            np.testing.assert_array_equal(both.cpu(), [MEDIANS, MEDIANS])
            del late, direct, through_ours, both


def test_torch_does_not_reuse_an_input_that_another_stream_made():
    torch = library("torch", on_gpu=True)
    values, stream = torch.from_numpy(VALUES).cuda(), torch.cuda.Stream()
    ndimage.median_filter(values, 3).fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(CYCLES)
        result = ndimage.median_filter(values, 3)
    del values
    scribbles = [torch.full(VALUES.shape, 255, dtype=torch.uint8, device="cuda") for _ in range(64)]
    torch.cuda.synchronize()
    np.testing.assert_array_equal(result.cpu(), MEDIANS)
    assert scribbles


def test_cupy_orders_it_and_its_memory_is_kept():
    cupy, torch = library("cupy", on_gpu=True), library("torch", on_gpu=True)
    values, stream = cupy.asarray(VALUES), cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.Device().synchronize()
    for cycles in (0, CYCLES):
        late = cupy.zeros_like(values)
        cupy.cuda.Device().synchronize()
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(cycles)
        with stream:
            late.data.copy_from_device_async(values.data, values.nbytes, stream)
            direct = ndimage.median_filter(late, 3)
            through_ours = cupy.from_dlpack(ndimage.median_filter(iw.asarray(late), 3))
        alive = weakref.ref(late)
        del late
        gc.collect(0)
        assert cycles == 0 or (alive() is not None and not stream.done)
        np.testing.assert_array_equal([direct.get(stream), through_ours.get(stream)], [MEDIANS, MEDIANS])
        wait_until(lambda alive=alive: alive() is None)
        del direct, through_ours


def test_jax_waits_for_our_work_and_the_host_does_not():
    jax, torch = library("jax", on_gpu=True), library("torch", on_gpu=True)
    for cycles in (0, CYCLES):
        values = (jax.device_put(VALUES) + 0).block_until_ready()
        # On the default stream, where JAX's arrays are filtered.
        torch.cuda._sleep(cycles)
        result = ndimage.median_filter(values, 3)
        assert cycles == 0 or not torch.cuda.default_stream().query()
        del values
        scribbles = [jax.numpy.full(VALUES.shape, 255, "uint8") for _ in range(16)]
        np.testing.assert_array_equal(result + 0, MEDIANS)
        assert scribbles

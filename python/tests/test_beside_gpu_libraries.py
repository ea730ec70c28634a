"""CUDA graphs, external streams and donation, with the real torch, CuPy and JAX on a real GPU.

A failure here may crash its process or spoil its CUDA context, so each test has a process of its own.
"""

import textwrap

import numpy as np
import pytest

from ironwarp import ndimage
from places import library
from support import noise, run_python

PRELUDE = """
import ctypes, time
import numpy as np, pytest, scipy.ndimage
import ironwarp as iw
from ironwarp import ndimage

VALUES = np.random.default_rng(0).random((256, 256), np.float32)
EDGES = scipy.ndimage.gaussian_gradient_magnitude(VALUES, 2.0)
edges = lambda x: ndimage.gaussian_gradient_magnitude(x, 2.0)
refused = lambda: pytest.raises(NotImplementedError, match="captured")
driver = ctypes.CDLL("libcuda.so.1")

def assert_edges(values):
    np.testing.assert_allclose(values, EDGES, atol=1e-5)

def create_stream():
    handle = ctypes.c_void_p()
    assert driver.cuStreamCreate(ctypes.byref(handle), 1) == 0
    return handle.value

def destroy_stream(handle):
    assert driver.cuStreamDestroy_v2(ctypes.c_void_p(handle)) == 0
"""


def run(names, code):
    for name in names:
        library(name, on_gpu=True)
    run_python(f"import {', '.join(names)}{PRELUDE}{textwrap.dedent(code)}")


def test_torch_captures_calls_and_replays_them_on_new_values():
    code = """
        x, warm, fused = torch.zeros(256, 256, device="cuda"), torch.cuda.Stream(), iw.fuse(edges, record=True)
        torch.cuda.synchronize()
        for stream in (None, warm, None):
            graph, ours = torch.cuda.CUDAGraph(), iw.asarray(VALUES * 0, device="gpu")
            with torch.cuda.graph(graph, stream=stream):
                results = [edges(x * 2) / 2, fused(x), torch.from_dlpack(edges(iw.asarray(x)) + 0), edges(ours)]
                for call in (lambda: np.asarray(ours), lambda: iw.blur(x, 1.0, missing=0), iw.synchronize):
                    with refused():
                        call()
            iw.trim()
            bystanders = [iw.asarray(np.full_like(VALUES, 7), device="gpu") for _ in range(4)]
            x.copy_(torch.from_numpy(VALUES))
            ours[...] = VALUES
            graph.replay()
            for result in results:
                assert_edges(torch.from_dlpack(result).cpu())
            assert torch.equal(results[1], edges(x))
            assert all((np.asarray(one) == 7).all() for one in bystanders)
            x.zero_()
            with torch.cuda.stream(warm):
                fused(x)
            torch.cuda.synchronize()
    """
    run(["torch"], code)


def test_a_cupy_capture_succeeds_soon_after_a_call_and_records_one_within():
    code = """
        x = cupy.asarray(VALUES)
        doubled, modes = x * 2, (cupy.cuda.runtime.streamCaptureModeRelaxed, cupy.cuda.runtime.streamCaptureModeGlobal)
        cupy.cuda.Device().synchronize()
        for non_blocking in (True, False):
            stream = cupy.cuda.Stream(non_blocking=non_blocking)
            for used, mode in [(used, mode) for used in (stream, cupy.cuda.Stream.null) for mode in modes]:
                with used:
                    result = edges(x)
                    lent = [cupy.from_dlpack(iw.asarray(VALUES, device="gpu"))]
                    lent.append(iw.asarray(VALUES, device="gpu").__dlpack__(stream=-1))
                    edges(x)
                with stream:
                    stream.begin_capture(mode)
                    cupy.multiply(x, 2, out=doubled)
                    del lent
                    time.sleep(0.05)
                    within = edges(doubled)
                    graph = stream.end_capture()
                    graph.launch()
                cupy.cuda.Device().synchronize()
                assert_edges(result.get())
                assert_edges(within.get() / 2)
    """
    run(["cupy"], code)


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_an_external_stream_may_be_destroyed_after_a_call(name):
    code = f"""
        module = {name}
        if module.__name__ == "torch":
            put, get = lambda: torch.from_numpy(VALUES).cuda(), lambda array: array.cpu()
            external = lambda handle: torch.cuda.stream(torch.cuda.ExternalStream(handle))
        else:
            put, get, external = lambda: cupy.asarray(VALUES), cupy.asnumpy, cupy.cuda.ExternalStream
        for _ in range(5):
            x, handle = put(), create_stream()
            iw.synchronize()
            assert driver.cuCtxSynchronize() == 0
            with external(handle):
                result, shared = edges(x), iw.asarray(x)
                lent = module.from_dlpack(iw.asarray(VALUES, device="gpu"))
            destroy_stream(handle)
            del x, lent
            assert_edges(get(edges(put())))
            assert_edges(np.asarray(edges(shared)))
            time.sleep(0.03)
            iw.trim()
            assert_edges(get(result))
    """
    run([name], code)


def test_a_stream_that_cupy_only_wraps_is_not_trusted_to_last():
    code = """
        class Theirs:
            def __cuda_stream__(self):
                return 0, handle

        cupy.zeros(1)
        handle, own = create_stream(), cupy.cuda.Stream()
        with own:
            assert iw._runtime.current.owner_of_stream(0, own.ptr) is own
        with cupy.cuda.Stream.from_external(Theirs()):
            assert iw._runtime.current.owner_of_stream(0, handle) is None
    """
    if not hasattr(library("cupy", on_gpu=True).cuda.Stream, "from_external"):
        pytest.skip("this CuPy has no Stream.from_external")
    run(["cupy"], code)


def test_jax_donates_an_array_that_a_call_has_read():
    code = """
        scribble = jax.jit(lambda x: x * 0 + 99, donate_argnums=0)
        put = lambda: (jax.device_put(VALUES) + 0).block_until_ready()
        for call in (edges, iw.fuse(lambda x: (x + 1).T[1:].sum()), lambda x: iw.resize([x, x], (9, 9))):
            x = put()
            call(x).block_until_ready()
            assert float(scribble(x)[0, 0]) == 99 and x.is_deleted()

        # Nor does a donation overtake work that has not finished.
        torch.cuda._sleep(1)
        x = put()
        torch.cuda._sleep(400_000_000)
        result = edges(x)
        scribbled = scribble(x)
        assert x.is_deleted() and not torch.cuda.default_stream().query()
        assert_edges(result)
    """
    run(["jax", "torch"], code)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex64"])
def test_cupys_reversed_views_are_read_and_written(dtype):
    cupy = library("cupy", on_gpu=True)
    values = noise((9, 11), dtype)
    output = cupy.zeros(values.shape, dtype)
    ndimage.correlate1d(cupy.asarray(values)[::-1, ::-1], [1, 0, 0], output=output[::-1])
    np.testing.assert_array_equal(output.get()[::-1], ndimage.correlate1d(values[::-1, ::-1], [1, 0, 0]))

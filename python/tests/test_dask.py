"""Lazy results, chunk by chunk and on a cluster, are those of one call."""

import os
import signal

import dask
import dask.array as da
import distributed
import numpy as np
import pytest
import zarr

import ironwarp as iw
from ironwarp import ndimage
from places import is_simulated, library
from support import MODES, assert_within_bound, noise, run_python
from test_ndimage import random_call


@pytest.fixture(autouse=True)
def chosen_device():
    with iw.use_device("gpu" if len(iw.devices()) > 1 else "cpu"):
        yield


@pytest.mark.parametrize("seed", range(4))
def test_random_calls_have_the_right_halo(seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        ndim = int(rng.integers(1, 4))
        values = noise(rng.integers(9, 40 // ndim + 9, ndim), "float64", seed)
        chunks = rng.integers(ndim, 9 + ndim, ndim).tolist()
        name, arguments = random_call(rng, ndim)
        print(name, values.shape, chunks, arguments)
        lazy = da.from_array(values, chunks)
        result = getattr(ndimage, name)(lazy, **arguments)
        assert isinstance(result, da.Array)
        assert (result.chunks, result.dtype) == (lazy.chunks, values.dtype)
        assert_within_bound(result.compute(), getattr(ndimage, name)(values, **arguments), 1000)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("sigma", [2, 5, 20])
def test_chunks_may_be_smaller_than_the_halo(mode, sigma):
    values = noise((50, 31), "float64")
    lazy = da.from_array(values, ((1, 0, 30, 2, 16, 1), 3))
    got = ndimage.gaussian_filter(lazy, sigma, mode=mode, cval=3, output=np.float32).compute()
    assert got.dtype == np.float32
    assert_within_bound(got, ndimage.gaussian_filter(values, sigma, mode=mode, cval=3))


def test_image_functions():
    batch = noise((5, 30, 24, 3), "uint8")
    lazy = da.from_array(batch, (2, 8, 10, 1))
    for call in (
        lambda x: iw.resize(x, (7, 9), "bicubic"),
        lambda x: iw.resize(x, (30, 9), "bicubic", axes=(2, 1)),
        lambda x: iw.blur(x, [0.5, 1, 0, 2, 1.5], output=np.float64),
        lambda x: iw.bilateral(x, 2, 2, 40, border="wrap", output=np.float64),
    ):
        expected = call(batch)
        assert (call(lazy).shape, call(lazy).dtype) == (expected.shape, expected.dtype)
        assert_within_bound(call(lazy).compute(), expected)


def test_nothing_is_computed_early_and_mistakes_are_found_at_once():
    def fail():
        raise AssertionError

    lazy = da.from_delayed(dask.delayed(fail)(), (9, 9), float).rechunk(3)
    assert ndimage.gaussian_filter(lazy, 1).name == ndimage.gaussian_filter(lazy, 1).name
    assert ndimage.gaussian_filter(lazy, 1).name != ndimage.gaussian_filter(lazy, 1.01).name
    with pytest.raises(RuntimeError, match="mode"):
        ndimage.gaussian_filter(lazy, 1, mode="round")
    with pytest.raises(TypeError, match="store"):
        ndimage.sobel(lazy, output=np.empty((9, 9)))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        ndimage.sobel(lazy[lazy > 0])
    with pytest.raises(NotImplementedError, match="compute it"):
        iw.asarray(lazy)


def test_chunks_on_a_gpu_stay_there():
    cupy = library("cupy", on_gpu=True)
    values = noise((40, 50), "uint8")
    got = ndimage.median_filter(da.from_array(cupy.asarray(values), 16, asarray=False), 5).compute()
    np.testing.assert_array_equal(got.get(), ndimage.median_filter(values, 5))


def cluster(**options):
    return distributed.LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None, **options)


def test_workers_take_different_gpus(gpu, tmp_path):
    if not is_simulated() and len(iw.devices()) < 3:
        pytest.skip("there is one GPU")
    values = noise((16, 16), "uint8")
    lazy = ndimage.median_filter(da.from_array(values, 16), 3)
    environment = {"IRONWARP_SIM_CARDS": "sm_90,sm_90", "TMPDIR": str(tmp_path)}
    with cluster(n_workers=2, env=environment) as workers, distributed.Client(workers) as client:
        for address in client.nthreads():
            np.testing.assert_array_equal(lazy.compute(workers=[address]), ndimage.median_filter(values, 3))
        taken = client.run(lambda: [device.gpu for device in iw._runtime.devices.opened_gpus()])
    assert sorted(taken.values()) == [[0], [1]]


def idle_workers_bytes():
    """CUDA alone takes some hundred megabytes of a process."""
    code = """
        import dask.array, distributed, numpy, psutil, zarr
        import ironwarp as iw
        with iw.use_device("gpu" if len(iw.devices()) > 1 else "cpu"):
            iw.ndimage.gaussian_filter(numpy.ones((56, 272, 272), "float32"), 2)
        print(psutil.Process().memory_info().rss)
    """
    return int(run_python(code))


def test_a_volume_past_a_workers_memory_survives_a_killed_worker(tmp_path):
    if is_simulated():
        pytest.skip("the simulator is too slow for a gigabyte")
    limit, chunks = idle_workers_bytes() + (400 << 20), (48, 256, 256)
    shape = (48 * (limit // (48 << 22) + 1), 1024, 1024)
    volume = np.random.default_rng(0).random(shape, np.float32)
    assert volume.nbytes > limit
    options = {"shape": shape, "dtype": "float32", "chunks": chunks, "compressors": None}
    source, target = (zarr.create_array(tmp_path / name, **options) for name in ("in", "out"))
    source[...] = volume
    grave = tmp_path / "grave"

    def die_half_way(chunk):
        if not grave.exists() and target.nchunks_initialized >= target.nchunks // 2:
            grave.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    arguments = {"sigma": (1, 2, 2), "mode": ("wrap", "reflect", "constant")}
    smooth = ndimage.gaussian_filter(da.from_zarr(source), **arguments)
    with (
        cluster(n_workers=2, memory_limit=limit, local_directory=tmp_path) as workers,
        distributed.Client(workers) as client,
    ):
        watched = smooth.map_blocks(die_half_way, meta=smooth._meta)
        client.compute(da.store(watched, target, lock=False, compute=False)).result(600)
    assert grave.exists()

    whole = ndimage.gaussian_filter(volume, **arguments)
    # Each is within the bound of the exact result.
    assert max(np.abs(target[z : z + 48] - whole[z : z + 48]).max() for z in range(0, shape[0], 48)) < 2e-5

"""`fuse` of any operations: the unfused values, on every kind of array, run or replayed."""

import pickle
from typing import NamedTuple

import dask.array as da
import numpy as np
import pytest
import xarray as xr

import ironwarp as iw
from ironwarp import ndimage
from support import REAL_TYPES, assert_within_bound, noise, same


def spots(stack):
    clean = ndimage.median_filter(stack, (1, 3, 3))
    near, far = (ndimage.gaussian_filter(clean, sigma, output="float32") for sigma in (0.5, 1.0))
    return iw.maximum(near - far, 0)


def everything(image, other, gain=2.0):
    small = iw.resize(iw.blur(image, 1.0), (6, 8))
    edges = ndimage.gaussian_gradient_magnitude(iw.bilateral(image, 1, 1.0, 30.0), 1.0) * gain
    batch = iw.resize([image, other[2:, ::-1]], (4, 4))
    return small, (edges > edges.mean()).sum(axis=0), ndimage.grey_opening(edges, 3).T.cumsum(1), batch, image


@pytest.fixture
def plans(monkeypatch):
    """Those that fused functions run."""
    seen, run = [], iw._calls.dispatch.run
    monkeypatch.setattr(
        iw._calls.dispatch, "run", lambda program, values: seen.append(program.plan) or run(program, values)
    )
    return seen


@pytest.mark.parametrize("dtype", REAL_TYPES)
def test_any_operations_give_their_unfused_values(put, dtype):
    image, other = put(noise((9, 12), dtype)), put(noise((7, 5), dtype, 1))
    for got, expected in zip(iw.fuse(everything)(image, other), everything(image, other), strict=True):
        same(got, expected)


@pytest.mark.parametrize("record", [False, True])
def test_every_library_gets_its_own_kind_of_result(place, record):
    fused = iw.fuse(spots, record=record)
    for seed in range(3):
        values = noise((4, 9, 10), "uint16", seed)
        expected = spots(iw.asarray(values, device=place.device))
        assert_within_bound(place.get(fused(place.put(values))), np.asarray(expected))


def test_complex_arrays_pass_through_filters_and_views(put):
    def work(x):
        return ndimage.correlate(x[::-1].T, [[1j, 2], [0, -1]]), ndimage.sobel(x, output="complex128")

    x = put(noise((5, 6), "complex64"))
    for got, expected in zip(iw.fuse(work)(x), work(x), strict=True):
        same(got, expected)


def test_arithmetic_and_a_reduction_are_one_stage(put, plans):
    a = put(np.float32([3, 5]))
    assert iw.fuse(lambda a, b: iw.clip(iw.sqrt(a * a + b * b), max=6))(a, 4).tolist() == [5, 6]
    assert float(iw.fuse(lambda a: ((a > 4) * a[::-1]).sum())(a)) == 3
    assert [plan.stages for plan in plans] == [1, 1]


def test_arithmetic_may_have_any_length_and_any_number_of_arrays():
    rows = noise((30, 2))
    same(iw.fuse(lambda *all: sum(all * 100))(*rows), rows.sum(0) * 100)


def test_results_keep_their_containers(put):
    class Pair(NamedTuple):
        low: object
        high: object

    result = iw.fuse(lambda x: {"ends": Pair(x.min(), [x.max()]), "size": x.size})(put([1, 5]))
    assert (int(result["ends"].low), int(result["ends"].high[0]), result["size"]) == (1, 5, 2)


def test_a_function_sees_todays_outer_variables_and_its_own_numbers(put):
    outer = {"gain": 2}
    scaled = iw.fuse(lambda x: x * outer["gain"] - x.quantile(0))
    assert scaled(put([1, 2])).tolist() == [1, 3]
    outer["gain"] = 3
    assert scaled(put([2, 4])).tolist() == [4, 10]


def test_a_recorded_function_runs_once_for_each_signature_and_replays_a_graph(put, plans):
    runs, offset = [], put(noise(12))

    @iw.fuse(record=True)
    def work(x, sigma):
        runs.append((x.shape, x.dtype.name, sigma))
        return ndimage.gaussian_filter(x + offset, sigma), x.max()

    calls = [
        ((9, 12), "uint8", 1.0),
        ((9, 12), "uint8", 2.0),
        ((9, 12), "int16", 1.0),
        ((8, 12), "uint8", 1.0),
    ]
    kept = []
    for seed, (shape, dtype, sigma) in enumerate(calls * 2):
        x = put(noise(shape, dtype, seed))
        offset += 1
        kept.append((work(x, sigma), (ndimage.gaussian_filter(x + offset, sigma), x.max())))
    for got, expected in kept:
        same(got[0], expected[0])
        same(got[1], expected[1])
    assert runs == calls
    assert {plan.graphs for plan in plans} == {int(offset.device != "cpu")}


def test_a_recorded_function_may_wait_for_the_gpu_but_not_fetch(put):
    fill = iw.fuse(lambda x: iw.blur(x, 1.0, missing=0) + 1, record=True)
    for seed in range(2):
        x = put(noise((6, 6), "uint8", seed) // 20)
        same(fill(x), iw.blur(x, 1.0, missing=0) + 1)
    with pytest.raises(TypeError, match="every replay"):
        iw.fuse(lambda x: x - x.quantile(0.5), record=True)(x)


def test_repeated_calls_give_what_the_first_gave(place):
    values = noise((6, 7), "uint8")
    x, calls = (
        place.put(values),
        [
            lambda x: ndimage.gaussian_filter(x, 1.0),
            lambda x: ndimage.sobel(x),
            lambda x: ndimage.correlate(x, np.eye(2), output=np.int16),
            lambda x: iw.resize(x, (3, 9)),
            lambda x: iw.where(x, 0.5, x),
        ],
    )
    for call in calls:
        first = place.get(call(x))
        same(place.get(call(x)), first)
        assert_within_bound(place.get(call(place.put(values[::-1]))), call(values[::-1]).astype(float))


def test_an_array_as_an_argument_counts_by_its_values(put):
    x, weights = put(np.float32([1, 2, 3])), np.array([0.0, 1, 0])
    assert ndimage.correlate1d(x, weights).tolist() == [1, 2, 3]
    weights *= 2
    assert ndimage.correlate1d(x, weights).tolist() == [2, 4, 6]
    assert [(x * factor).tolist()[1] for factor in (1.5, 2.5, 3)] == [3, 5, 6]


def test_a_dask_array_gets_one_task_for_each_chunk():
    values = noise((12, 20, 22), "uint16")
    lazy = iw.fuse(spots)(da.from_array(values, (6, 10, 11)))
    assert lazy.chunks == ((6, 6), (10, 10), (11, 11))
    assert sum(key[0].rpartition("-")[0] == "ironwarp" for key in lazy.dask) == 8
    assert_within_bound(pickle.loads(pickle.dumps(lazy)).compute(), iw.fuse(spots)(values))


@pytest.mark.parametrize(
    "work",
    [
        lambda x, y: (x * y / x.shape[0], ndimage.maximum_filter(x + y, 3, mode="wrap")),
        lambda x, y: (ndimage.uniform_filter(x, 3).max(axis=0).T - y[0, :, None],),
        lambda x, y: (ndimage.uniform_filter(x, 3).reshape(7, -1), x.T.reshape(-1), x.max().reshape(1, 1)),
        lambda x, y: (x - x.mean(), x[::-1, 2:].cumsum(2)),
        lambda x, y: (ndimage.minimum_filter1d(iw.blur(x, np.arange(7) / 3, axes=(1, 2)), 3, 0),),
        lambda x, y: (ndimage.convolve(x, np.full((1, 2, 3), 1j)), x.sum()),
    ],
)
def test_any_fused_function_of_dask_arrays_is_that_of_whole_arrays(work):
    x, y = noise((7, 10, 12), "float64"), noise((10, 12), "float64", 1)
    for other in (y, da.from_array(y, (3, 7))):
        for got, expected in zip(
            iw.fuse(work)(da.from_array(x, (2, 4, 5)), other), iw.fuse(work)(x, y), strict=True
        ):
            assert (type(got), got.shape, got.dtype) == (da.Array, expected.shape, expected.dtype)
            np.testing.assert_allclose(got.compute(), expected, atol=1e-9)


def labelled(values):
    coordinates = {"t": [0.5, 1, 2, 4], "y": np.arange(6), "x": np.arange(6) * 10, "well": "B2"}
    return xr.DataArray(values, coordinates, ("t", "y", "x"), "cells", {"objective": 20})


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_data_array_keeps_the_labels_that_are_still_true(is_lazy):
    values = noise((4, 6, 6), "uint16")
    stack = labelled(da.from_array(values, 3) if is_lazy else values)
    for result in (iw.fuse(spots)(stack), ndimage.gaussian_filter(stack, 1.0), iw.sqrt(stack)):
        xr.testing.assert_identical(result, stack.copy(data=result.data))
        assert isinstance(result.data, da.Array) == is_lazy
    assert_within_bound(iw.fuse(spots)(stack).values, iw.fuse(spots)(values))

    for work, dimensions, coordinates in [
        (lambda x: x.max(axis=0).T, ("x", "y"), {"x", "y"}),
        (lambda x: x.cumsum(0)[:, ::-1], ("t", "y", "x"), {"t", "x"}),
        (lambda x: iw.resize(x, (6, 3), axes=(1, 2)), ("t", "y", "x"), {"t"}),
        (lambda x: x + x.transpose(0, 2, 1)[:, :1], ("t", "y", "x"), None),
    ]:
        if coordinates is None:
            with pytest.raises(ValueError, match="paired by position"):
                iw.fuse(work)(stack)
            continue
        result = iw.fuse(work)(stack)
        assert (result.dims, set(result.coords)) == (dimensions, coordinates | {"well"})
        assert all(result[name].equals(stack[name]) for name in coordinates)


def test_data_arrays_with_other_coordinates_are_not_paired():
    stack = labelled(noise((4, 6, 6)))
    with pytest.raises(ValueError, match="different coordinates along 'x'"):
        iw.maximum(stack, stack.isel(x=slice(None, None, -1)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint64", "float16", "complex64"])
def test_a_reshape_keeps_the_order_of_the_elements(put, dtype):
    def shapes(x):
        return (
            x.reshape(-1),
            x.T.reshape(6, 2, 2),
            x[::-1].reshape(2, 12),
            x[:1, :1, :1].reshape(()),
            x.reshape(x.shape),
        )

    values = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for got, expected in zip(iw.fuse(shapes)(put(values)), shapes(values), strict=True):
        same(got, expected)


def test_an_argument_may_be_a_filters_weights(put):
    image, weights = put(noise((6, 7), "float32")), np.ones((3, 3))
    fused = iw.fuse(lambda x, weights: ndimage.convolve(x, weights) + 1)
    for _ in range(2):
        same(fused(image, weights), ndimage.convolve(image, weights) + 1)
        weights[0] = 5
    same(
        iw.fuse(ndimage.maximum_filter)(image, footprint=weights > 1),
        ndimage.maximum_filter(image, footprint=weights > 1),
    )
    with pytest.raises(TypeError, match="pass weights as a list"):
        iw.fuse(ndimage.convolve, record=True)(image, weights)


def test_a_recording_never_reads_an_earlier_calls_listed_array():
    fused, first = iw.fuse(lambda x, offsets: x + offsets[0], record=True), np.ones(3)
    fused(np.zeros(3), [first])
    first += 1
    same(fused(np.zeros(3), [np.ones(3)]), np.ones(3))


def test_an_output_array_is_refused():
    with pytest.raises(TypeError, match="in a fused function"):
        iw.fuse(lambda x: ndimage.sobel(x, output=np.empty(3)))(np.ones(3))

"""Corners in which NumPy's users rely on its exact rules: truth, aliasing, the types of numbers, and many axes."""

import copy
import operator

import numpy as np
import pytest
import scipy.ndimage

import ironwarp as iw
from ironwarp import ndimage
from support import REAL_TYPES, noise

IN_PLACE = ["iadd", "isub", "imul", "itruediv", "ipow", "iand", "ior", "ixor"]


@pytest.mark.parametrize(
    "work",
    [
        lambda x: x.sum(),
        lambda x: x.mean(0),
        lambda x: x.cumsum(),
        lambda x: x.argmax(),
        lambda x: x.min(1),
        lambda x: x.any(0),
        lambda x: x.quantile(1),
        lambda x: x.astype("uint8"),
        lambda x: x * 3,
        lambda x: x == x[::-1],
        lambda x: x ^ x[::-1],
        lambda x: ndimage.uniform_filter(x, 2, "float32"),
        lambda x: ndimage.maximum_filter(x, 2, output="uint8"),
        lambda x: iw.resize(x, (4, 4), output="float32"),
    ],
)
def test_true_is_any_byte_but_zero(put, work):
    raw = np.uint8([[1, 255, 0], [2, 128, 7]])
    got, clean = (np.asarray(work(put(mask))) for mask in (raw.view(bool), raw != 0))
    assert got.tobytes() == clean.tobytes()


def operands_for(name):
    if name in ("iand", "ior", "ixor"):
        return np.array([True, False, True, False]), np.array([False, True])
    return np.float32([4, 6, 8, 10]), np.float32([2, 3])


@pytest.mark.parametrize("name", IN_PLACE)
def test_an_in_place_operator_changes_the_base_of_a_view(put, name):
    values, other = operands_for(name)
    array = put(values)
    getattr(operator, name)(array[:2], put(other))
    getattr(operator, name)(values[:2], other)
    np.testing.assert_allclose(np.asarray(array), values, rtol=1e-6)


@pytest.mark.parametrize("name", IN_PLACE)
def test_a_fused_function_cannot_change_what_others_see(name):
    update, (values, other) = getattr(operator, name), operands_for(name)

    def of_a_viewed_copy(x):
        own = x.copy()
        view = own[:2]
        update(own, x)
        return view

    for function in (lambda x: update(x, x), lambda x: update(x[:2], other), of_a_viewed_copy):
        with pytest.raises(TypeError, match="in place"):
            iw.fuse(function)(values)


def test_a_fused_function_changes_its_own_values_in_place(put):
    def work(x):
        total = alias = x.astype("uint8")
        total += total[::-1] * 100.25
        first, top = x[0], x.max()
        first += 1
        top *= 2
        return alias, first, top

    for function in (work, iw.fuse(work)):
        assert [one.tolist() for one in function(put(np.int16([1, 3])))] == [[255, 103], 2, 6]


@pytest.mark.parametrize(
    ("dtype", "marker"), [("float32", -9999.9), ("float32", 2**24 + 1), ("float32", 1e-40), ("float16", 0.1)]
)
def test_a_number_takes_the_type_of_the_array_that_it_meets(put, dtype, marker):
    a, w = np.array([marker, 2], dtype), np.float64([1, 3])
    for work in (
        lambda xp, a, w: xp.where(a == marker, 0, a) * w,
        lambda xp, a, w: (a < marker) * w + (a > marker),
        lambda xp, a, w: (a - marker) * w * (a != 2),
        lambda xp, a, w: (xp.where(w > 2, marker, a) == a[0]) * w,
    ):
        for function in (work, iw.fuse(work)):
            assert function(iw, put(a), put(w)).tolist() == work(np, a, w).tolist()


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
def test_a_fused_comparison_sees_the_unfused_values(put, dtype):
    def work(a, w):
        return (a / 10 == 0.3) * w + (a * 0.1 + 1 <= 1.7) * w * 2

    a, w = put(np.arange(10, dtype=dtype)), put(np.ones(10))
    assert iw.fuse(work)(a, w).tolist() == work(a, w).tolist()


def test_fused_whole_numbers_stay_exact_beside_a_wide_array(put):
    matches = iw.fuse(lambda a, b, c: (a * 65536 + b == c) & (a * 65536 + b == 19660807))
    assert matches(put(np.uint16([300])), put(np.uint16([7])), put(np.int32([19660807]))).tolist() == [True]


def test_an_element_is_a_copy(put):
    a = put(np.int32([1, 2, 3]))
    a[0], a[1] = a[1], a[0]
    elements, view = list(a), a[2, ...]
    a[2] += 5
    assert (a.tolist(), [int(one) for one in elements], int(view)) == ([2, 1, 8], [2, 1, 3], 8)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_has_its_own_memory(put, duplicate):
    a = put([1, 2])
    b = duplicate(a)
    b[0] = 9
    assert (a.tolist(), b.tolist(), b.device) == ([1, 2], [9, 2], a.device)


@pytest.mark.parametrize("dtype", REAL_TYPES)
def test_sums_take_any_type(put, dtype):
    values = noise((2, 6), dtype)
    for name in ("cumsum", "sum"):
        for wanted in ("float16", "float32", "float64", "int32", "int64"):
            got, expected = (getattr(x, name)(1, wanted) for x in (put(values), values))
            assert (got.dtype, got.tolist()) == (expected.dtype, expected.tolist())


def test_a_sum_has_the_precision_of_its_result(put):
    halves, singles = np.float16([0.5, 1, 2]), np.float32([2**24, 1, 1, 1])
    assert (put(halves).cumsum().dtype, put(halves).cumsum().tolist()) == (np.float16, [0.5, 1.5, 3.5])
    for values in (singles, np.float16([60000] * 300 + [1]), np.int64([2**62] * 3)):
        assert put(values).cumsum(dtype="f8").tolist() == values.cumsum(dtype="f8").tolist()
        assert float(put(values).sum(dtype="f8")) == values.sum(dtype="f8")
    assert put(singles).cumsum(dtype="i8").tolist() == singles.cumsum(dtype="i8").tolist()


def test_a_cached_plan_serves_only_the_same_arguments(our_place):
    x = our_place.put(np.float32([[1, 2, 3]] * 3))
    for good, bad in ((3, 3.0), ((3, 3), (3, 3.0))):
        ndimage.median_filter(x, good)
        with pytest.raises(TypeError, match="integer"):
            ndimage.median_filter(x, bad)
    for cval in (0.0, -0.0, 0.0):
        corner = our_place.get(ndimage.minimum_filter(x, 3, mode="constant", cval=cval))[0, 0]
        assert np.signbit(corner) == np.signbit(cval)


@pytest.mark.parametrize("ndim", [7, 8])
def test_any_axes_of_an_array_with_many(put, ndim):
    values = noise((3, *[2] * (ndim - 2), 3))
    x, values = put(values).T, values.T
    for axes in ((0,), (ndim - 1,), (0, 2), (1, 3, ndim - 1)):
        for name in ("median_filter", "maximum_filter", "uniform_filter"):
            expected = getattr(scipy.ndimage, name)(values, 3, axes=axes)
            np.testing.assert_allclose(getattr(ndimage, name)(x, 3, axes=axes), expected, atol=1e-3)
    stack = np.moveaxis(values, 1, -2)
    for work in (
        lambda x, axes: iw.resize(x, (3, 4), axes=axes),
        lambda x, axes: iw.blur(x, np.repeat([0.5, 1, 2], x.shape[0] // 3), axes=axes),
    ):
        got = np.moveaxis(np.asarray(work(x, (1, -1))), 1, -2)
        expected = work(put(stack.reshape(-1, 2, 3)), (1, 2))
        np.testing.assert_allclose(got.reshape(expected.shape), expected, atol=1e-3)
    assert x.max(()).tolist() == values.tolist()

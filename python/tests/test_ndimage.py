"""Our filters against SciPy's, on what its own tests leave out."""

import numpy as np
import pytest
import scipy.ndimage

from ironwarp import ndimage
from support import MODES, REAL_TYPES, assert_within_bound, noise


def random_call(rng, ndim):
    """The name of a function, and valid arguments for it."""
    axes = tuple(sorted(rng.choice(ndim, rng.integers(1, min(ndim, 3) + 1), replace=False).tolist()))
    shape = tuple(rng.integers(1, 6, len(axes)).tolist())
    origins = tuple(int(rng.integers(-(length // 2), (length - 1) // 2 + 1)) for length in shape)
    footprint = rng.random(shape) < 0.6
    footprint.flat[rng.integers(footprint.size)] = True
    mode, modes = str(rng.choice(MODES)), tuple(rng.choice(MODES, len(axes)).tolist())
    window = {"axes": axes, "origin": origins, "mode": mode}
    line = {"axis": axes[0], "origin": origins[0], "mode": mode}
    box = {"size": shape, **window, "mode": modes}
    sigmas = tuple(rng.uniform(0.6, 1.5, len(axes)).tolist())
    weights = rng.normal(size=shape) / np.prod(shape)
    calls = {
        "gaussian_filter": {
            "sigma": sigmas,
            "order": rng.integers(3, size=len(axes)),
            "mode": modes,
            "axes": axes,
        },
        "gaussian_filter1d": {"sigma": sigmas[0], "order": 1, "axis": axes[0], "mode": mode},
        "gaussian_laplace": {"sigma": sigmas, "mode": modes, "axes": axes},
        "gaussian_gradient_magnitude": {"sigma": sigmas[0], "mode": modes, "axes": axes},
        "uniform_filter": box,
        "uniform_filter1d": {"size": shape[0], **line},
        "convolve": {"weights": weights, **window},
        "correlate": {"weights": weights, **window},
        "convolve1d": {"weights": weights.ravel()[: shape[0]], **line},
        "correlate1d": {"weights": weights.ravel()[: shape[0]], **line},
        "sobel": {"axis": axes[0], "mode": mode},
        "prewitt": {"axis": axes[0], "mode": tuple(rng.choice(MODES, ndim).tolist())},
        "laplace": {"axes": axes, "mode": mode if rng.random() < 0.5 else modes},
        "median_filter": {"size": shape, **window},
        "rank_filter": {"rank": -int(rng.integers(footprint.sum())) - 1, "footprint": footprint, **window},
        "percentile_filter": {"percentile": float(rng.uniform(-100, 100)), "size": shape, **window},
        "minimum_filter": box,
        "maximum_filter": {"footprint": footprint, **window},
        "minimum_filter1d": {"size": shape[0], **line},
        "maximum_filter1d": {"size": shape[0], **line},
        "grey_dilation": {"footprint": footprint, "structure": rng.integers(3, size=shape), **window},
        "grey_erosion": {"structure": rng.integers(3, size=shape), **window},
        "grey_opening": {"footprint": footprint, **window},
        "grey_closing": box,
    }
    assert sorted(calls) == sorted(ndimage.__all__)
    name = str(rng.choice(list(calls)))
    return name, calls[name] | {"cval": float(rng.choice([0, 1]))}


@pytest.mark.parametrize("seed", range(6))
def test_random_calls_give_scipys_exact_results(our_place, seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        ndim = int(rng.integers(1, 5))
        values = noise(rng.integers(5, 10, ndim), rng.choice(REAL_TYPES), seed)
        order, steps = rng.permutation(ndim).tolist(), [slice(None, None, -1), slice(None), slice(1, None)]
        key = tuple(steps[choice] for choice in rng.integers(3, size=ndim))
        array = our_place.put(values)
        if rng.random() < 0.5:
            array, values = array.transpose(order)[key], values.transpose(order)[key]
        name, arguments = random_call(rng, ndim)
        output = rng.choice([None, None, "float32", "float64", "int16"])

        got = our_place.get(getattr(ndimage, name)(array, output=output and np.dtype(output), **arguments))
        exact = getattr(scipy.ndimage, name)(values.astype(float), **arguments)
        print(name, values.dtype, values.shape, output, arguments)
        is_derivative = name.endswith(("sobel", "prewitt", "laplace", "magnitude")) or np.any(
            arguments.get("order")
        )
        assert got.dtype == (
            output or ("float32" if is_derivative and values.dtype.kind in "ub" else values.dtype)
        )
        assert_within_bound(got, exact, max(100, np.abs(exact).max()))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_arrays_and_weights(our_place, dtype):
    values, weights = noise((7, 9), dtype), noise((3, 2), "complex128") / 300
    for source in (values, values.real):
        cval = 2 + 3j if source is values else 2
        for name in ("convolve", "correlate"):
            got = getattr(ndimage, name)(our_place.put(source), weights, mode="constant", cval=cval)
            exact = getattr(scipy.ndimage, name)(source, weights, complex, mode="constant", cval=cval)
            assert got.dtype == dtype
            assert_within_bound(our_place.get(got), exact)
    got = our_place.get(ndimage.gaussian_laplace(our_place.put(values), 1.0))
    assert_within_bound(got, scipy.ndimage.gaussian_laplace(values.astype(complex), 1.0))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("size", "origin"), [(102, 0), (251, 0), (300, -40), (201, 49)])
def test_a_box_of_any_size_has_extremes(our_place, mode, size, origin):
    values = np.random.default_rng(1).integers(60000, size=(3, 700)).astype(np.uint16)
    got = ndimage.maximum_filter1d(our_place.put(values), size, mode=mode, cval=59990, origin=origin)
    expected = scipy.ndimage.maximum_filter1d(values, size, mode=mode, cval=59990, origin=origin)
    np.testing.assert_array_equal(our_place.get(got), expected)


@pytest.mark.parametrize("mode", MODES)
def test_a_box_may_be_far_longer_than_the_array(mode):
    values = noise((2, 5))
    got = ndimage.minimum_filter1d(values, 10**9, mode=mode, cval=-99)
    np.testing.assert_array_equal(got, scipy.ndimage.minimum_filter1d(values, 41, mode=mode, cval=-99))


def test_a_box_of_four_axes_has_extremes(our_place):
    values = noise((5, 6, 7, 8), "uint8")
    got = our_place.get(ndimage.minimum_filter(our_place.put(values), 2))
    np.testing.assert_array_equal(got, scipy.ndimage.minimum_filter(values, 2))


@pytest.mark.parametrize("cval", [np.inf, -np.inf])
def test_an_infinite_border(our_place, cval):
    values = noise((8, 9))
    for name in ("minimum_filter", "median_filter", "grey_opening"):
        got = getattr(ndimage, name)(our_place.put(values), 3, mode="constant", cval=cval)
        expected = getattr(scipy.ndimage, name)(values, 3, mode="constant", cval=cval)
        np.testing.assert_array_equal(our_place.get(got), expected)


def test_a_border_of_nan_marks_the_edges(our_place):
    values, options = noise((12, 13)), {"mode": ("constant", "wrap"), "cval": np.nan}
    got = our_place.get(ndimage.gaussian_filter(our_place.put(values), 0.5, **options))
    assert_within_bound(got, scipy.ndimage.gaussian_filter(values.astype(float), 0.5, **options))
    assert np.isnan(got).all(axis=1).tolist() == [True] * 2 + [False] * 8 + [True] * 2


def test_integers_round_and_saturate():
    assert ndimage.uniform_filter1d(np.uint8([0, 0, 2, 0, 0]), 3).tolist() == [0, 1, 1, 1, 0]
    assert ndimage.correlate1d(np.int8([100, -100]), [2]).tolist() == [127, -128]
    assert ndimage.sobel(np.uint8([9, 5, 1, 5]), output=np.uint8).tolist() == [0, 0, 0, 4]
    assert ndimage.correlate1d(np.uint64([2**63, 1]), [1.5]).tolist() == [3 * 2**62, 2]


@pytest.mark.parametrize("dtype", ["longdouble", ">f4", ">u2", "clongdouble"])
def test_types_that_dlpack_lacks(dtype):
    values = noise((6, 7), dtype)
    exact = scipy.ndimage.gaussian_filter(values.astype(complex if values.dtype.kind == "c" else float), 1)
    got, given = ndimage.gaussian_filter(values, 1), np.empty_like(values)
    assert got.dtype == values.dtype.newbyteorder("=")
    assert_within_bound(got, exact)
    assert ndimage.gaussian_filter(values, 1, output=given) is given
    np.testing.assert_array_equal(given, got)


def test_packed_records_broadcasts_and_lists():
    records = np.zeros((5, 6), [("flag", "u1"), ("level", "f4")])
    records["level"] = noise((5, 6))
    for values in (records["level"], np.broadcast_to(noise(6), (5, 6)), noise((5, 6), "int64").tolist()):
        np.testing.assert_array_equal(
            ndimage.median_filter(values, 3), scipy.ndimage.median_filter(values, 3)
        )
    expected = scipy.ndimage.median_filter(records["level"], 3)
    ndimage.median_filter(records["level"], 3, output=records["level"])
    np.testing.assert_array_equal(records["level"], expected)
    assert not records["flag"].any()


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,), (1, 1)])
def test_hardly_any_elements(our_place, shape):
    values = noise(shape)
    for got in (
        ndimage.gaussian_filter(our_place.put(values), 2),
        ndimage.median_filter(our_place.put(values), 3),
    ):
        assert_within_bound(our_place.get(got), values)


def test_changed_arguments_are_not_remembered():
    values, sigmas = noise((9, 9)), [1.0, 1.0]
    ndimage.gaussian_filter(values, sigmas)
    sigmas[0] = 2.0
    assert_within_bound(
        ndimage.gaussian_filter(values, sigmas), scipy.ndimage.gaussian_filter(values, (2, 1))
    )


IMAGE = np.zeros((4, 5))
READ_ONLY = np.broadcast_to(0.0, (4, 5))
BAD_CALLS = [
    lambda nd: nd.gaussian_filter(IMAGE, (1, 2, 3)),
    lambda nd: nd.gaussian_filter(IMAGE, "wide"),
    lambda nd: nd.gaussian_filter(IMAGE, None),
    lambda nd: nd.gaussian_filter(IMAGE, 1, mode="replicate"),
    lambda nd: nd.gaussian_filter(IMAGE, 1, order=-1),
    lambda nd: nd.gaussian_filter(IMAGE, 1, radius=-1),
    lambda nd: nd.gaussian_filter(IMAGE, 1, axes=(0, -2)),
    lambda nd: nd.gaussian_filter(IMAGE, 1, axes=(0, 2)),
    lambda nd: nd.gaussian_filter(IMAGE, 1, output=np.zeros((5, 4))),
    lambda nd: nd.gaussian_filter(IMAGE, 1, output=READ_ONLY),
    lambda nd: nd.gaussian_filter1d(IMAGE, 1, axis=2),
    lambda nd: nd.gaussian_filter1d(IMAGE, -1),
    lambda nd: nd.gaussian_filter1d(IMAGE, float("nan")),
    lambda nd: nd.gaussian_laplace(IMAGE, 1, colour=3),
    lambda nd: nd.convolve(IMAGE, [1, 2]),
    lambda nd: nd.convolve(IMAGE, [[1, 2]], origin=3),
    lambda nd: nd.convolve(IMAGE, [[1, 2]], mode=("wrap", "wrap")),
    lambda nd: nd.correlate1d(IMAGE, []),
    lambda nd: nd.correlate(IMAGE + 0j, [[1]], output=IMAGE.copy()),
    lambda nd: nd.sobel(IMAGE, axis=1.5),
    lambda nd: nd.uniform_filter1d(IMAGE, 0),
    lambda nd: nd.median_filter(IMAGE),
    lambda nd: nd.median_filter(IMAGE, 0),
    lambda nd: nd.median_filter(IMAGE, -3),
    lambda nd: nd.median_filter(IMAGE, 2.5),
    lambda nd: nd.median_filter(IMAGE + 0j, 3),
    lambda nd: nd.median_filter(IMAGE, footprint=np.zeros((3, 3))),
    lambda nd: nd.rank_filter(IMAGE, 9, 3),
    lambda nd: nd.rank_filter(IMAGE, 1.0, 3),
    lambda nd: nd.percentile_filter(IMAGE, 101, 3),
    lambda nd: nd.minimum_filter(IMAGE, footprint=np.zeros((3, 3))),
    lambda nd: nd.maximum_filter(IMAGE, 3, origin=2),
    lambda nd: nd.grey_erosion(IMAGE),
    lambda nd: nd.grey_erosion(IMAGE, structure=np.zeros(3)),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_a_bad_argument_raises_what_scipy_does(call):
    with pytest.raises((ValueError, TypeError, RuntimeError)) as theirs:
        call(scipy.ndimage)
    with pytest.raises(theirs.type) as ours:
        call(ndimage)
    assert "bug" not in str(ours.value)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ndimage.median_filter(IMAGE, 102), "102x102 is past the limit"),
        (lambda: ndimage.median_filter(np.zeros((2,) * 4), 2), "2x2x2x2 is past the limit"),
        (lambda: ndimage.gaussian_filter(IMAGE, 2000), "radius of 8000 is past the limit"),
        (lambda: ndimage.uniform_filter(IMAGE, 10**9), "radius of 500000000 is past the limit"),
        (lambda: ndimage.convolve(IMAGE, np.ones((2, 256))), "255"),
        (lambda: ndimage.gaussian_filter(np.zeros((1,) * 9), 1), "8"),
        (lambda: ndimage.gaussian_gradient_magnitude(IMAGE + 0j, 1), "complex"),
    ],
)
def test_a_limit_is_named(call, cause):
    with pytest.raises(NotImplementedError, match=cause):
        call()

"""Calls with default arguments give the right values, or an error that names the argument that settles them."""

import dask.array as da
import numpy as np
import pytest
import scipy.ndimage

import ironwarp as iw
from ironwarp import ndimage
from support import assert_within_bound, noise

DERIVATIVES = [
    ("sobel", {}),
    ("prewitt", {"axis": 0}),
    ("laplace", {}),
    ("gaussian_laplace", {"sigma": 1}),
    ("gaussian_gradient_magnitude", {"sigma": 1}),
    ("gaussian_filter", {"sigma": 1, "order": (0, 1)}),
    ("gaussian_filter1d", {"sigma": 1, "order": 2}),
]


def test_a_falling_edge_has_a_negative_slope(place):
    edge = np.tile(np.uint8([200, 200, 0, 0]), (5, 1))
    got = place.get(ndimage.sobel(place.put(edge)))
    assert (got.dtype, got[2].tolist()) == (np.float32, [0, -800, -800, 0])


@pytest.mark.parametrize(("name", "arguments"), DERIVATIVES)
def test_derivatives_of_unsigned_samples_are_floats(our_place, name, arguments):
    function = getattr(ndimage, name)
    for dtype in ("bool", "uint8", "uint16", "uint32", "uint64"):
        values = noise((9, 11), dtype)
        exact = getattr(scipy.ndimage, name)(values.astype(float), **arguments)
        # The second call finds its plan in the cache.
        for _ in range(2):
            got = our_place.get(function(our_place.put(values), **arguments))
            assert got.dtype == np.float32
            assert_within_bound(got, exact)
    lazy = function(da.from_array(values, 5), **arguments)
    assert lazy.dtype == lazy.compute().dtype == np.float32
    assert_within_bound(lazy.compute(), exact)
    assert function(values, output=np.uint8, **arguments).dtype == np.uint8
    assert function(values.astype(np.int16), **arguments).dtype == np.int16
    assert ndimage.gaussian_filter(values, 1, order=(0, 0)).dtype == values.dtype


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_zero_weights_read_nothing(our_place, dtype):
    image, volume = np.ones((7, 8), dtype), np.ones((5, 5, 5), dtype)
    image[3, 3], image[0, 7], volume[2, 2, 2] = np.nan, np.inf, np.nan
    neighbours = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4
    for name, values, arguments in [
        ("convolve", image, {"weights": neighbours}),
        ("correlate", image, {"weights": [[0, 0, 1]], "mode": "constant", "cval": np.nan}),
        ("correlate", volume, {"weights": scipy.ndimage.generate_binary_structure(3, 1) / 7}),
        ("laplace", image, {}),
        ("laplace", volume, {}),
    ]:
        got = our_place.get(getattr(ndimage, name)(our_place.put(values), **arguments))
        with np.errstate(invalid="ignore"):
            assert_within_bound(got, getattr(scipy.ndimage, name)(values.astype(float), **arguments), 1)
    assert np.isnan(our_place.get(ndimage.convolve(our_place.put(image), neighbours))).sum() == 4
    assert np.isnan(our_place.get(ndimage.sobel(our_place.put(volume)))).sum() == 18


IMAGE_CALLS = [
    lambda x, **options: iw.resize(x, (6, 7), **options),
    lambda x, **options: iw.blur(x, 1, **options),
    lambda x, **options: iw.bilateral(x, 2, 2, 40, **options),
]


@pytest.mark.parametrize("call", IMAGE_CALLS)
def test_a_long_last_axis_needs_axes(our_place, call):
    planes = noise((3, 12, 14), "uint8")
    for values in (planes, planes[None], planes[..., :5]):
        for array in (our_place.put(values), da.from_array(values)):
            with pytest.raises(ValueError, match=r"axes=\(-2, -1\)"):
                call(array)
    expected = np.stack([call(plane.astype(float)) for plane in planes])
    got = call(our_place.put(planes), axes=(-2, -1), output=float)
    assert_within_bound(our_place.get(got), expected)
    assert_within_bound(call(da.from_array(planes, (1, 6, 7)), axes=(1, 2), output=float).compute(), expected)
    bands = our_place.put(np.tile(planes.transpose(1, 2, 0), 2))
    got = our_place.get(call(bands, axes=(0, 1), output=float))
    assert_within_bound(got, np.tile(expected.transpose(1, 2, 0), 2))


def test_a_list_of_images_takes_axes(our_place):
    images = [noise((3, 12, 14), "uint8"), noise((3, 9, 20), "uint8")]
    with pytest.raises(ValueError, match="axes"):
        iw.resize([images[0]] * 2, (6, 7))
    got = iw.resize([our_place.put(image) for image in images], (6, 7), axes=(-2, -1))
    expected = iw.resize([image.transpose(1, 2, 0) for image in images], (6, 7))
    np.testing.assert_array_equal(our_place.get(got), expected.transpose(0, 3, 1, 2))


def test_a_bilateral_blur_takes_its_channels_from_any_axis(our_place):
    batch = noise((2, 12, 14, 3))
    expected = iw.bilateral(batch, 2, 2, 40).transpose(0, 3, 1, 2)
    first, options = batch.transpose(0, 3, 1, 2), {"axes": (2, 3), "channel_axis": 1}
    assert_within_bound(our_place.get(iw.bilateral(our_place.put(first), 2, 2, 40, **options)), expected)
    assert_within_bound(
        iw.bilateral(da.from_array(first, (1, 1, 6, 7)), 2, 2, 40, **options).compute(), expected
    )
    with pytest.raises(ValueError, match="channel_axis 2 is one of"):
        iw.bilateral(batch, 2, 2, 40, channel_axis=2)


class Variable:
    """It converts to a masked array, as a netCDF variable does."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def assign(value):
    iw.asarray(np.zeros(value.shape))[...] = value


@pytest.mark.parametrize(
    "call",
    [
        lambda m: iw.asarray(m).mean(),
        lambda m: iw.asarray([m, m]),
        lambda m: iw.asarray([list(row) for row in m]),
        lambda m: iw.asarray(Variable(m)),
        lambda m: iw.asarray(m.data) + m,
        lambda m: iw.fuse(lambda x: x.sum())(m),
        lambda m: iw.where(m, 1, 0),
        lambda m: iw.encode_jpeg(m),
        lambda m: iw.resize([m, m], (2, 2)),
        lambda m: ndimage.median_filter(m, 3),
        lambda m: ndimage.sobel(m.data, output=m),
        lambda m: ndimage.convolve(m.data, m),
        lambda m: ndimage.maximum_filter(m.data, footprint=m),
        lambda m: ndimage.gaussian_filter(da.from_array(m, 2), 0.3).compute(),
        assign,
        iw.sqrt,
        *IMAGE_CALLS,
    ],
)
def test_a_masked_array_is_refused_unless_nothing_is_masked(call):
    values = np.arange(1, 21, dtype=np.uint8).reshape(4, 5)
    with pytest.raises(ValueError, match=r"masked array hides .* array\.filled"):
        call(np.ma.masked_equal(values, 8))
    call(np.ma.masked_equal(values, 99))


def test_an_array_with_an_empty_mask_gives_its_values():
    assert float(iw.asarray(np.ma.array([1.0, 2.0, 3.0], mask=False)).mean()) == 2

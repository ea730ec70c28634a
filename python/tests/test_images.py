"""Resizes, blurs and JPEG, against Pillow and SciPy."""

import io

import numpy as np
import pytest
import scipy.ndimage
from PIL import Image

import ironwarp as iw
from places import require_gpu
from support import assert_within_bound, noise

PHOTO = scipy.ndimage.gaussian_filter(noise((40, 56, 3), "uint8") * 2, (1, 1, 0))


def pillows(values, size, method="lanczos", box=None):
    return np.asarray(Image.fromarray(values).resize(size[::-1], Image.Resampling[method.upper()], box))


def jpeg_of(values, **options):
    file = io.BytesIO()
    Image.fromarray(values).save(file, "JPEG", **options)
    return file.getvalue()


@pytest.mark.parametrize("method", ["nearest", "box", "bilinear", "bicubic", "lanczos"])
def test_a_resize_is_pillows(our_place, method):
    got = iw.resize(our_place.put(PHOTO), (25, 30), method, box=(2, 1, 50, 38.5))
    np.testing.assert_array_equal(our_place.get(got), pillows(PHOTO, (25, 30), method, (2, 1, 50, 38.5)))


def test_a_resize_takes_any_two_axes(our_place):
    expected, photo = pillows(PHOTO, (25, 30)), our_place.put(PHOTO)
    for order in ((0, 1, 2), (2, 0, 1), (0, 2, 1), (1, 0, 2)):
        for array in (photo.transpose(order), photo.transpose(order).copy()):
            got = iw.resize(array, (25, 30), axes=(order.index(0), order.index(1)))
            np.testing.assert_array_equal(our_place.get(got), expected.transpose(order))
    np.testing.assert_array_equal(our_place.get(iw.resize(photo[..., 0], (25, 30))), expected[..., 0])
    bands = np.repeat(PHOTO[:8, :8], 100, axis=2)
    got = our_place.get(iw.resize(our_place.put(bands), (4, 4), axes=(0, 1)))
    np.testing.assert_array_equal(got, np.repeat(pillows(PHOTO[:8, :8], (4, 4)), 100, axis=2))


@pytest.mark.parametrize(("dtype", "output"), [("float16", None), ("int32", None), ("uint8", "float32")])
def test_a_resize_of_other_types(our_place, dtype, output):
    got = our_place.get(iw.resize(our_place.put(PHOTO[..., 0].astype(dtype)), (25, 30), output=output))
    assert got.dtype == (output or dtype)
    assert_within_bound(got, pillows(PHOTO[..., 0].astype(np.float32), (25, 30)), 200)


def test_a_list_becomes_a_batch(our_place):
    images, boxes = [PHOTO, PHOTO[:30, :41], PHOTO[5:]], [None, (0, 0, 20, 21), (3, 3, 56, 30)]
    got = iw.resize([our_place.put(image) for image in images], (16, 18), "bilinear", box=boxes)
    expected = [pillows(image, (16, 18), "bilinear", box) for image, box in zip(images, boxes, strict=True)]
    np.testing.assert_array_equal(our_place.get(got), expected)
    greys = iw.resize([our_place.put(image[..., 1]) for image in images], (16, 18))
    np.testing.assert_array_equal(our_place.get(greys)[1], pillows(images[1][..., 1], (16, 18)))


@pytest.mark.parametrize("sigmas", [1.2, [0.0, 0.7, 2.0]])
@pytest.mark.parametrize(
    ("shape", "axes"), [((3, 12, 14, 2), None), ((3, 2, 12, 14), (2, 3)), ((3, 12, 14), (1, 2))]
)
def test_a_blur_has_a_sigma_for_each_image(our_place, sigmas, shape, axes):
    batch = noise(shape)
    got = our_place.get(iw.blur(our_place.put(batch), sigmas, axes=axes))
    for image, own, sigma in zip(batch, got, np.broadcast_to(sigmas, 3), strict=True):
        options = {"radius": int(np.ceil(3 * sigma)), "axes": [axis - 1 for axis in axes or (1, 2)]}
        assert_within_bound(
            own, scipy.ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest", **options)
        )


def test_a_bilateral_blur_weighs_by_distance_and_colour(our_place):
    padded, centre = np.pad(PHOTO.astype(float), ((2, 2), (2, 2), (0, 0)), "reflect"), PHOTO.astype(float)
    total = weights = 0
    for y, x in np.ndindex(5, 5):
        if (distance := (y - 2) ** 2 + (x - 2) ** 2) <= 4:
            neighbour = padded[y : y + 40, x : x + 56]
            difference = np.abs(neighbour - centre).sum(axis=2, keepdims=True)
            weight = np.exp(-distance / (2 * 1.5**2) - difference**2 / (2 * 20**2))
            total, weights = total + weight * neighbour, weights + weight
    got = our_place.get(iw.bilateral(our_place.put(PHOTO), 2, 1.5, 20))
    np.testing.assert_allclose(got, total / weights, rtol=0, atol=1)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        require_gpu()
    return request.param


def test_decoding_gives_pillows_pixels(device):
    files = [jpeg_of(PHOTO), jpeg_of(PHOTO[:17, :, 0]), jpeg_of(PHOTO, progressive=True)]
    given = [files[0], memoryview(files[1]), np.frombuffer(files[2], np.uint8)]
    for rgb in (False, True):
        for file, got in zip(files, iw.decode_jpeg(iter(given), device=device, rgb=rgb), strict=True):
            expected = Image.open(io.BytesIO(file))
            assert got.device.startswith(device)
            np.testing.assert_array_equal(np.asarray(got), expected.convert("RGB") if rgb else expected)
    assert iw.decode_jpeg(files[0], device=device).shape == PHOTO.shape
    assert iw.decode_jpeg([], device=device) == []


def test_a_damaged_file_is_named_or_returned(device):
    files = [jpeg_of(PHOTO), jpeg_of(PHOTO)[:700], b"GIF89a", jpeg_of(PHOTO[:8])]
    with pytest.raises(ValueError, match=r"^file 1: "):
        iw.decode_jpeg(files, device=device)
    results = iw.decode_jpeg(files, device=device, errors="return")
    assert [type(result) for result in results] == [iw.Array, ValueError, ValueError, iw.Array]
    np.testing.assert_array_equal(np.asarray(results[3]), Image.open(io.BytesIO(files[3])))
    with pytest.raises(
        ValueError, match="56x40 is past the limit of 2000 pixels; raise it with `max_pixels`"
    ):
        iw.decode_jpeg(files[0], device=device, max_pixels=2000)


def test_encoding_gives_pillows_file(our_place):
    assert iw.encode_jpeg(our_place.put(PHOTO), 80) == jpeg_of(PHOTO, quality=80)
    files = iw.encode_jpeg(our_place.put(np.stack([PHOTO, PHOTO[::-1]])), subsampling="4:4:4")
    assert files == [jpeg_of(one, quality=90, subsampling="4:4:4") for one in (PHOTO, PHOTO[::-1])]


@pytest.mark.parametrize(
    ("call", "exception", "cause"),
    [
        (lambda: iw.resize(PHOTO, 224), ValueError, "a height and a width"),
        (lambda: iw.resize(PHOTO, (0, 5)), ValueError, "1 or more"),
        (lambda: iw.resize(PHOTO, (5, 5), "cubic"), ValueError, "cubic"),
        (lambda: iw.resize(PHOTO, (5, 5), box=(0, 0, 99, 9)), ValueError, "crop"),
        (lambda: iw.resize(PHOTO[:0], (5, 5)), ValueError, "no pixels"),
        (lambda: iw.resize(PHOTO[0, 0], (5, 5)), ValueError, "two axes"),
        (lambda: iw.resize([PHOTO, PHOTO[..., 0]], (5, 5)), ValueError, "rgb=True"),
        (lambda: iw.resize([PHOTO], (5, 5), box=[None, None]), ValueError, "2 boxes for 1"),
        (lambda: iw.blur(PHOTO, (1, 2)), ValueError, "one for each image"),
        (lambda: iw.blur(PHOTO, -1), ValueError, "0 or more"),
        (lambda: iw.blur(PHOTO, 1, border="reflect"), ValueError, "symmetric"),
        (lambda: iw.bilateral(PHOTO, 2, 0, 1), ValueError, "sigma"),
        (lambda: iw.decode_jpeg("photo.jpg"), TypeError, "read_bytes"),
        (lambda: iw.decode_jpeg(io.BytesIO(jpeg_of(PHOTO))), TypeError, "not as BytesIO"),
        (lambda: iw.resize(PHOTO, (5, 5), 3), ValueError, "bicubic"),
        (lambda: iw.encode_jpeg(PHOTO / 255), TypeError, "float64"),
        (lambda: iw.encode_jpeg(PHOTO, 0), ValueError, "1 to 100"),
        (lambda: iw.encode_jpeg(PHOTO.transpose(2, 0, 1)), (ValueError, NotImplementedError), "image 0"),
    ],
)
def test_a_mistake_is_named(call, exception, cause):
    with pytest.raises(exception, match=cause):
        call()


def test_jpeg_data_after_the_last_block_gives_a_warning(device):
    sound = iw.encode_jpeg(np.full((8, 8), 9, np.uint8))
    files = [sound[:-2] + extra + sound[-2:] for extra in (bytes(50), b"1234567")]
    with pytest.warns(RuntimeWarning, match="file 1: 7 bytes of its JPEG data") as caught:
        pictures = iw.decode_jpeg(files, device=device, rgb=True)
    assert len(caught) == 1 and [picture.shape for picture in pictures] == [(8, 8, 3)] * 2

"""Prints what libjpeg-turbo, through Pillow and OpenCV, makes of JPEG, for tests/suite/jpegs/libjpeg.rs to compare.

With no argument it makes its own files, and with some it reads those. A line is one case, with tabs between its fields:
how the file was made, its bytes, and the shape and the bytes of its picture. The bytes are in hexadecimal.
"""

import io
import pathlib
import sys

import numpy
from PIL import Image, ImageOps

RNG = numpy.random.default_rng(1)


def report(how, file, picture):
    print(how, bytes(file).hex(), " ".join(map(str, picture.shape)), picture.tobytes().hex(), sep="\t")


def decoded(how, file):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    report(how, file, numpy.asarray(image if image.mode == "L" else image.convert("RGB")))


def picture(channels):
    """Waves, with some noise and a plain part."""
    height, width = RNG.integers(1, RNG.choice([6, 40, 150]), 2)
    y, x, channel = numpy.ogrid[:height, :width, :channels]
    waves = 128 + 140 * numpy.sin(x / RNG.uniform(2, 20) + channel) * numpy.cos(y / RNG.uniform(2, 20))
    samples = (waves + RNG.normal(0, RNG.choice([0, 10, 200]), waves.shape)).clip(0, 255).astype("uint8")
    samples[: RNG.integers(height)] = RNG.integers(256)
    return samples if channels > 1 else samples[..., 0]


def saved(samples, mode=None, **options):
    file = io.BytesIO()
    (
        Image.frombytes(mode, samples.shape[1::-1], samples.tobytes()) if mode else Image.fromarray(samples)
    ).save(file, "JPEG", **options)
    return file.getvalue()


def by_opencv(turn):
    import cv2

    sampling = ("444", "422", "420", "440", "411")[turn % 5]
    options = {
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR: getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}"),
        cv2.IMWRITE_JPEG_QUALITY: int(RNG.choice([1, 30, 90, 100])),
        cv2.IMWRITE_JPEG_RST_INTERVAL: int(RNG.choice([0, 0, 1, 3, 20])),
        cv2.IMWRITE_JPEG_OPTIMIZE: int(RNG.integers(2)),
        cv2.IMWRITE_JPEG_PROGRESSIVE: int(turn % 4 == 3),
    }
    file = cv2.imencode(
        ".jpg", picture(3 if turn % 7 else 1), [part for pair in options.items() for part in pair]
    )[1]
    suits_gpu = turn % 4 != 3 and (sampling != "411" or turn % 7 == 0)
    decoded("gpu" if suits_gpu else "cpu", file.tobytes())


def in_three_scans():
    """The scans of three grey files, as the components of one."""
    samples = picture(3)
    files = [saved(samples[..., channel].copy()) for channel in range(3)]
    frame, scans = files[0].index(b"\xff\xc0"), [file.index(b"\xff\xda") for file in files]
    header = b"\xff\xc0\0\x11" + files[0][frame + 4 : frame + 9] + b"\3\1\x11\0\2\x11\0\3\x11\0"
    parts = [b"\xff\xda\0\x08\1" + bytes([nth + 1]) + files[nth][scans[nth] + 6 : -2] for nth in (1, 0, 2)]
    return files[0][:frame] + header + files[0][frame + 13 : scans[0]] + b"".join(parts) + b"\xff\xd9"


def by_pillow(turn):
    exif = Image.Exif()
    exif[274] = 1 + turn % 8
    decoded("gpu", saved(picture(3 if turn % 3 else 1), exif=exif))
    decoded("cpu", saved(picture(3), exif=exif, progressive=True))
    decoded("gpu", saved(picture(3), qtables=[RNG.integers(1, 400, 64).tolist() for _ in range(2)]))
    decoded("cpu", saved(picture(3), keep_rgb=True))
    decoded("cpu", in_three_scans())
    inks = saved(picture(4), "CMYK")
    transform = inks.index(b"Adobe") + 11
    decoded("cpu", inks[:transform] + bytes([turn % 2 * 2]) + inks[transform + 1 :])


def encoded(turn):
    samples, quality = picture(3 if turn % 4 else 1), int(RNG.choice([1, 20, 75, 90, 100]))
    options = {"subsampling": turn % 3} if turn % 4 else {}
    report(f"encoded {quality} {turn % 3}", saved(samples, quality=quality, **options), samples)


for name in sys.argv[1:]:
    decoded(name, pathlib.Path(name).read_bytes())
for turn in range(0 if sys.argv[1:] else 240):
    by_opencv(turn)
    if turn < 120:
        encoded(turn)
    if turn < 16:
        by_pillow(turn)

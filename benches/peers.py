"""Times the peers that are reached through Python. Prints a name, a tab and microseconds a line.

    peers.py gpu               torch, and CUB through CuPy, on flat arrays
    peers.py tensors           torch, torch.compile and CuPy, on expressions and along axes
    peers.py numpy THREADS     numexpr and NumPy, on the same
    peers.py resize            torch's antialiased resize
    peers.py softmax           torch's softmax of rows
    peers.py products          cuBLAS's f16 matrix product, through torch
    peers.py ranks             CuPy's median and dilation, and torch's max_pool2d
    peers.py ranks-cpu THREADS OpenCV's and SciPy's, OpenCV's bilateral blur, and SciPy's Gaussian of a volume
    peers.py jpeg FILE         nvJPEG through torchvision, and libjpeg-turbo through Pillow
    peers.py vips COMMAND FOLDER THREADS      libvips, from FOLDER/in to FOLDER/out, for our blur or resize
    peers.py opencv THREADS CHANNELS DTYPE TAPS SIGMA      OpenCV's blur of a 3840x2160 image

The `report` benchmark runs them.
"""

import io
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

SETS = 8
CALLS = 16
MATRICES = ((8192, 8192), (1 << 20, 64))
PHOTO = (2160, 3840, 3)
SAMPLES = {"u8": "uint8", "u16": "uint16", "f32": "float32"}
MEDIANS, DILATIONS = (3, 5, 7, 15, 31), (3, 15, 51)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def kernel_time(call: Callable[[int], object], most_rounds: int = 5) -> float:
    """The GPU time of one call, by CUPTI: the median of a few rounds, over rotating buffers."""
    import torch
    from torch.profiler import ProfilerActivity, profile

    def once() -> None:
        call(0)
        torch.cuda.synchronize()

    # A slow call needs no repeats to be timed well.
    repeats, calls = (1, 1) if wall_time(once, 1) > 5000 else (most_rounds, CALLS)
    rounds: list[float] = []
    for _ in range(repeats):
        torch.cuda.synchronize()
        with profile(activities=[ProfilerActivity.CUDA]) as profiler:
            for turn in range(calls):
                call(turn % SETS)
            torch.cuda.synchronize()
        rounds.append(sum(event.device_time_total for event in profiler.key_averages()) / calls)
    return statistics.median(rounds)


def wall_time(call: Callable[[], object], runs: int) -> float:
    """The median of `runs` calls, after one to warm up."""
    times: list[float] = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e6)
    return statistics.median(times[1:])


def softmax() -> None:
    import torch

    for name, dtype in (("f16", torch.float16), ("f32", torch.float32)):
        for columns in (1000, 4096):
            scores = [torch.randn(1 << 16, columns, device="cuda", dtype=dtype) for _ in range(SETS)]
            time_taken = kernel_time(partial(lambda sets, turn: torch.softmax(sets[turn], 1), scores))
            print(f"softmax {columns} {name}\t{time_taken}")


def products() -> None:
    import torch

    for side in (4096, 4000, 4095):
        a, b = ((2 * torch.rand(side, side, device="cuda") - 1).half() for _ in range(2))
        print(f"product {side}\t{kernel_time(partial(lambda a, b, _: a @ b, a, b))}")


def arrays(power: int) -> None:
    import cupy
    import torch

    a, b, out = ([torch.rand(1 << power, device="cuda") for _ in range(SETS)] for _ in range(3))
    views = [cupy.asarray(tensor) for tensor in a]
    calls: dict[str, Callable[[int], object]] = {
        "add torch": lambda i: torch.add(a[i], b[i], out=out[i]),
        "sum torch": lambda i: a[i].sum(),
        "sum CUB": lambda i: views[i].sum(),
        "argmax torch": lambda i: a[i].argmax(),
        "var torch": lambda i: a[i].var(correction=0),
    }
    for name, call in calls.items():
        print(f"{name} {power}\t{kernel_time(call)}")


def tensors() -> None:
    import cupy
    import torch

    def report(name: str, inputs: list[Any], **peers: Callable[[Any, Any], object]) -> None:
        """Each peer's function gets two different inputs."""
        for peer, function in peers.items():
            own = [cupy.asarray(x) for x in inputs] if peer == "cupy" else inputs

            def call(
                i: int, function: Callable[[Any, Any], object] = function, own: list[Any] = own
            ) -> object:
                return function(own[i], own[(i + 1) % SETS])

            print(f"{peer} {name}\t{kernel_time(call)}")

    def along(method: str, axis: int, x: Any, _: Any) -> object:
        return getattr(x, method)(axis)

    def magnitude(a: Any, b: Any) -> Any:
        return (a * a + b * b) ** 0.5 * 0.5 + 1

    def error(a: Any, b: Any) -> Any:
        return ((a - b) ** 2).mean()

    def normalised(x: Any, _: Any) -> Any:
        return ((x / 255.0 - mean) / std).permute(2, 0, 1).half().contiguous()

    flat = [torch.rand(1 << 26, device="cuda") for _ in range(SETS)]
    for rows, columns in MATRICES:
        matrices = [x.view(rows, columns) for x in flat]
        for axis in (0, 1):
            for method in ("sum", "var", "argmax"):
                reduce = partial(along, method, axis)
                report(f"{method} of {rows}x{columns} along {axis}", matrices, torch=reduce, cupy=reduce)
    photos = [torch.randint(256, PHOTO, dtype=torch.uint8, device="cuda") for _ in range(SETS)]
    mean, std = (torch.tensor(values, device="cuda") for values in (MEAN, STD))
    report(
        "sum of 4K RGB8 by channel", photos, torch=lambda x, _: x.sum((0, 1)), cupy=lambda x, _: x.sum((0, 1))
    )
    report("cumsum of 2^26", flat, torch=partial(along, "cumsum", 0), cupy=partial(along, "cumsum", 0))
    report("median of 2^26", flat, torch=lambda x, _: x.median(), cupy=lambda x, _: cupy.median(x))
    for name, function in (("sqrt(a*a + b*b) * 0.5 + 1", magnitude), ("mean((a - b)^2)", error)):
        report(f"`{name}` of 2^26", flat, torch=function, compiled=torch.compile(function), cupy=function)
    report("4K RGB8 to normalised planar f16", photos, torch=normalised, compiled=torch.compile(normalised))

    start = time.perf_counter()
    torch.compile(lambda a, b: (a - 0.25).exp() / (b + 2))(flat[0], flat[1])
    torch.cuda.synchronize()
    print(f"compiled first call of a new expression, wall\t{(time.perf_counter() - start) * 1e6}")


def resize() -> None:
    import torch

    def resized(images: list[Any], size: tuple[int, int], mode: str, i: int) -> object:
        """torch resizes only floats on a GPU, so the conversions count."""
        floats = torch.nn.functional.interpolate(images[i].float(), size, mode=mode, antialias=True)
        return floats if images[i].is_floating_point() else floats.round().clamp(0, 255).byte()

    for dtype, count, (height, width), size, mode in (
        ("u8", 1, (2160, 3840), (1080, 1920), "bicubic"),
        ("u8", 1, (2160, 3840), (224, 224), "bicubic"),
        ("u8", 32, (1080, 1920), (224, 224), "bilinear"),
        ("f32", 1, (2160, 3840), (1080, 1920), "bicubic"),
    ):
        levels = [torch.randint(256, (count, 3, height, width), device="cuda").byte() for _ in range(SETS)]
        images = [x.float() for x in levels] if dtype == "f32" else levels
        name = f"{count} {dtype} {width}x{height} {size[1]}x{size[0]} {mode}"
        print(f"{name}\t{kernel_time(partial(resized, images, size, mode))}")


def ranks() -> None:
    import cupy
    import torch
    from cupyx.scipy import ndimage

    def filtered(function: Callable[..., object], images: list[Any], size: int, i: int) -> object:
        return function(images[i], size=size, mode="nearest")

    def pooled(images: list[Any], size: int, i: int) -> object:
        return torch.nn.functional.max_pool2d(torch.as_tensor(images[i])[None], size, 1, size // 2)

    for name, dtype in SAMPLES.items():
        images = [(cupy.random.random(PHOTO[:2]) * 255).astype(dtype) for _ in range(SETS)]
        for size in MEDIANS:
            taken = kernel_time(partial(filtered, ndimage.median_filter, images, size))
            print(f"cupy median {size} {name}\t{taken}")
        for size in DILATIONS:
            taken = kernel_time(partial(filtered, ndimage.maximum_filter, images, size))
            print(f"cupy dilate {size} {name}\t{taken}")
            if name == "f32":
                print(f"torch dilate {size} {name}\t{kernel_time(partial(pooled, images, size))}")


def ranks_on_cpu(threads: int) -> None:
    """OpenCV where it has the case. SciPy has one thread, and takes a strip whose time is scaled up."""
    import cv2
    import numpy
    from scipy import ndimage

    cv2.setNumThreads(threads)
    rng = numpy.random.default_rng(1)
    for name, dtype in SAMPLES.items():
        image = (rng.random(PHOTO[:2]) * (65535 if name == "u16" else 255)).astype(dtype)
        out = numpy.empty_like(image)
        for size in MEDIANS:
            if name == "u8" or size <= 5:
                print(
                    f"OpenCV median {size} {name}\t{wall_time(partial(cv2.medianBlur, image, size, out), 3)}"
                )
            else:
                taken = wall_time(partial(ndimage.median_filter, image[:54], size, mode="nearest"), 1)
                print(f"SciPy median {size} {name}\t{taken * PHOTO[0] / 54}")
        for size in DILATIONS:
            dilate = partial(cv2.dilate, image, numpy.ones((size, size), "uint8"), out)
            print(f"OpenCV dilate {size} {name}\t{wall_time(dilate, 7)}")
    photo = rng.integers(0, 256, PHOTO, "uint8")
    for radius in (2, 4):
        blur = partial(cv2.bilateralFilter, photo, 2 * radius + 1, 30, 2, numpy.empty_like(photo))
        print(f"OpenCV bilateral {radius} u8\t{wall_time(blur, 3)}")


def volumes_on_cpu() -> None:
    import numpy
    from scipy import ndimage

    rng = numpy.random.default_rng(1)
    for name in ("f32", "u16"):
        volume = (rng.random((256, 512, 512), "float32") * 65535).astype(SAMPLES[name])
        blur = partial(ndimage.gaussian_filter, volume, output=numpy.empty_like(volume), mode="nearest")
        for sigma in (1, 2, 4):
            print(f"SciPy volume {8 * sigma + 1} {name}\t{wall_time(partial(blur, sigma), 1)}")


def on_cpu(threads: int) -> None:
    import numexpr
    import numpy

    numexpr.set_num_threads(threads)
    rng = numpy.random.default_rng(1)
    a, b, out = (rng.random(1 << 26, dtype="float32") for _ in range(3))
    photo, stack = rng.integers(0, 256, PHOTO, "uint8"), rng.integers(0, 256, (256, 512, 512), "uint16")
    # As `float32`, or numexpr would compute in `float64`.
    numbers = {"half": 0.5, "one": 1, "white": 255, "mean": MEAN, "std": STD}
    names = {"a": a, "b": b, "photo": photo} | {
        name: numpy.array(x, "float32") for name, x in numbers.items()
    }
    evaluate = partial(numexpr.evaluate, local_dict=names)
    pixels = numpy.empty(PHOTO, "float32")
    calls: dict[str, Callable[[], object]] = {
        "`sqrt(a*a + b*b) * 0.5 + 1` of 2^26": partial(evaluate, "sqrt(a*a + b*b) * half + one", out=out),
        "`exp(a) * log(b)` of 2^26": partial(evaluate, "exp(a) * log(b)", out=out),
        "`sum((a - b)^2)` of 2^26": partial(evaluate, "sum((a - b)**2)"),
        "4K RGB8 normalised to f32": partial(evaluate, "(photo / white - mean) / std", out=pixels),
        "sum of 4K RGB8 by channel": partial(photo.sum, (0, 1)),
        "mean of 4K RGB8 over its channels": partial(photo.mean, 2),
        "max of 256x512x512 u16 along 0": partial(stack.max, 0),
        "mean of 256x512x512 u16 along 0": partial(stack.mean, 0),
    }
    for rows, columns in MATRICES:
        for axis in (0, 1):
            for method in ("sum", "var", "argmax", "max"):
                reduce = getattr(a.reshape(rows, columns), method)
                calls[f"{method} of {rows}x{columns} along {axis}"] = partial(reduce, axis)
    for name, call in calls.items():
        print(f"{name}\t{wall_time(call, 5)}")


def opencv(threads: int, channels: int, dtype: str, taps: int, sigma: float) -> None:
    import cv2
    import numpy

    cv2.setNumThreads(threads)
    image = numpy.random.default_rng(1).integers(0, 256, (2160, 3840, channels)).astype(dtype)
    out = numpy.empty_like(image)
    blur = partial(cv2.GaussianBlur, image, (taps, taps), sigma, dst=out, borderType=cv2.BORDER_REPLICATE)
    print(f"opencv\t{wall_time(blur, 11)}")


def jpeg(file: bytes) -> None:
    import torch
    from PIL import Image
    from torchvision.io import decode_jpeg, encode_jpeg

    def decode(count: int) -> None:
        decode_jpeg([data] * count, device="cuda")
        torch.cuda.synchronize()

    data = torch.frombuffer(bytearray(file), dtype=torch.uint8)
    on_gpu, on_cpu = decode_jpeg(data, device="cuda"), Image.open(io.BytesIO(file))
    times = {
        "decode nvJPEG": wall_time(partial(decode, 1), 21),
        "decode in a batch of 32 nvJPEG": wall_time(partial(decode, 32), 5) / 32,
        "encode nvJPEG": wall_time(lambda: encode_jpeg(on_gpu, 90).cpu(), 21),
        "decode libjpeg-turbo": wall_time(lambda: Image.open(io.BytesIO(file)).load(), 7),
        "encode libjpeg-turbo": wall_time(lambda: on_cpu.save(io.BytesIO(), "JPEG", quality=90), 7),
    }
    for name, microseconds in times.items():
        print(f"{name}\t{microseconds}")


def vips(command: str, folder: Path, threads: int) -> None:
    """A file on each thread, in one process. Its thumbnail decodes a JPEG at a fraction of the size."""
    import pyvips

    def convert(path: Path) -> None:
        if command == "blur":
            image = pyvips.Image.new_from_file(str(path), access="sequential").gaussblur(4)
        else:
            image = pyvips.Image.thumbnail(str(path), 512, height=512).sharpen(sigma=1)
        image.jpegsave(str(folder / "out" / path.name), Q=90)

    pyvips.concurrency_set(1)
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(convert, (folder / "in").iterdir()))
    print(f"vips\t{(time.perf_counter() - start) * 1e6}")


def main() -> None:
    match sys.argv[1:]:
        case ["gpu"]:
            for power in (20, 24, 28):
                arrays(power)
        case ["tensors"]:
            tensors()
        case ["resize"]:
            resize()
        case ["softmax"]:
            softmax()
        case ["products"]:
            products()
        case ["ranks"]:
            ranks()
        case ["ranks-cpu", threads]:
            ranks_on_cpu(int(threads))
            volumes_on_cpu()
        case ["numpy", threads]:
            on_cpu(int(threads))
        case ["jpeg", path]:
            jpeg(Path(path).read_bytes())
        case ["vips", command, folder, threads]:
            vips(command, Path(folder), int(threads))
        case ["opencv", threads, channels, dtype, taps, sigma]:
            opencv(int(threads), int(channels), dtype, int(taps), float(sigma))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()

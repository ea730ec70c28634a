"""Users' safe kernels from `iw.load`. The kernels are those of tests/own/kernels."""

import ctypes
import inspect
import pickle
import pydoc
import re
import struct
import subprocess
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import scipy.ndimage
import xarray as xr

import ironwarp as iw
from ironwarp import ndimage
from ironwarp._arrays.fusion import Expression
from ironwarp._calls import dispatch
from ironwarp._calls.deferred import Trace
from ironwarp._kernels import calling, planning
from places import PLACES, library
from support import DOCS, noise, run_python, same

BODY = np.dtype([("position", "f4", 3), ("id", "u4")])
LAPLACE = np.array([[0.25, 0.5, 0.25], [0.5, -3, 0.5], [0.25, 0.5, 0.25]], "float32")


class Body(ctypes.Structure):
    _fields_ = (("position", ctypes.c_float * 3), ("id", ctypes.c_uint32))


@pytest.fixture(scope="module")
def ptx(tmp_path_factory):
    """From the folder `ptx`, as in a bundle, or else freshly built."""
    if (bundled := Path("ptx/own.ptx")).exists():
        return bundled.resolve()
    built = tmp_path_factory.mktemp("kernels") / "own.ptx"
    with built.open("w") as file:
        subprocess.run(["cargo", "xtask", "test-ptx", "own"], cwd=DOCS.parent, stdout=file, check=True)
    return built


@pytest.fixture(scope="module")
def k(ptx):
    return iw.load(ptx)


@pytest.fixture(params=[place for place in PLACES if place.on_gpu], ids=lambda place: place.name)
def on_gpu(request):
    with request.param.entered():
        yield request.param


@pytest.fixture
def up(gpu):
    return lambda values: iw.asarray(values, device=gpu, copy=True)


def test_signatures_and_help_come_from_the_ptx(k):
    signatures = {
        k.add: "(a, b, *, out=None)",
        k.mixed: "(gain, byte, flips, real, wide, *, out=None)",
        k.channel_sum: "(pixel, *, T=None, N=None, out=None)",
        k.ramp: "(shape, step, *, like=None, out=None)",
        k.laplace: "(near, *, border='replicate', cval=0.0, out=None)",
        k.peaks: "(value, least, *, capacity=None, out=None)",
        k.joint_histogram: "(a, b, bins)",
        k.loop: "(shape, out, type, device, *, out_=None)",
    }
    assert {function: str(inspect.signature(function)) for function in signatures} == signatures
    text = pydoc.plain(pydoc.render_doc(k))
    for words in [
        "#[map] kernel `own_kernels::general::nearest`",
        "shift: One Body (a struct of 16 bytes)",
        "uint8[3]",
    ]:
        assert words in text
    with pytest.raises(AttributeError, match="no safe kernel 'drift'; it has add, "):
        k.drift  # noqa: B018


def test_a_file_that_is_foreign_damaged_or_of_another_revision_is_refused(ptx, tmp_path):
    text, file = ptx.read_text(), tmp_path / "bad.ptx"
    for bad, words in [
        (b"\x7fELF\xff\x00", "not PTX"),
        (text[: len(text) // 2].encode(), "cut short"),
        (re.sub(r"// ironwarp .*", "", text).encode(), "not written by `cargo ptx`"),
        (re.sub(r"// ironwarp safe .*", "", text).encode(), "no safe kernels"),
        (re.sub(r"(safe add) \d+", r"\1 999", text).encode(), "`add`; build it with this version"),
        (
            text.replace(".entry add(", ".entry other(").encode(),
            "describes the kernel `add`, but lacks its code",
        ),
        (text.replace("| operand b ", "| operand b=1 ").encode(), "'b=1' is not a name"),
    ]:
        file.write_bytes(bad)
        with pytest.raises(ValueError, match=f"cannot load .*bad.ptx: .*{words}"):
            iw.load(file)
    with pytest.raises(FileNotFoundError):
        iw.load(tmp_path / "absent.ptx")


def test_damaged_code_is_an_error_of_the_first_call(ptx, tmp_path, up):
    (tmp_path / "bad.ptx").write_text(ptx.read_text().replace("ret;", "retire;"))
    x = up(noise(3))
    with pytest.raises(RuntimeError, match="PTX"):
        iw.load(tmp_path / "bad.ptx").add(x, x)


def test_a_call_without_a_gpu_says_that_it_needs_one(k, ptx):
    x = noise(3)
    with (
        iw.use_device("cpu"),
        pytest.raises(ValueError, match="needs a GPU, but the chosen device is the CPU"),
    ):
        k.add(x, x)
    code = f"""
        import ironwarp as iw
        try:
            iw.load({str(ptx)!r}).ramp(3, 1)
        except RuntimeError as error:
            print(error)
    """
    assert "loaded from PTX needs a GPU" in run_python(code, CUDA_VISIBLE_DEVICES="", LD_LIBRARY_PATH="")


def test_maps_broadcast_and_take_numbers_and_keywords(k, on_gpu):
    a, b = noise((5, 7)), noise(7, seed=1)
    x, y = on_gpu.put(a), on_gpu.put(b)
    for _ in range(5):
        same(on_gpu.get(k.add(x, b=y)), a + b)
    same(on_gpu.get(k.add(x.T, x.T)), 2 * a.T)
    same(on_gpu.get(k.add(x[:0], y)), a[:0])
    byte, wide = noise(7, "uint8"), noise(7, "int64")
    for gain, flips in [(0.5, True), (1.5, False), (np.float32(2), np.True_), (3, 0)]:
        got = k.mixed(gain, on_gpu.put(byte), flips, y, wide=on_gpu.put(wide))
        same(on_gpu.get(got), float(gain) * (~byte if flips else byte) + b - wide)


def test_a_generic_instance_is_chosen_by_the_arrays_or_by_name(k, on_gpu):
    for dtype in ["float16", "float32", "float64"]:
        same(on_gpu.get(k.scaled_root(on_gpu.put(np.array([4, 9], dtype)), 0.5)), np.array([1, 1.5], dtype))
    for dtype, channels in [("uint8", 2), ("int64", 3)]:
        pixels = noise((4, channels), dtype)
        same(on_gpu.get(k.channel_sum(on_gpu.put(pixels))), pixels.sum(-1, dtype))
    like = on_gpu.put(noise(1))
    for name, dtype in [("f16", "float16"), (np.float64, "float64")]:
        same(on_gpu.get(k.halves(3, T=name, like=like)), np.array([0, 0.5, 1], dtype))


def test_a_kernel_of_indices_alone_gives_our_array(k, gpu):
    got = k.coordinates((2, 3, 4))
    assert got.device == "gpu:0"
    same(got, np.moveaxis(np.indices((2, 3, 4), "uint32"), 0, -1))
    out = np.zeros(4, "int32")
    assert k.ramp(4, -3, out=out) is out
    same(out, np.int32([0, -3, -6, -9]))


def test_stencils_and_reductions(k, on_gpu):
    image = noise((9, 40))
    x = on_gpu.put(image)
    for border, mode in [("replicate", "nearest"), ("wrap", "wrap"), ("constant", "constant")]:
        same(
            on_gpu.get(k.laplace(x, border=border, cval=4)),
            scipy.ndimage.correlate(image, LAPLACE, mode=mode, cval=4),
        )
    same(on_gpu.get(k.sum(x)), image.sum())
    pixels = noise((6, 5, 3), "uint8")
    same(on_gpu.get(k.darkest(on_gpu.put(pixels))), pixels.min((0, 1)))


def test_structs_are_a_last_axis_and_a_uniform_is_any_buffer(k, on_gpu):
    bodies = np.array([((0, 0, 0), 0), ((5, 0, 0), 1), ((7, 0, 0), 2)], BODY)
    x = on_gpu.put(bodies.view("float32").reshape(3, 4))
    for shift in [Body(id=10), np.array([((0, 0, 0), 10)], BODY)[0], struct.pack("3fI", 0, 0, 0, 10)] * 2:
        moved, distances = k.nearest(x, x, shift)
        same(on_gpu.get(moved).view(BODY)["id"].ravel(), np.uint32([11, 12, 11]))
        same(on_gpu.get(distances), np.float32([5, 2, 2]))
    made = k.loop(2, Body(id=0), type=(False, True), device=on_gpu.put(np.uint8([3, 40])))
    same(on_gpu.get(made), np.uint32([[0, 0, 0, 40], [0, 0, 0, 41]]))


def test_numpys_records_stay_records(k, gpu):
    bodies = np.array([((0, 0, 0), 0), ((9, 9, 9), 9), ((5, 0, 0), 1)], BODY)[::2]
    moved, _ = k.nearest(bodies, bodies, Body())
    assert (moved.dtype, moved["id"].tolist()) == (BODY, [1, 0])
    out = np.zeros(2, BODY)
    assert k.nearest(bodies, bodies, Body(), out=(out, None))[0] is out
    same(out, moved)
    same(k.allowed(bodies, np.uint32([1])), bodies[1:])


def test_out_is_filled_even_where_it_overlaps_an_input(k, on_gpu):
    a = noise((6, 8))
    x, out = on_gpu.put(a), on_gpu.put(a)
    if not on_gpu.is_mutable:
        with pytest.raises(TypeError, match="`out` of `add`: JAX arrays are immutable"):
            k.add(x, x, out=out)
        return
    for times in range(2, 7):
        assert k.add(out, x, out=out) is out
        same(on_gpu.get(out), times * a)
    k.add(x[:-1], x[:-1], out=x[1:])
    same(on_gpu.get(x)[1:], 2 * a[:-1])
    for _ in range(2):
        x = on_gpu.put(a)
        k.laplace(x, out=x)
        same(on_gpu.get(x), scipy.ndimage.correlate(a, LAPLACE, mode="nearest"))
        with pytest.raises(TypeError, match="`out` of `laplace` must be an array of float32, not of float64"):
            k.laplace(x, out=on_gpu.put(a.astype("float64")))
    with pytest.raises(ValueError, match=r"`out` of `add` must have the shape \(6, 8\), not \(5, 8\)"):
        k.add(x, x, out=out[1:])


def test_tables_of_atomics_are_updated_in_place_and_returned(k, on_gpu):
    bits, bins = on_gpu.put(np.uint8([1, 0, 1])), on_gpu.put(np.uint32([[10, 20], [30, 40]]))
    for _ in range(4):
        counted = k.joint_histogram(bits, bits, bins)
        assert (counted is bins) == on_gpu.is_mutable
        bins = counted
    same(on_gpu.get(bins), np.uint32([[14, 20], [30, 48]]))
    given = [on_gpu.put(one) for one in (np.uint64([5, 2]), np.uint64([0, 0, 2, 0]), np.uint32([0]))]
    is_new, slots, lock = k.insert(*given)
    assert (slots is given[1]) == on_gpu.is_mutable
    assert [on_gpu.get(one).tolist() for one in (is_new, slots, lock)] == [[True, False], [0, 5, 2, 0], [7]]


def test_a_selection_has_its_exact_length_or_a_capacity(k, on_gpu, monkeypatch):
    image = noise((7, 9), "uint8")
    x = on_gpu.put(image)
    for least in (90, 0, 200):
        places, values, _ = k.peaks(x, least)
        same(on_gpu.get(places), np.argwhere(image >= least).astype("uint32"))
        same(on_gpu.get(values), image[image >= least])
    values, count = k.multiples(10, of=3, capacity=2, like=x)
    assert (on_gpu.get(values).tolist(), int(count)) == ([0, 3], 4)
    monkeypatch.setattr(planning, "_FIRST_PASS_BYTES", 24)
    same(on_gpu.get(k.multiples(21, 2, like=x)), np.arange(0, 21, 2, "uint64"))


def test_errors_name_the_parameter(k, up):
    x, small = up(noise((4, 4))), up(noise((4, 4), "uint8"))
    for call, error, words in [
        (lambda: k.add(x, small), TypeError, "`b` of `add` must be an array of float32, not of uint8"),
        (lambda: k.add(x, 1.0), TypeError, "`b` of `add` must be an array, not a float"),
        (lambda: k.add(x), TypeError, "add.. missing 1 required positional argument: 'b'"),
        (lambda: k.add(x, x[:3]), ValueError, "broadcast"),
        (
            lambda: k.add(x, x, out=np.zeros((4, 4), "f4")),
            TypeError,
            "`out` of `add` must be an array like the inputs",
        ),
        (lambda: k.grey(small), ValueError, "of `grey` must have a last axis of 3"),
        (lambda: k.slope(x, x[0]), ValueError, "`image` of `slope` must have 2 axes"),
        (
            lambda: k.scaled_root(small, 1),
            TypeError,
            "`x` of `scaled_root` must be an array of .*float32 or float64",
        ),
        (lambda: k.scaled_root(x, x), TypeError, "`scale` of `scaled_root` takes real numbers, not a"),
        (lambda: k.channel_sum(small), TypeError, r"none takes `pixel` of uint8 with shape \(4, 4\)"),
        (lambda: k.halves(3), TypeError, "leave `T` open; pass T= as float16 or float64"),
        (lambda: k.halves(3, T="int8"), TypeError, "none takes T=int8"),
        (lambda: k.ramp(3, 2**31), OverflowError, "`step` of `ramp` is `i32`, which cannot hold 2147483648"),
        (lambda: k.ramp(3, 0.5), ValueError, "`step` of `ramp` is `i32`, so it needs a whole number"),
        (lambda: k.multiples(3, -1), OverflowError, "`of` of `multiples` is `u64`, which cannot hold -1"),
        (lambda: k.ramp(-3, 1), ValueError, "`shape` cannot be negative"),
        (
            lambda: k.nearest(x, x, b"short"),
            TypeError,
            "`shift` of `nearest` is `Body`, so it needs 16 bytes",
        ),
        (lambda: k.nearest(x, x, (1, 2, 3, 4)), TypeError, "`shift` of `nearest` .* not a tuple"),
        (lambda: k.nearest(small, x, Body()), ValueError, "`me` of `nearest` holds structs"),
        (
            lambda: k.nearest(np.zeros(2, "f4,f4"), x, Body()),
            TypeError,
            "structs of 16 bytes, not records of 8",
        ),
        (lambda: k.nearest(x, x, Body(), out=x), TypeError, "`out` of `nearest` must be a tuple of 2"),
        (lambda: k.loop(2, Body(), [True], small), TypeError, r"`type` of `loop` .* the shape \(2,\)"),
        (lambda: k.laplace(x, border="reflect"), ValueError, "use `symmetric`"),
        (
            lambda: k.joint_histogram(small, small, np.zeros((4, 4), "u4")),
            TypeError,
            "`bins` .* like the inputs",
        ),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_a_repeated_call_takes_the_short_path_whatever_its_numbers_are(k, up, monkeypatch):
    x, bits, bins = up(np.float32([4, 9])), up(np.uint8([1])), up(np.zeros((2, 2), "uint32"))
    out, bodies = x.copy(), up(noise((3, 4)))
    calls = [
        lambda scale: k.scaled_root(x, scale),
        lambda scale: k.scaled_root(x, scale, out=out),
        lambda _: k.joint_histogram(bits, bits, bins),
        lambda _: k.nearest(bodies, bodies, bytes(16)),
    ]
    for call in calls:
        call(0.5)
    monkeypatch.delattr(calling.Caller, "_general_call")
    monkeypatch.delattr(calling, "Borrowed")
    for scale in np.linspace(1, 2, 9).tolist():
        results = [call(scale) for call in calls]
        same(results[0], np.float32([2, 3]) * np.float32(scale))
    same(out, np.float32([4, 6]))
    same(bins, np.uint32([[0, 0], [0, 10]]))


def analysed(k, image, scale):
    change = k.laplace(ndimage.median_filter(image, 3), border="wrap")
    level = k.scaled_root(abs(k.add(image, change)), scale)
    small = iw.clip(level, 0, 3).astype("uint8")
    bins = iw.zeros_like(small, "uint32", shape=(4, 4))
    k.joint_histogram(small, small, bins)
    bodies, distances = k.nearest(level[:, :4], level[:, :4], Body(id=1))
    return level, k.sum(change), bins, distances + 1, bodies


@pytest.mark.parametrize("record", [False, True])
def test_a_fused_function_gives_what_the_unfused_one_does(k, on_gpu, record):
    fused = iw.fuse(lambda image, scale: analysed(k, image, scale), record=record)
    for seed in range(3):
        image = noise((9, 12), seed=seed)
        expected = analysed(k, iw.asarray(image, device="gpu"), 0.5)
        for got, wanted in zip(fused(on_gpu.put(image), 0.5), expected, strict=True):
            same(on_gpu.get(got), wanted)


def test_a_recorded_plan_is_one_graph_and_can_be_pickled(k, up):
    image = up(noise((9, 12)))
    trace = Trace([one.node for one in analysed(k, Expression(dispatch.leaf_of(image)), 0.5)])
    pickled = pickle.dumps(trace.program())
    assert pickled.count(b".address_size") == 1
    program = pickle.loads(pickled)
    program = type(program)(program.plan.recorded(), program.results)
    for _ in range(2):
        for got, wanted in zip(dispatch.run(program, trace.operands()), analysed(k, image, 0.5), strict=True):
            same(got, wanted)
    assert program.plan.graphs == 1


def test_a_fused_function_refuses_what_it_cannot_plan(k, up):
    bits, bins = up(np.uint8([1, 0, 1])), up(np.zeros((2, 2), "uint32"))
    for function in (k.joint_histogram, lambda a, b, _: k.joint_histogram(a, b, bins)):
        with pytest.raises(TypeError, match="`bins` of `joint_histogram` would change in place"):
            iw.fuse(function)(bits, bits, bins)
    same(
        iw.fuse(lambda a, bins: k.joint_histogram(a, a, bins.copy()))(bits, bins), np.uint32([[1, 0], [0, 2]])
    )
    with pytest.raises(TypeError, match="a fused function must pass a capacity"):
        iw.fuse(lambda x: k.multiples(10, 3, like=x))(bits)
    values, count = iw.fuse(lambda x: k.multiples(10, 3, like=x, capacity=6))(bits)
    same(values[: int(count)], np.uint64([0, 3, 6, 9]))


def test_dasks_chunks_get_their_halos_and_xarrays_labels_stay(k, gpu):
    image = noise((24, 20))
    lazy = k.laplace(da.from_array(image, (8, 10)), border="symmetric")
    assert lazy.chunks == ((8, 8, 8), (10, 10))
    same(lazy.compute(), scipy.ndimage.correlate(image, LAPLACE))
    volume = noise((8, 6, 10))
    lazy = pickle.loads(pickle.dumps(k.sum(k.seven_points(da.from_array(volume, (4, 3, 5))), axis=1)))
    assert lazy.chunks == ((4, 4), (5, 5))
    same(lazy.compute(), scipy.ndimage.laplace(volume, mode="nearest").sum(1))
    values = noise((6, 4), "int16")
    same(k.numbered(da.from_array(values, 2)).compute(), 1000 * np.arange(24).reshape(6, 4) + values)
    labelled = xr.DataArray(image, {"y": np.arange(24) * 0.5}, ("y", "x"))
    xr.testing.assert_identical(k.add(labelled, labelled), 2 * labelled)


def test_stencils_of_volumes_and_of_several_fields(k, on_gpu):
    u, v = noise((5, 6, 7)), noise((5, 6, 7), seed=1)
    x, y = on_gpu.put(u), on_gpu.put(v)
    same(on_gpu.get(k.seven_points(x, border="wrap")), scipy.ndimage.laplace(u, mode="wrap"))
    reaction, (du, dv) = u * v * v, (scipy.ndimage.laplace(one, mode="nearest") for one in (u, v))
    expected = u + np.float32(0.1) * du - reaction, v + np.float32(0.05) * dv + reaction
    for function in (k.react, iw.fuse(k.react, record=True)):
        for got, wanted in zip(function(x, v=y), expected, strict=True):
            same(on_gpu.get(got), wanted)


def test_reductions_along_axes(k, on_gpu):
    values = noise((4, 5, 6))
    x = on_gpu.put(values)
    for axis, keepdims in [(0, False), ((0, -1), True), (None, True)]:
        same(on_gpu.get(k.sum(x, axis=axis, keepdims=keepdims)), values.sum(axis, keepdims=keepdims))
    below_top = iw.fuse(lambda x: x - k.greatest(x, axis=-1, keepdims=True), record=True)
    same(on_gpu.get(below_top(x)), values - values.max(-1, keepdims=True))
    with pytest.raises(ValueError, match="has no axis 3"):
        k.sum(x, axis=3)


def test_block_kernels(k, on_gpu):
    matrix = noise((33, 40), "uint8")
    x = on_gpu.put(matrix)
    same(on_gpu.get(k.transpose(x)), matrix.T)
    same(on_gpu.get(iw.fuse(lambda x: k.transpose(k.transpose(x)[1:]), record=True)(x)), matrix[:, 1:])
    rows = noise((3, 20), "uint8")
    sums, totals = k.running_sums(on_gpu.put(rows.astype("float16")))
    same(on_gpu.get(sums), rows.cumsum(1, "float32"))
    same(on_gpu.get(totals), rows.sum(1, "float32"))
    assert sorted(on_gpu.get(k.rotated(96, like=x))) == list(range(96))
    tables = (on_gpu.put(np.zeros(*form)) for form in [(256, "uint32"), (2, "float32"), (1, "uint64")])
    bins, _, _ = k.block_histogram(x, *tables, shape=2)
    same(on_gpu.get(bins), np.bincount(matrix.ravel(), minlength=256).astype("uint32"))


def test_a_panic_is_the_error_of_the_next_call_that_waits(ptx, gpu):
    """A fault ends its process's use of the GPU."""
    code = f"""
        import ironwarp as iw
        bits, bins = iw.asarray([2], "uint8", device="gpu"), iw.zeros((2, 2), "uint32", device="gpu")
        try:
            iw.load({str(ptx)!r}).joint_histogram(bits, bits, bins).tolist()
        except RuntimeError as error:
            print(error)
    """
    assert "kernel" in run_python(code)


def test_bfloat16_and_a_uniform_beyond_its_types_range(k, up):
    x = up(np.float32([4, 9]))
    assert k.scaled_root(x.astype("bfloat16"), 0.5).tolist() == [1, 1.5]
    assert k.scaled_root(x.astype("float16"), 1e6).tolist() == [np.inf, np.inf]


def test_the_manuals_example(ptx, tmp_path, gpu):
    (tmp_path / "kernels.ptx").write_bytes(ptx.read_bytes())
    code = re.search(r"```python\n(.*?)```", (DOCS / "python-kernels.md").read_text(), re.DOTALL)[1]
    assert run_python(code, cwd=tmp_path) == "[2.0, 4.0, 6.0]\n6.0"


def test_a_call_follows_torchs_stream_and_joins_its_graph(k):
    torch = library("torch", on_gpu=True)
    x, stream, graph = torch.zeros(1 << 16, device="cuda"), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    k.add(x, x)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(50_000_000)
        x += 2
        assert k.add(x, x).min().item() == 4
    with torch.cuda.graph(graph):
        total = k.sum(k.add(x, x))
    x.fill_(3)
    graph.replay()
    assert total.item() == 6 << 16

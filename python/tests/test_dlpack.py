"""DLPack's protocol at its edges: old producers, read-only memory, copies, and types that a library lacks."""

import ctypes

import numpy as np
import pytest

import ironwarp as iw
from ironwarp import ndimage
from places import library
from support import noise, run_python

READ_ONLY, IS_COPIED = 1, 2


def address_in(capsule, name):
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return pointer_of(capsule, name)


def flags_of(array, **options):
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    return ctypes.c_uint64.from_address(address_in(capsule, b"dltensor_versioned") + 24).value


class Old:
    """A producer from before DLPack 1.0."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_a_producer_without_max_version_is_taken(our_place):
    old = Old(our_place.put(noise((3, 4))))
    shared = iw.asarray(old, copy=False)
    np.testing.assert_array_equal(np.asarray(shared), noise((3, 4)))
    assert old.streams == [None if shared.device == "cpu" else 1]


def test_a_tensor_of_a_torch_without_max_version_is_taken(monkeypatch):
    torch = library("torch")
    if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        monkeypatch.setattr(
            iw._runtime.operands, "_torch_borrower", iw._runtime.operands._torch_borrower.__wrapped__
        )
        monkeypatch.delattr(torch.Tensor, "__dlpack_c_exchange_api__")
    monkeypatch.setattr(torch.Tensor, "__dlpack__", lambda self, stream=None: torch.to_dlpack(self))
    assert ndimage.median_filter(torch.tensor([1, 9, 2]), 3).tolist() == [1, 2, 2]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_negative_strides_that_were_divided_as_unsigned_are_read(dtype):
    class LikeCuPy(Old):
        def __dlpack__(self, stream=None):
            capsule = self.array.__dlpack__()
            address = ctypes.c_uint64.from_address(address_in(capsule, b"dltensor") + 32).value
            strides = (ctypes.c_uint64 * 2).from_address(address)
            strides[:] = [step % 2**64 // self.array.itemsize for step in self.array.strides]
            return capsule

    values = noise((5, 6), dtype)[::-1, ::-2]
    np.testing.assert_array_equal(np.asarray(iw.asarray(LikeCuPy(values))), values)


def test_read_only_memory_is_exported_only_with_its_flag(tmp_path):
    np.save(tmp_path / "values.npy", noise((4, 5)))
    array = iw.asarray(np.load(tmp_path / "values.npy", mmap_mode="r"))
    for view in (array, array[1:].T):
        with pytest.raises(BufferError, match="read-only"):
            view.__dlpack__()
        with pytest.raises(BufferError, match="read-only"):
            view.__dlpack__(max_version=(0, 8))
        assert flags_of(view) == READ_ONLY
        assert not np.asarray(view).flags.writeable
    assert array.__dlpack__(copy=True) is not None


def test_numpy_gets_a_writable_view_of_a_writable_array():
    array = iw.asarray(noise((4, 5)), copy=True)[::-1, 1:]
    np.asarray(array)[0, 0] = 1234
    assert float(array[0, 0]) == 1234


def test_a_copy_is_flagged(our_place):
    array = iw.asarray(our_place.put(noise((3, 4))))
    assert [flags_of(array, copy=copy) for copy in (None, False, True)] == [0, 0, IS_COPIED]
    assert flags_of(array, dl_device=(1, 0)) == (0 if array.device == "cpu" else IS_COPIED)
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=7 if array.device == "cpu" else -2)


def test_copy_false_never_copies():
    class Copying(Old):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options, copy=True)

    packed = np.zeros(3, "u1,f4")["f1"]
    extended = [np.ones(3, np.longdouble)] if np.longdouble().itemsize > 8 else []
    for values in (np.ones(3, ">f4"), packed, *extended, [1, 2], 3.0, Copying(iw.asarray([1, 2]))):
        iw.asarray(values)
        with pytest.raises(ValueError, match="copy=False"):
            iw.asarray(values, copy=False)
    buffer = bytearray(3)
    iw.asarray(buffer, copy=False)[1] = 7
    assert buffer == b"\0\7\0"


def test_copy_false_refuses_torchs_lazy_views():
    tensor = library("torch").from_numpy(noise(3, "complex64")).conj()
    with pytest.raises(ValueError, match="copy=False"):
        iw.asarray(tensor, copy=False)


@pytest.fixture(params=["cpu", "gpu"])
def to_jax(request):
    """With JAX's default types, of 32 bits."""
    jax = library("jax", on_gpu=request.param == "gpu")
    return lambda values: jax.device_put(values, jax.devices(request.param)[0])


def test_a_jax_array_stays_immutable(to_jax):
    theirs = to_jax(noise((4, 5)))
    ours = iw.asarray(theirs)
    with pytest.raises(ValueError, match="read-only"):
        ours += 1
    with pytest.raises(ValueError, match="read-only"):
        ours[1:][0] = 1
    with pytest.raises(ValueError, match="read-only"):
        ndimage.median_filter(ours, 3, output=ours)
    np.testing.assert_array_equal(theirs, noise((4, 5)))
    np.testing.assert_array_equal(library("jax").dlpack.from_dlpack(ours), noise((4, 5)))


def test_a_64_bit_integer_that_jax_cannot_hold_is_an_error(to_jax):
    total, running = iw.fuse(lambda x: x.sum()), iw.fuse(lambda x: x.cumsum())
    large = to_jax(np.full(5, 2**30, np.int32))
    for call in (total, running, lambda x: ndimage.correlate1d(x, [1, 1, 1], output="int64")):
        for values in (large, -large):
            with pytest.raises(OverflowError, match="jax_enable_x64"):
                call(values)
    small = to_jax(np.full((40, 50), 255, np.uint8))
    assert (total(small).dtype, int(total(small))) == ("int32", 510_000)
    assert running(small).tolist() == list(range(255, 510_001, 255))
    assert int(iw.fuse(lambda x: x.argmax())(to_jax(np.float32([1, 5, 2])))) == 1


def test_jax_gets_new_memory_for_each_result_with_or_without_jit(to_jax):
    for is_disabled in (False, True):
        with library("jax").disable_jit(is_disabled):
            results = [iw.sqrt(to_jax(np.float32([square]))) for square in (4, 9)]
        assert [result.tolist() for result in results] == [[2], [3]]


def test_a_call_works_on_jaxs_second_cpu_device_under_a_mesh():
    """Its `__dlpack_device__` and its capsule give that device different numbers."""
    if not hasattr(library("jax"), "set_mesh"):
        pytest.skip("this JAX has no set_mesh")
    code = """
        import jax, numpy as np, ironwarp as iw
        x = jax.device_put(np.float32([4, 9]), jax.devices()[1])
        with jax.set_mesh(jax.make_mesh((2,), ("x",))):
            roots = iw.sqrt(x)
        print(roots.tolist(), roots.device == x.device)
    """
    flags = "--xla_force_host_platform_device_count=2"
    assert run_python(code, JAX_PLATFORMS="cpu", XLA_FLAGS=flags) == "[2.0, 3.0] True"

"""As much of CuPy and torch as ironwarp uses, on the bare CUDA driver. Unlike the real ones, they run on the simulator.

`install` changes `sys.modules`, so it is for a process of its own.
"""

import contextlib
import ctypes
import sys
from types import SimpleNamespace

import numpy as np

DRIVER = ctypes.CDLL("libcuda.so.1")
GLOBAL_MODE, RELAXED_MODE = 0, 2


def cu(name, *arguments):
    code = getattr(DRIVER, name)(*map(ctypes.c_size_t, arguments))
    assert code == 0, f"{name} gave CUDA error {code}"


def answer(name, *arguments, place=0):
    """What a driver function writes through its argument at that place."""
    value = ctypes.c_size_t()
    cu(name, *arguments[:place], ctypes.addressof(value), *arguments[place:])
    return value.value


def set_device(gpu):
    cu("cuCtxSetCurrent", answer("cuDevicePrimaryCtxRetain", gpu))


def get_device():
    return answer("cuCtxGetDevice") if answer("cuCtxGetCurrent") else 0


class ExternalStream:
    current = None

    def __init__(self, ptr):
        self.ptr = self.cuda_stream = self.stream_id = ptr

    def __enter__(self):
        self.outer, ExternalStream.current = ExternalStream.current, self
        return self

    def __exit__(self, *_):
        ExternalStream.current = self.outer

    def is_capturing(self):
        return answer("cuStreamIsCapturing", self.ptr, place=1) != 0

    @contextlib.contextmanager
    def captured(self):
        """Checks that the capture stays valid, and gains no node."""
        with self.graph() as graph:
            yield
        assert answer("cuGraphGetNodes", graph.handle, 0, place=2) == 0

    @contextlib.contextmanager
    def graph(self):
        graph = Graph()
        cu("cuStreamBeginCapture_v2", self.ptr, GLOBAL_MODE)
        with self:
            yield graph
        graph.handle = answer("cuStreamEndCapture", self.ptr, place=1)


class Graph:
    handle = None

    def replay(self):
        executable = answer("cuGraphInstantiateWithFlags", self.handle, 0)
        cu("cuGraphLaunch", executable, 0)
        cu("cuCtxSynchronize")
        cu("cuGraphExecDestroy", executable)


class Stream(ExternalStream):
    """One that the library owns."""

    def __init__(self, non_blocking=True):
        super().__init__(answer("cuStreamCreateWithPriority", int(non_blocking), 0))
        self.stream_id = 1


ExternalStream.current = ExternalStream(0)


def current_stream(gpu=0):
    if gpu >= answer("cuDeviceGetCount"):
        raise IndexError("list index out of range")
    return ExternalStream.current


def tensor_in(capsule):
    """The words of the `DLTensor` in an unversioned capsule: data, device, axes and type, shape, strides."""
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return (ctypes.c_uint64 * 5).from_address(pointer_of(capsule, b"dltensor"))


class DeviceArray:
    """Its memory is never freed."""

    requires_grad, is_cuda = False, True

    def __init__(self, shape, dtype):
        self.shape, self.dtype, self.gpu = tuple(shape), np.dtype(dtype), get_device()
        self.nbytes = int(np.prod(shape)) * self.dtype.itemsize
        # As the real allocators do, so that a capture survives.
        mode = ctypes.c_int(RELAXED_MODE)
        cu("cuThreadExchangeStreamCaptureMode", ctypes.addressof(mode))
        self.address, self.recorded = answer("cuMemAlloc_v2", self.nbytes), []
        cu("cuThreadExchangeStreamCaptureMode", ctypes.addressof(mode))

    @classmethod
    def of(cls, values):
        return cls(values.shape, values.dtype).set(values)

    def set(self, values):
        cu("cuMemcpyHtoD_v2", self.address, values.ctypes.data, self.nbytes)
        cu("cuCtxSynchronize")
        return self

    def get(self):
        values = np.empty(self.shape, self.dtype)
        cu("cuCtxSynchronize")
        cu("cuMemcpyDtoH_v2", values.ctypes.data, self.address, self.nbytes)
        return values

    def __dlpack_device__(self):
        return 2, self.gpu

    def __dlpack__(self, **_):
        """NumPy's capsule of the same addresses, which it never reads, relabelled as on the GPU."""
        interface = {
            "version": 3,
            "data": (self.address, False),
            "typestr": self.dtype.str,
            "shape": self.shape,
        }
        capsule = np.asarray(SimpleNamespace(__array_interface__=interface, owner=self)).__dlpack__()
        tensor_in(capsule)[1] = 2 | self.gpu << 32
        return capsule

    def is_conj(self):
        return False

    is_neg = is_conj

    def record_stream(self, stream):
        self.recorded.append(stream)

    def __del__(self):
        """As torch's allocator does, when no capture is under way."""
        for stream in self.recorded:
            if not stream.is_capturing():
                cu("cuEventRecord", answer("cuEventCreate", 0), stream.ptr)


def install(name):
    cu("cuInit", 0)
    runtime = SimpleNamespace(getDevice=get_device)
    modules = {
        "cupy": SimpleNamespace(
            ndarray=DeviceArray,
            cuda=SimpleNamespace(Stream=Stream, get_current_stream=current_stream, runtime=runtime),
        ),
        "torch": SimpleNamespace(
            Tensor=DeviceArray,
            empty_like=lambda like, dtype=None: DeviceArray(like.shape, dtype or like.dtype),
            utils=SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=DeviceArray.__dlpack__)),
            cuda=SimpleNamespace(
                is_initialized=lambda: True,
                current_device=get_device,
                current_stream=current_stream,
            ),
        ),
    }
    sys.modules[name] = modules[name]

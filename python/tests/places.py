"""Where arrays lie: each library, on each device. Those with streams work on one that is not the default."""

import contextlib
import importlib
import os

import numpy as np
import pytest

import ironwarp as iw


def is_simulated():
    return any("Simulated" in device.model for device in iw.devices())


def require_gpu():
    if len(iw.devices()) == 1:
        (pytest.fail if os.environ.get("IRONWARP_REQUIRE_GPU") else pytest.skip)("there is no GPU")


def library(name, *, on_gpu=False):
    """The simulator is no driver for other libraries, and their work on the CPU has run without it."""
    if on_gpu:
        require_gpu()
    if is_simulated():
        pytest.skip(f"{name} cannot use the simulator")
    # JAX would otherwise take most of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        return importlib.import_module(name)
    except ImportError:
        (pytest.fail if os.environ.get("IRONWARP_REQUIRE_LIBRARIES") else pytest.skip)(
            f"{name} is not installed"
        )


class Place:
    is_ours = False
    is_mutable = True

    def __init__(self, device):
        self.device, self.on_gpu = device, device == "gpu"
        self.name = f"{type(self).__name__.lower()}-{device}"

    def get(self, array):
        """The values, after a check that the array is of this library and on this device."""
        assert self.holds(array), f"{type(array)} is not in {self.name}"
        return self.to_numpy(array)

    def to_numpy(self, array):
        return np.asarray(array)


class NumPy(Place):
    """The data is on the host either way."""

    is_ours = True

    def entered(self):
        if self.on_gpu:
            require_gpu()
        elif is_simulated():
            pytest.skip("the CPU is tested without the simulator")
        return iw.use_device(self.device)

    def put(self, values):
        return np.array(values)

    def holds(self, array):
        return type(array) is np.ndarray


class Ours(NumPy):
    def __init__(self, device):
        super().__init__(device)
        self.is_ours = self.on_gpu

    def put(self, values):
        return iw.asarray(values, device=self.device, copy=True)

    def holds(self, array):
        return isinstance(array, iw.Array) and array.device.startswith(self.device)


class Torch(Place):
    def entered(self):
        self.torch = library("torch", on_gpu=self.on_gpu)
        return self.torch.cuda.stream(self.torch.cuda.Stream()) if self.on_gpu else contextlib.nullcontext()

    def put(self, values):
        return self.torch.tensor(np.array(values), device="cuda" if self.on_gpu else "cpu")

    def holds(self, array):
        return isinstance(array, self.torch.Tensor) and array.is_cuda == self.on_gpu

    def to_numpy(self, array):
        return array.cpu().numpy()


class CuPy(Place):
    def entered(self):
        self.cupy = library("cupy", on_gpu=True)
        return self.cupy.cuda.Stream(non_blocking=True)

    def put(self, values):
        return self.cupy.array(values)

    def holds(self, array):
        return isinstance(array, self.cupy.ndarray)

    def to_numpy(self, array):
        return array.get()


class Jax(Place):
    is_mutable = False

    def entered(self):
        self.jax = library("jax", on_gpu=self.on_gpu)
        # Before JAX 0.8 it is experimental.
        owner = self.jax if hasattr(self.jax, "enable_x64") else importlib.import_module("jax.experimental")
        return owner.enable_x64()

    def put(self, values):
        return self.jax.device_put(np.array(values), self.jax.devices(self.device)[0])

    def holds(self, array):
        return isinstance(array, self.jax.Array) and array.device.platform == self.device


PLACES = [kind(device) for kind in (NumPy, Ours, Torch, Jax) for device in ("cpu", "gpu")] + [CuPy("gpu")]

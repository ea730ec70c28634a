import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

DOCS = Path(__file__).parents[2] / "docs"
REAL_TYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REAL_TYPES += ["float16", "float32", "float64"]
MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]


def noise(shape, dtype="float32", seed=0):
    """Whole levels, which every type holds exactly."""
    dtype = np.dtype(dtype)
    levels = np.random.default_rng(seed).integers(0, 2 if dtype.kind == "b" else 100, shape)
    if dtype.kind == "c":
        return (levels + 1j * noise(shape, "int8", seed + 1)).astype(dtype)
    return np.asarray(levels - 50 * (dtype.kind in "if")).astype(dtype)


def same(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(got, expected)


def assert_within_bound(got, exact, largest=100.0):
    """The bounds of docs/accuracy.md, against an unrounded result."""
    assert got.shape == exact.shape
    if got.dtype.kind in "iub":
        least, greatest = (0, 1) if got.dtype == bool else (np.iinfo(got.dtype).min, np.iinfo(got.dtype).max)
        bound = 0.75 if got.dtype in (bool, np.uint8) else 1
        np.testing.assert_allclose(got.astype(float), exact.clip(least, greatest), rtol=0, atol=bound)
        return
    share = 1e-12 if np.finfo(got.dtype).bits >= 64 else 1e-5
    rounding = 2**-11 if got.dtype == np.float16 else 0
    np.testing.assert_allclose(got, exact, rtol=rounding, atol=share * largest)


def run_python(code, *, cwd=None, **environment):
    """What a new interpreter prints."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command,
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()

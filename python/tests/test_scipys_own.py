"""SciPy's own tests of its filters, with our functions in the place of its own."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import scipy.ndimage

from ironwarp import ndimage
from places import is_simulated, require_gpu
from support import DOCS


def documented_failures():
    """Patterns of test names, from the last column of the table of differences."""
    rows = [line for line in (DOCS / "scipy.md").read_text().splitlines() if line.startswith("|")]
    return [name for row in rows for name in re.findall(r"`(test_[^`]+)`", row.split("|")[-2])]


def matches(pattern, test):
    name, _, arguments = test.partition("[")
    wanted_name, _, wanted = pattern.partition("[")
    names = wanted_name.translate(str.maketrans("{,}", "(|)"))
    return bool(re.fullmatch(names, name)) and wanted.rstrip("]") in arguments


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_those_that_fail_are_the_documented_differences(device, tmp_path):
    pytest.importorskip(
        "scipy", minversion="1.17", reason="the table of differences names the tests of SciPy 1.17"
    )
    if device == "gpu":
        require_gpu()
    elif is_simulated():
        pytest.skip("the CPU is tested without the simulator")
    file = tmp_path / "outcomes.json"
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    environment = {"PYTHONPATH": path, "IRONWARP_DEVICE": device, "IRONWARP_OUTCOMES": str(file)}
    modules = ["scipy.ndimage.tests.test_filters", "scipy.ndimage.tests.test_morphology"]
    chosen = "(test_filters.py or grey_) and not vectorized"
    options = ["-q", "--tb=line", "-p", "scipy_swap", "-p", "no:cacheprovider", "-k", chosen, "--pyargs"]
    command = [sys.executable, "-m", "pytest", *options, *modules]
    done = subprocess.run(
        command, env=os.environ | environment, cwd=tmp_path, capture_output=True, check=False
    )
    assert done.returncode == 1, done.stdout[-3000:].decode() + done.stderr[-3000:].decode()

    outcomes, patterns = json.loads(file.read_text()), documented_failures()
    ran = {test for test, outcome in outcomes.items() if outcome != "skipped"}
    failed = {test for test in ran if outcomes[test] == "failed"}
    documented = {test for test in ran if any(matches(pattern, test) for pattern in patterns)}
    # Whether a last bit differs depends on the device.
    by_chance = {test for test in documented if test.startswith(("test_gauss03", "test_multiple_modes_seq"))}
    assert sorted(failed - documented) == []
    assert sorted(documented - by_chance - failed) == []
    assert len(ran - failed) > 2000


@pytest.mark.parametrize("name", ndimage.__all__)
def test_a_signature_is_scipys(name):
    def parameters(module):
        all = inspect.signature(getattr(module, name)).parameters.values()
        return [(one.name, one.kind, one.default) for one in all]

    ours, theirs = parameters(ndimage), parameters(scipy.ndimage)
    if theirs[-1][0] == "kwargs":
        theirs[-1:] = [
            (key, inspect.Parameter.KEYWORD_ONLY, own) for key, own in (("truncate", 4), ("radius", None))
        ]
    assert ours == theirs
    assert getattr(ndimage, name).__doc__


def test_what_is_not_offered_says_so():
    with pytest.raises(NotImplementedError, match="no 'zoom'"):
        ndimage.zoom([1], 2)
    assert not hasattr(ndimage, "label")

import pytest

import ironwarp as iw
from places import PLACES, require_gpu


@pytest.fixture(params=PLACES, ids=lambda place: place.name)
def place(request):
    """Each library, on each device."""
    with request.param.entered():
        yield request.param


@pytest.fixture(params=[place for place in PLACES if place.is_ours], ids=lambda place: place.name)
def our_place(request):
    """Each way that our code computes, which is the same for all libraries."""
    with request.param.entered():
        yield request.param


@pytest.fixture(params=["cpu", "gpu"])
def put(request):
    """Makes an `Array` on each device."""
    if request.param == "gpu":
        require_gpu()
    return lambda values: iw.asarray(values, device=request.param, copy=True)


@pytest.fixture
def gpu():
    require_gpu()
    return "gpu"

from collections.abc import Iterator
from ctypes import c_void_p

import binding as yoke
import pytest
import torch
from binding import library
from neighbours import COUNT, address, built, counting, stall


@pytest.fixture(scope="session")
def kernel() -> c_void_p:
    """A kernel's first launch may wait for the device, and so hide work that is out of order."""
    made, x = yoke.kernel_of(yoke.compile_module()), counting()
    yoke.add(made, address(x), 0, COUNT)
    x.mul_(1)
    stall()
    torch.cuda.synchronize()
    return made


@pytest.fixture
def stream() -> Iterator[c_void_p]:
    made = yoke.make(library.yoke_stream_create, 0, 0)
    yield made
    library.yoke_stream_destroy(made)


@pytest.fixture
def following() -> Iterator[None]:
    library.yoke_follow_host(built("torch_extension").torch_current_stream)
    yield
    library.yoke_follow_host(None)


@pytest.fixture(autouse=True)
def _leave_nothing_running() -> Iterator[None]:
    yield
    torch.cuda.set_stream(torch.cuda.default_stream())
    torch.cuda.synchronize()

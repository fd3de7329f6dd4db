"""A PyTorch extension whose operator is a yoke kernel."""

from collections.abc import Callable
from ctypes import c_size_t, c_void_p

import binding as yoke
import pytest
import torch
from binding import check, library
from neighbours import built, counting, expected, stall

Operator = Callable[[torch.Tensor, float], None]


@pytest.fixture(params=["following", "wrapping"])
def add(request: pytest.FixtureRequest, kernel: c_void_p) -> Operator:
    built("torch_extension")
    if request.param == "following":
        request.getfixturevalue("following")
    operator = getattr(torch.ops.yoke, f"add_{request.param}")
    operator(counting(), 0)
    return operator


@pytest.mark.parametrize("pick", [torch.cuda.default_stream, torch.cuda.Stream])
def test_the_operator_runs_in_the_current_streams_order(add: Operator, pick: Callable) -> None:
    x = counting()
    with torch.cuda.stream(pick()):
        stall()
        x.mul_(2)
        add(x, 1)
        x.mul_(3)
        assert x.tolist() == expected(6, 3)


def test_the_operator_is_captured_and_replayed(add: Operator) -> None:
    x, graph = counting(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.mul_(2)
        add(x, 1)
    assert x.tolist() == expected(1, 0)
    graph.replay()
    graph.replay()
    assert x.tolist() == expected(4, 3)


def test_an_empty_tensor_harms_no_later_call(add: Operator) -> None:
    x = counting()
    add(x[:0], 5)
    add(x[1:], 1)
    assert x.tolist() == [0, *expected(1, 1)[1:]]


@pytest.mark.usefixtures("following")
def test_a_guard_overrules_the_hook_until_it_leaves(stream: c_void_p) -> None:
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        assert yoke.native_stream() == side.cuda_stream
        with yoke.stream_guard(stream):
            assert yoke.native_stream() == yoke.native_stream(stream) != side.cuda_stream
        assert yoke.native_stream() == side.cuda_stream
    assert yoke.native_stream() == torch.cuda.default_stream().cuda_stream


@pytest.mark.usefixtures("kernel")
def test_memory_comes_from_torchs_pool_and_goes_back() -> None:
    size = 256 << 20
    check(built("torch_extension").torch_share_pool())
    try:
        block = yoke.allocate(size)
    finally:
        check(library.yoke_memory_use_source_sized(None, c_size_t(0)))
    while_held = torch.cuda.memory_allocated()
    check(library.yoke_free(block))
    check(library.yoke_memory_trim(0))
    assert while_held - torch.cuda.memory_allocated() >= size

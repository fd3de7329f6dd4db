"""yoke inside, and beside, a capture that PyTorch began."""

import time
from ctypes import c_size_t, c_void_p

import binding as yoke
import pytest
import torch
from binding import check, library
from neighbours import COUNT, address, counting, expected, on_new_thread

pytestmark = pytest.mark.usefixtures("following")
LARGE = 64 << 20


def test_a_graph_outlives_its_module_and_memory() -> None:
    module, block = yoke.compile_module(), yoke.upload(expected(1, 0))
    result, graph = counting(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        yoke.add(yoke.kernel_of(module), block, 1, COUNT)
        check(library.yoke_copy(address(result), block, c_size_t(4 * COUNT), None))
    library.yoke_module_destroy(module)
    check(library.yoke_free(block))
    check(library.yoke_memory_trim(0))

    canaries = [yoke.upload([-7] * COUNT) for _ in range(8)]
    for _ in range(3):
        graph.replay()
    assert result.tolist() == expected(1, 3)
    for canary in canaries:
        assert yoke.download(canary, COUNT) == [-7] * COUNT
        check(library.yoke_free(canary))


def test_memory_is_released_when_the_graph_goes(kernel: c_void_p) -> None:
    def reserved() -> int:
        check(library.yoke_memory_trim(0))
        return yoke.memory_stats().reserved

    before = reserved()
    block, graph = yoke.allocate(LARGE), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        yoke.add(kernel, block, 1, COUNT)
    check(library.yoke_free(block))
    assert reserved() >= LARGE
    graph.reset()
    # The driver tells yoke from a thread of its own.
    for _ in range(300):
        if reserved() <= before:
            break
        time.sleep(0.01)
    assert reserved() <= before


def test_a_batch_is_captured_whole(kernel: c_void_p) -> None:
    x, graph = counting(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        check(library.yoke_batch_begin(None))
        for _ in range(40):
            yoke.add(kernel, address(x), 1, COUNT)
        check(library.yoke_batch_end(None))
    graph.replay()
    graph.replay()
    assert x.tolist() == expected(1, 80)


@pytest.mark.parametrize("wait", ["stream", "device"])
def test_waiting_is_refused_and_the_capture_goes_on(kernel: c_void_p, wait: str) -> None:
    x, graph = counting(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        yoke.add(kernel, address(x), 1, COUNT)
        with pytest.raises(yoke.Failure, match="captured"):
            if wait == "stream":
                check(library.yoke_stream_synchronize(None))
            else:
                check(library.yoke_device_synchronize(0))
        x.mul_(2)
    graph.replay()
    assert x.tolist() == expected(2, 2)


@pytest.mark.parametrize("yoke_takes_part", [True, False])
def test_releases_from_another_thread_break_no_capture(
    kernel: c_void_p, yoke_takes_part: bool
) -> None:
    module, block = yoke.compile_module(), yoke.allocate(LARGE)
    stream = yoke.make(library.yoke_stream_create, 0, 0)
    check(library.yoke_stream_synchronize(None))
    yoke.add(yoke.kernel_of(module), block, 1, COUNT, stream)

    def release() -> None:
        check(library.yoke_free(block))
        library.yoke_module_destroy(module)
        library.yoke_stream_destroy(stream)
        check(library.yoke_free(yoke.allocate(2 * LARGE)))
        try:
            check(library.yoke_memory_trim(0))
        except yoke.Failure as failure:
            assert yoke_takes_part and "captured" in str(failure)

    # No other test asks for this priority, so the stream is one that yoke has never seen.
    x, graph = counting(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(priority=-1)):
        x.mul_(2)
        if yoke_takes_part:
            yoke.add(kernel, address(x), 1, COUNT)
        on_new_thread(release)
        x.mul_(3)
    graph.replay()
    assert x.tolist() == expected(6, 3 * yoke_takes_part)
    check(library.yoke_memory_trim(0))
    assert yoke.memory_stats().waiting < LARGE

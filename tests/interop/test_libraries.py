"""Other libraries' kernels, between yoke's. Adding and scaling do not commute."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_void_p

import binding as yoke
import pytest
import torch
from binding import check, library
from neighbours import COUNT, address, as_torch_stream, counting, expected, on_new_thread, stall


def double_with_triton(x: torch.Tensor, stream: c_void_p) -> None:
    import triton_scale

    with torch.cuda.stream(as_torch_stream(stream)):
        triton_scale.run(x, 2, COUNT)


def double_with_cupy(x: torch.Tensor, stream: c_void_p) -> None:
    import cupy

    with cupy.cuda.ExternalStream(yoke.native_stream(stream)):
        view = cupy.asarray(x)
        view *= 2


def current_context() -> int | None:
    context = c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(byref(context)) == 0
    return context.value


@pytest.mark.filterwarnings("ignore:ExternalStream")
@pytest.mark.parametrize("double", [double_with_triton, double_with_cupy])
def test_a_library_launches_inside_a_guard(
    double: Callable[[torch.Tensor, c_void_p], None], kernel: c_void_p, stream: c_void_p
) -> None:
    spare, x = counting(), counting()
    double(spare, stream)
    torchs_context = current_context()

    def work() -> None:
        assert current_context() is None
        with yoke.stream_guard(stream):
            assert current_context() == torchs_context
            with torch.cuda.stream(as_torch_stream(stream)):
                stall()
            yoke.add(kernel, address(x), 1, COUNT)
            double(x, stream)
            yoke.add(kernel, address(x), 3, COUNT)
            assert yoke.download(address(x), COUNT) == expected(2, 5)
        assert current_context() is None

    on_new_thread(work)


def test_cublas_runs_between_batched_launches(kernel: c_void_p, stream: c_void_p) -> None:
    cublas, handle = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}"), c_void_p()
    block = yoke.upload(expected(1, 0), stream)
    with yoke.stream_guard(stream):
        assert cublas.cublasCreate_v2(byref(handle)) == 0
        assert cublas.cublasSetStream_v2(handle, c_void_p(yoke.native_stream())) == 0
        check(library.yoke_batch_begin(None))
        for _ in range(8):
            for _ in range(50):
                yoke.add(kernel, block, 1, COUNT)
            check(library.yoke_batch_flush(None))
            assert cublas.cublasSscal_v2(handle, COUNT, byref(c_float(2)), block, 1) == 0
        check(library.yoke_batch_end(None))
        assert yoke.download(block, COUNT) == expected(256, 50 * 510)
        assert cublas.cublasDestroy_v2(handle) == 0
    check(library.yoke_free(block))

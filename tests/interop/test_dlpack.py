"""Tensors go both ways without a copy, and in stream order."""

from collections.abc import Callable
from ctypes import byref, c_int, c_int64, c_uint64, c_void_p, py_object, pythonapi
from dataclasses import dataclass

import binding as yoke
import pytest
import torch
from binding import check, make
from neighbours import COUNT, as_torch_stream, built, counting, expected, stall

CAPSULE_NAME = b"dltensor_versioned"
pythonapi.PyCapsule_New.restype = py_object
pythonapi.PyCapsule_GetPointer.restype = c_void_p


@dataclass
class Exported:
    block: c_void_p
    producer: c_void_p

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0  # kDLCUDA

    def __dlpack__(self, *, stream: int, **_: object) -> object:
        bridge = built("dlpack_bridge")
        check(bridge.hand_over(self.producer, c_int64(stream)))
        tensor = make(bridge.export_floats, self.block, c_int64(COUNT))
        return pythonapi.PyCapsule_New(tensor, CAPSULE_NAME, None)


def cupy_from_dlpack(source: object) -> object:
    import cupy

    return cupy.from_dlpack(source)


@pytest.mark.parametrize("consume", [torch.from_dlpack, cupy_from_dlpack])
def test_a_consumer_shares_yokes_block_and_frees_it(
    consume: Callable, kernel: c_void_p, stream: c_void_p
) -> None:
    consume(counting())
    live_before = yoke.memory_stats().live_blocks
    block = yoke.upload(expected(1, 0), stream)
    with torch.cuda.stream(as_torch_stream(stream)):
        stall()
    yoke.add(kernel, block, 1, COUNT, stream)

    tensor = consume(Exported(block, stream))
    assert tensor.tolist() == expected(1, 1)
    assert tensor.__cuda_array_interface__["data"][0] == block.value
    assert yoke.memory_stats().live_blocks == live_before + 1
    del tensor
    assert yoke.memory_stats().live_blocks == live_before


@pytest.mark.parametrize("produce", [torch.asarray, cupy_from_dlpack])
def test_a_kernel_writes_into_a_producers_tensor(
    produce: Callable, kernel: c_void_p, stream: c_void_p
) -> None:
    bridge, x = built("dlpack_bridge"), counting()
    view = produce(x)[10:]
    stall()
    x.mul_(2)

    number, device, count = c_int64(), c_int(-1), c_uint64()
    check(bridge.stream_number(stream, byref(number)))
    capsule = view.__dlpack__(stream=number.value, max_version=(1, 0))
    tensor = c_void_p(pythonapi.PyCapsule_GetPointer(py_object(capsule), CAPSULE_NAME))
    pointer = make(bridge.import_vector, tensor, byref(device), byref(count))
    assert (pointer.value, device.value, count.value) == (x.data_ptr() + 40, 0, COUNT - 10)

    yoke.add(kernel, pointer, 1, count.value, stream)
    check(yoke.library.yoke_stream_synchronize(stream))
    assert x.tolist() == expected(2, 0)[:10] + expected(2, 1)[10:]

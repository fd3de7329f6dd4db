"""yoke through ctypes, with no macro and no compiled glue. YOKE_LIBRARY is the library's path."""

import ctypes
import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, Structure, c_char_p, c_float, c_int, c_size_t, c_void_p
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from pathlib import Path

library = ctypes.CDLL(os.environ.get("YOKE_LIBRARY", "libyoke.so.0"))
ADD_SOURCE = Path(__file__).with_name("add.kernel").read_bytes()

Scalar = c_void_p | c_float | u32
KINDS = {c_void_p: 1, u32: 3, c_float: 4}
Dim = u64 * 3


class Error(Structure):
    _fields_ = (
        ("status", c_int),
        ("message", c_char_p),
        ("asked", u64),
        ("allowed", u64),
        ("rule", c_int),
        ("argument", c_int),
    )


class Argument(Structure):
    _fields_ = (("value", c_void_p), ("size", u32), ("kind", u32))


# Both stop short of the header's structs, which the size passed with them allows.
class LaunchConfig(Structure):
    _fields_ = (("grid", Dim), ("block", Dim), ("shared_bytes", c_size_t), ("stream", c_void_p))


class MemoryStats(Structure):
    _fields_ = tuple((name, u64) for name in ("live", "live_blocks", "waiting", "reserved"))


library.yoke_last_error.restype = POINTER(Error)
library.yoke_status_name.restype = library.yoke_rule_name.restype = c_char_p


class Failure(Exception):
    def __init__(self) -> None:
        error = library.yoke_last_error().contents
        super().__init__(error.message.decode())
        self.status = library.yoke_status_name(error.status).decode()
        self.rule = library.yoke_rule_name(error.rule).decode()
        self.asked, self.allowed, self.argument = error.asked, error.allowed, error.argument


def check(status: int) -> None:
    if status:
        raise Failure


def make(function: ctypes._CFuncPtr, *inputs: object) -> c_void_p:
    """Calls a function whose last parameter is its output, a pointer."""
    output = c_void_p()
    check(function(*inputs, ctypes.byref(output)))
    return output


def compile_module(source: bytes = ADD_SOURCE) -> c_void_p:
    return make(library.yoke_module_compile_sized, source, None, c_size_t(0))


def load_module(image: bytes) -> c_void_p:
    return make(library.yoke_module_load, image, c_size_t(len(image)))


def kernel_of(module: c_void_p, name: str = "add") -> c_void_p:
    return make(library.yoke_module_kernel, module, name.encode())


def launch(kernel: c_void_p, config: LaunchConfig, *values: Scalar) -> None:
    described = (Argument(ctypes.addressof(v), ctypes.sizeof(v), KINDS[type(v)]) for v in values)
    arguments = (Argument * len(values))(*described)
    size, count = c_size_t(ctypes.sizeof(config)), c_size_t(len(values))
    check(library.yoke_launch_sized(kernel, ctypes.byref(config), size, arguments, count))


def covering(count: int, stream: c_void_p | None = None) -> LaunchConfig:
    return LaunchConfig(Dim((count + 127) // 128, 1, 1), Dim(128, 1, 1), 0, stream)


def add(
    kernel: c_void_p, x: c_void_p, amount: float, count: int, stream: c_void_p | None = None
) -> None:
    launch(kernel, covering(count, stream), x, c_float(amount), u32(count))


def allocate(size: int, stream: c_void_p | None = None) -> c_void_p:
    return make(library.yoke_alloc, c_size_t(size), stream)


def upload(values: Sequence[float], stream: c_void_p | None = None) -> c_void_p:
    data = array("f", values).tobytes()
    block = allocate(len(data), stream)
    check(library.yoke_copy(block, data, c_size_t(len(data)), stream))
    return block


def download(block: c_void_p, count: int, stream: c_void_p | None = None) -> list[float]:
    values = (c_float * count)()
    check(library.yoke_copy(values, block, c_size_t(ctypes.sizeof(values)), stream))
    return list(values)


def memory_stats() -> MemoryStats:
    stats = MemoryStats()
    size = c_size_t(ctypes.sizeof(stats))
    check(library.yoke_memory_describe_sized(0, ctypes.byref(stats), size))
    return stats


def native_stream(stream: c_void_p | None = None) -> int:
    return make(library.yoke_stream_native, stream).value or 0


@contextmanager
def stream_guard(stream: c_void_p) -> Iterator[None]:
    guard = (c_void_p * 8)()
    check(library.yoke_guard_stream(guard, stream))
    try:
        yield
    finally:
        library.yoke_guard_leave(guard)

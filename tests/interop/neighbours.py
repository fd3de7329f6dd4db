"""What the tests beside PyTorch share. YOKE_INTEROP_BUILD is the folder that Meson built into."""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p
from functools import cache
from pathlib import Path

import binding as yoke
import torch

BUILD = Path(os.environ["YOKE_INTEROP_BUILD"]).resolve()
COUNT = 1000


@cache
def built(name: str) -> ctypes.CDLL:
    """These find yoke and PyTorch already loaded, so they may come from another machine."""
    return ctypes.CDLL(str(BUILD / f"{name}.so"))


def counting() -> torch.Tensor:
    """0, 1, 2 and so on, ready for any stream."""
    values = torch.arange(COUNT, dtype=torch.float32).cuda()
    torch.cuda.synchronize()
    return values


def expected(times: float, plus: float) -> list[float]:
    return [i * times + plus for i in range(COUNT)]


def address(tensor: torch.Tensor) -> c_void_p:
    return c_void_p(tensor.data_ptr())


def stall() -> None:
    """Keeps PyTorch's current stream busy, so that work on any other would overtake it."""
    torch.cuda._sleep(100_000_000)


def as_torch_stream(stream: c_void_p) -> torch.cuda.Stream:
    return torch.cuda.ExternalStream(yoke.native_stream(stream))


def on_new_thread(work: Callable[[], None]) -> None:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()

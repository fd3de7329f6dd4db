"""Kernels that other compilers made."""

from ctypes import byref, c_float, c_uint32, c_void_p

import binding as yoke
import pytest
from binding import Dim, library, make
from neighbours import BUILD, COUNT, address, built, counting, expected


@pytest.mark.parametrize("image", ["linked in", "add.fatbin", "compressed.fatbin", "add.ptx"])
def test_nvccs_kernel_is_checked_and_runs(image: str) -> None:
    if image == "linked in":
        module = c_void_p()
        kernel = make(built("compiled").wrap_add, byref(module))
    else:
        module = yoke.load_module((BUILD / image).read_bytes())
        kernel = yoke.kernel_of(module)
    x = counting()
    yoke.add(kernel, address(x), 4, COUNT)
    with pytest.raises(yoke.Failure) as caught:
        yoke.launch(kernel, yoke.covering(COUNT), address(x), c_float(1), c_void_p())
    library.yoke_module_destroy(module)
    assert x.tolist() == expected(1, 4)
    assert (caught.value.status, caught.value.argument) == ("YOKE_ERROR_LAUNCH_REFUSED", 2)


@pytest.mark.parametrize("form", ["cubin", "loaded function"])
def test_tritons_kernel_is_checked_and_runs(form: str) -> None:
    import triton_scale

    x = counting()
    compiled = triton_scale.run(x, 2, COUNT)
    if form == "cubin":
        module = yoke.load_module(compiled.asm["cubin"])
        kernel = yoke.kernel_of(module, compiled.name)
    else:
        module = c_void_p()
        kernel = make(library.yoke_kernel_wrap, 0, c_void_p(compiled.function), byref(module))
    grid = Dim(-(-COUNT // triton_scale.BLOCK), 1, 1)
    block = Dim(32 * compiled.metadata.num_warps, 1, 1)
    config = yoke.LaunchConfig(grid, block, compiled.metadata.shared)
    own = address(x), c_float(3), c_uint32(COUNT)

    # Triton adds two scratch pointers to every kernel.
    yoke.launch(kernel, config, *own, c_void_p(), c_void_p())
    with pytest.raises(yoke.Failure) as caught:
        yoke.launch(kernel, config, *own)
    library.yoke_module_destroy(module)
    assert x.tolist() == expected(6, 0)
    assert (caught.value.asked, caught.value.allowed) == (3, 5)

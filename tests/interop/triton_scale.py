import triton
import triton.language as tl

BLOCK = 256


@triton.jit
def scale(x, factor, count, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201 - Triton reads annotations
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at, mask=at < count) * factor, mask=at < count)


def run(x: object, factor: float, count: int) -> triton.compiler.CompiledKernel:
    return scale[(triton.cdiv(count, BLOCK),)](x, float(factor), count, BLOCK=BLOCK)

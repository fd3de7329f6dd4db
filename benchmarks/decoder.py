"""The example decoder beside the raw driver and PyTorch, on the same weights.

Runs in the build's benchmarks folder, and fails if tokens or logits differ.
"""

import math
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy
import torch
from torch.nn import functional

TOKENS = 127
ROUNDS = 5
SHAPES = {"launch-bound": (12, 4, 64, 1024, 256), "GPT-2 small": (12, 12, 768, 50257, 1024)}


class Model:
    """The least that PyTorch can be asked to do for a token: no modules, no autograd."""

    def __init__(self, layers: int, heads: int, width: int, vocabulary: int, context: int) -> None:
        def norm() -> list[torch.Tensor]:
            return [1 + torch.randn(width) / 10, torch.randn(width) / 10]

        def linear(high: int, wide: int) -> list[torch.Tensor]:
            rows, columns = high * width, wide * width
            return [torch.randn(rows, columns) / math.sqrt(columns), torch.randn(rows) / 10]

        self.shape = (layers, heads, width, vocabulary, context)
        self.words, self.places = torch.randn(vocabulary, width) / 10, torch.randn(context, width)
        self.last_norm = norm()
        self.layers = [
            [norm(), linear(3, 1), linear(1, 1), norm(), linear(4, 1), linear(1, 4)]
            for _ in range(layers)
        ]
        self.cache = torch.zeros(layers, 2, 1, heads, TOKENS + 1, width // heads)
        self.token, self.position = torch.zeros(2, 1, dtype=torch.long)
        self.all_places = torch.arange(TOKENS + 1)
        self.logits = torch.zeros(0)

    def write(self, path: Path) -> None:
        tensors = [self.words, self.places, *self.last_norm]
        tensors += [tensor for layer in self.layers for step in layer for tensor in step]
        with path.open("wb") as file:
            file.write(struct.pack("<8s5i", b"yokegpt2", *self.shape))
            for tensor in tensors:
                tensor.cpu().numpy().tofile(file)

    def step(self, known_position: int | None) -> None:
        """A graph cannot know its position, so it masks where eager code slices."""
        _, heads, width, _, _ = self.shape
        state = self.words[self.token] + self.places[self.position]
        mask = None
        if known_position is None:
            mask = torch.where(self.all_places <= self.position, 0.0, -math.inf)[None]
        for (norm_1, qkv, out, norm_2, up, down), cache in zip(
            self.layers, self.cache, strict=True
        ):
            new = functional.linear(functional.layer_norm(state, [width], *norm_1), *qkv)
            new = new.view(3, 1, heads, 1, width // heads)
            cache.index_copy_(3, self.position, new[1:])
            keys, values = cache if known_position is None else cache[..., : known_position + 1, :]
            attended = functional.scaled_dot_product_attention(new[0], keys, values, mask)
            state = state + functional.linear(attended.reshape(1, width), *out)
            wide = functional.linear(functional.layer_norm(state, [width], *norm_2), *up)
            state = state + functional.linear(functional.gelu(wide, approximate="tanh"), *down)
        state = functional.layer_norm(state, [width], *self.last_norm)
        self.logits = functional.linear(state, self.words)
        torch.argmax(self.logits, -1, out=self.token)
        self.position += 1

    def decode(self, step: Callable[[int], None], rounds: int) -> tuple[float, list[int]]:
        fastest = 0.0
        for _ in range(rounds):
            self.token.zero_()
            self.position.zero_()
            tokens = [0]
            start = time.perf_counter()
            for position in range(TOKENS):
                step(position)
                tokens.append(int(self.token.item()))
            fastest = max(fastest, TOKENS / (time.perf_counter() - start))
        return fastest, tokens


def run(program: str, *options: str | Path) -> tuple[dict[str, float], list[int]]:
    command = [program, f"--tokens={TOKENS}", f"--rounds={ROUNDS}", *map(str, options)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    lines = dict(line.split(": ") for line in output.splitlines())
    tokens = [int(token) for token in lines.pop("tokens").split()]
    return {mode: float(text.split()[0]) for mode, text in lines.items()}, tokens


def report(work: str, ours: float, against: str, theirs: float, target: float | None) -> None:
    row = f"{work:52} {ours:9.1f} t/s {theirs:9.1f} {against:24} {ours / theirs:7.2f}x"
    if target:
        row += f"  {target:5.2f}x {'met' if ours >= theirs * target else 'MISSED'}"
    print(row, flush=True)


def measure(name: str, model: Model, folder: Path) -> None:
    weights, logits = folder / "weights", folder / "logits"
    model.write(weights)
    ours, tokens = run("../examples/decoder/decoder", "--weights", weights, "--logits", logits)
    raw, raw_tokens = run("./decoder-raw", "--weights", weights, "--mode=direct")
    eager, eager_tokens = model.decode(model.step, 2)
    error = numpy.abs(numpy.fromfile(logits, "f4") - model.logits.cpu().numpy()).max()

    model.position.zero_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model.step(None)
    graphed, graphed_tokens = model.decode(lambda _: graph.replay(), ROUNDS)
    if not (tokens == raw_tokens == eager_tokens == graphed_tokens and error < 1e-3):
        raise SystemExit(f"{name}: the tokens differ, or the logits do (by {error})")

    small = name == "launch-bound"
    print(f"{name}: the same {len(set(tokens))} distinct tokens; logits differ by {error:.1e}")
    report(f"{name}, direct", ours["direct"], "cuLaunchKernel", raw["direct"], None)
    report(f"{name}, batched", ours["batched"], "cuLaunchKernel", raw["direct"], 2 * small)
    report(f"{name}, batched", ours["batched"], "PyTorch eager", eager, 5 * small)
    report(f"{name}, as a graph", ours["graph"], "PyTorch with CUDA graphs", graphed, 1)


def main() -> None:
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    print("\ndecoder")
    with TemporaryDirectory() as folder, torch.inference_mode():
        for name, shape in SHAPES.items():
            measure(name, Model(*shape), Path(folder))


if __name__ == "__main__":
    main()

"""Records what PyTorch allocates and frees on a GPU, for traces.c, into the folder given."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

VOCABULARY = 50257


def train_transformer(width: int, layers: int, batch: int, length: int) -> None:
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, width),
        nn.TransformerEncoder(layer, layers, enable_nested_tensor=False),
        nn.Linear(width, VOCABULARY),
    )
    train(model, torch.randint(VOCABULARY, (batch, length)))


def train_convolutions() -> None:
    stages = []
    for before, after in zip((3, 48, 96, 192), (48, 96, 192, 384), strict=True):
        stages += [nn.Conv2d(before, after, 3, 2), nn.BatchNorm2d(after), nn.ReLU()]
        stages += [nn.Conv2d(after, after, 3), nn.BatchNorm2d(after), nn.ReLU()]
    train(nn.Sequential(*stages), torch.randn(48, 3, 200, 200))


def train(model: nn.Module, inputs: torch.Tensor) -> None:
    optimiser = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        model(inputs).logsumexp(-1).mean().backward()
        optimiser.step()
        optimiser.zero_grad()


@torch.no_grad()
def decode(width: int, layers: int, batch: int, prompt: int, tokens: int) -> None:
    """The key-value cache grows by concatenation, as it does in transformers."""
    heads = width // 64
    weights = [[torch.randn(width, width * n) / width for n in (3, 4)] for _ in range(layers)]
    unembedding = torch.randn(width, VOCABULARY)
    caches = [[torch.zeros(batch, heads, 0, 64)] * 2 for _ in range(layers)]
    for length in [prompt] + [1] * tokens:
        state = torch.randn(batch, length, width)
        for (attention, expansion), cache in zip(weights, caches, strict=True):
            query, *new = (
                (state @ attention).view(batch, length, 3, heads, 64).permute(2, 0, 3, 1, 4)
            )
            cache[:] = [torch.cat(pair, 2) for pair in zip(cache, new, strict=True)]
            attended = functional.scaled_dot_product_attention(query, cache[0], cache[1])
            state = state + attended.transpose(1, 2).reshape(state.shape)
            state = state + functional.gelu(state @ expansion) @ expansion.T
        (state[:, -1] @ unembedding).argmax(-1).tolist()


def record(path: Path, work: Callable[[], None]) -> None:
    torch.cuda.memory._record_memory_history(context=None)
    work()
    events = torch.cuda.memory._snapshot()["device_traces"][0]
    torch.cuda.memory._record_memory_history(None)

    places: dict[int, int] = {}
    vacant: list[int] = []
    with path.open("w") as trace:
        for event in events:
            if event["action"] == "alloc":
                places[event["addr"]] = vacant.pop() if vacant else len(places)
                print(places[event["addr"]], event["size"], file=trace)
            elif event["action"] == "free_completed" and event["addr"] in places:
                vacant.append(places.pop(event["addr"]))
                print(vacant[-1], 0, file=trace)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    torch.set_default_device("cuda")
    workloads: dict[str, Callable[[], None]] = {
        "training-gpt2": partial(train_transformer, 768, 12, 8, 512),
        "training-narrow": partial(train_transformer, 320, 6, 5, 200),
        "training-convolutions": train_convolutions,
        "decoding-gpt2": partial(decode, 768, 12, 8, 64, 400),
        "decoding-wide": partial(decode, 2048, 4, 3, 700, 300),
    }
    for name, work in workloads.items():
        record(folder / f"{name}.trace", work)


if __name__ == "__main__":
    main()

"""Writes a GPT-2 of the transformers library as the file that weights.h describes.

Usage: export.py MODEL FILE, where MODEL is a folder or a name such as distilbert/distilgpt2.
"""

import struct
import sys
from pathlib import Path

import torch
from transformers import GPT2Model

LAYER_STEPS = ("ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj")


def export(model: GPT2Model, path: Path) -> None:
    config = model.config
    state: dict[str, torch.Tensor] = model.state_dict()
    tensors = [state["wte.weight"], state["wpe.weight"], state["ln_f.weight"], state["ln_f.bias"]]
    for layer in range(config.n_layer):
        for step in LAYER_STEPS:
            # transformers keeps a column for each output.
            tensors += [state[f"h.{layer}.{step}.weight"].t(), state[f"h.{layer}.{step}.bias"]]
    shape = (config.n_layer, config.n_head, config.n_embd, config.vocab_size, config.n_positions)
    with path.open("wb") as file:
        file.write(struct.pack("<8s5i", b"yokegpt2", *shape))
        for tensor in tensors:
            file.write(tensor.float().cpu().numpy().astype("<f4").tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    export(GPT2Model.from_pretrained(sys.argv[1]), Path(sys.argv[2]))

"""Runs timing.c under one of PyTorch's streams."""

from ctypes import c_void_p

import torch
from neighbours import built

with torch.cuda.stream(torch.cuda.Stream()):
    hook = built("torch_extension").torch_current_stream
    built("timing").time_launches(hook, c_void_p(torch.cuda.Stream().cuda_stream))

"""Prints PyTorch's folder, without the seconds that importing it takes."""

import sys
from importlib.util import find_spec

spec = find_spec("torch")
if spec is None or not spec.submodule_search_locations:
    sys.exit("PyTorch is not installed")
print(spec.submodule_search_locations[0])

"""PyTorch's native libraries, loaded ahead of its import."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def load_torch_libraries() -> None:
    """Python would hold the GIL for a third of a second meanwhile, and so stall the window.

    A call through libc releases it. Whatever fails here, the import tries again and reports.
    """
    if sys.platform == "linux" and "torch" not in sys.modules:
        spec = find_spec("torch")
        if spec and spec.origin:
            folder, dlopen = Path(spec.origin).with_name("lib"), ctypes.CDLL(None).dlopen
            dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL)
            dlopen(bytes(folder / "libtorch.so"), os.RTLD_LAZY)

"""Large native libraries, loaded ahead of their package's import.

Python holds the GIL while it loads one, and so would stall the window. A call through libc releases
it. Whatever fails here, the import tries again and reports.
"""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def load_torch() -> None:
    _load("torch", "torch/lib/libtorch_global_deps.so", shared=True)
    for name in ("nvJitLink", "nvrtc", "cusolver"):
        _load("torch", f"nvidia/*/lib/lib{name}.so.*[0-9]")
    _load("torch", "torch/lib/libtorch.so")


def load_ffmpeg() -> None:
    _load("av", "av.libs/libavdevice*")


def _load(package: str, pattern: str, shared: bool = False) -> None:
    spec = sys.platform == "linux" and package not in sys.modules and find_spec(package)
    if spec and spec.origin:
        mode = os.RTLD_NOW | os.RTLD_GLOBAL if shared else os.RTLD_LAZY
        for path in Path(spec.origin).parents[1].glob(pattern):
            ctypes.CDLL(None).dlopen(bytes(path), mode)

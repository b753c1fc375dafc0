"""What the bundle's program runs: the command, or a module that `installation.child` asks for."""

import os
import runpy
import sys

from evstudio.jobs.installation import RUN_MODULE
from evstudio.recordings.folders import folder_path

# Other programs that we start, such as a PDF viewer, must not load the bundle's libraries.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original

# Nothing is written into the bundle, which may be read-only, shared or signed.
os.environ.setdefault("NUMBA_CACHE_DIR", str(folder_path("cache") / "kernels"))

match sys.argv[1:]:
    case [first, second, module, *arguments] if [first, second] == RUN_MODULE:
        sys.argv[1:] = arguments
    case _:
        module = "evstudio"
runpy.run_module(module, run_name="__main__", alter_sys=True)

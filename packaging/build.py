"""Build the stand-alone bundle in `dist/evstudio`. Needs the extra `bundle`."""

import compileall
import subprocess
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

from PyInstaller.__main__ import run

ROOT = Path(__file__).resolve().parents[1]
BUNDLE = ROOT / "dist" / "evstudio"

# Stripping everything would damage the libraries that auditwheel has patched.
WITH_DEBUG_SYMBOLS = (
    "hdf5plugin/plugins/*.so",
    "libpython3*",
    "llvmlite/binding/*.so",
    "python3*/lib-dynload/*.so",
    "zstandard/*.so",
)


def main() -> None:
    folders = "--distpath", str(BUNDLE.parent), "--workpath", str(ROOT / "build")
    run(["--noconfirm", *folders, str(ROOT / "packaging" / "evstudio.spec")])
    inside = BUNDLE / "_internal"
    if sys.platform == "linux":
        heavy = [path for pattern in WITH_DEBUG_SYMBOLS for path in inside.glob(pattern)]
        subprocess.run(["strip", "--strip-unneeded", *heavy], check=True)
    # Unpacking an archive changes the times by which Python would judge these.
    mode = PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(inside / "evstudio", quiet=1, invalidation_mode=mode)
    size = sum(path.lstat().st_size for path in BUNDLE.rglob("*"))
    print(f"{BUNDLE} holds {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()

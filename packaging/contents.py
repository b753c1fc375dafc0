"""What goes into the bundle, and what stays out."""

import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

type Entry = tuple[str, str, str]
"""As PyInstaller lists a file: its place in the bundle, its source and its kind."""

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = ("dynamixel", "evk4")

UNUSED_MODULES = [
    "apsw",
    "freetype",
    "PIL.AvifImagePlugin",
    "PIL.ImageTk",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    "PySide6.QtNetwork",
    "readline",
    "setuptools",
    "tkinter",
    "zstandard._cffi",
]
UNUSED_FILES = (
    "*/Qt/plugins/egldeviceintegrations/*",
    "*/Qt/plugins/generic/*",
    "*/Qt/plugins/imageformats/*qpdf*",
    "*/Qt/plugins/platforminputcontexts/*virtualkeyboard*",
    *(f"*/Qt/plugins/platforms/*{name}*" for name in ("egl", "linuxfb", "vkkhr", "vnc")),
    "*/Qt/translations/*",
    "*Qt6EglF*",
    "*Qt6Network*",
    "matplotlib/mpl-data/sample_data/*",
    # The desktop's graphics driver may need newer ones than these.
    "libgcc_s.so*",
    "libstdc++.so*",
)
FROM_THE_SYSTEM = [
    # For Python itself, where it is the system's.
    *(f"lib{name}.so*" for name in ("bz2", "crypto", "ffi", "lzma", "mpdec", "sqlite3", "ssl")),
    # What desktops often lack. They bring the rest, which must match their drivers and fonts.
    "libatomic.so*",
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util")),
    *(f"libxcb-{name}.so*" for name in ("shape", "util", "xkb")),
]


def own_modules() -> list[str]:
    """All of them, as most are imported by name."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("evstudio/**/*.py"))
    return sorted(".".join(path.parts).removesuffix(".__init__") for path in paths)


def own_data() -> list[tuple[str, str]]:
    """The resources, and the stubs from which lazy_loader takes its names."""
    paths = [*ROOT.glob("evstudio/**/*.pyi"), *ROOT.glob("evstudio/resources/**/*.*")]
    data = (path for path in paths if path.suffix not in (".py", ".pyc"))
    return [(str(path), str(path.parent.relative_to(ROOT))) for path in data]


def foreign_modules() -> list[str]:
    """All that is installed but not required, such as torch. Optional imports would bring it in."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting = project["dependencies"]
    waiting += [line for extra in EXTRAS for line in project["optional-dependencies"][extra]]
    required = {"evstudio", "pyinstaller", "pyinstaller-hooks-contrib"}
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if name not in required and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            required.add(name)
            waiting += requires(name) or []
    return [
        module
        for module, owners in packages_distributions().items()
        if module.isidentifier() and required.isdisjoint(map(canonicalize_name, owners))
    ]


def with_pythons_libraries(binaries: list[Entry]) -> list[Entry]:
    """Where Qt asks for a library first, PyInstaller takes the system's, which may be too old."""
    own = Path(sys.base_prefix, "lib")
    return [
        (place, str(own / place) if kind == "BINARY" and (own / place).exists() else source, kind)
        for place, source, kind in binaries
    ]


def used(entries: list[Entry]) -> list[Entry]:
    def is_unused(place: str) -> bool:
        return any(fnmatch(Path(place).as_posix(), pattern) for pattern in UNUSED_FILES)

    return [entry for entry in entries if not is_unused(entry[0])]


def without_gpl_encoders(binaries: list[Entry], folder: Path) -> list[Entry]:
    """PyAV's FFmpeg will not load without x264 and x265, so empty libraries take their names."""
    if sys.platform != "linux":
        return binaries
    codecs = next(source for place, source, _ in binaries if "libavcodec" in place)
    wanted = subprocess.check_output(["nm", "-Duj", codecs], text=True).split()

    def stand_in(name: str) -> str:
        symbols = (symbol for symbol in wanted if symbol.startswith(name[3:7]))
        code = "".join(f"void {symbol}(void) {{ __builtin_trap(); }}\n" for symbol in symbols)
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-xc", "-", "-o"]
        subprocess.run([*command, folder / name], input=code, text=True, check=True)
        return str(folder / name)

    return [
        (place, stand_in(Path(place).name) if fnmatch(place, "*libx26[45]*") else source, kind)
        for place, source, kind in binaries
    ]

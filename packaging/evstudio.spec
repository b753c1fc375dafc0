"""PyInstaller's recipe, which `build.py` runs."""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from PySide6.QtGui import QImageReader

sys.path[:0] = SPECPATH, str(Path(SPECPATH).parent)
import contents
import notices

root, work = contents.ROOT, Path(workpath)

# numba trusts its cache while the program's file stays the same, so that must change with our code.
digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(root.glob("evstudio/**/*.py")))))
(work / "source_digest.py").write_text(f'SOURCE_DIGEST = "{digest.hexdigest()}"\n')

found = Analysis(
    [str(root / "packaging" / "entry.py")],
    hiddenimports=[
        *contents.own_modules(),
        "colour",
        "matplotlib.backends.backend_pdf",
        "matplotlib.backends.backend_svg",
        *collect_submodules("rosbags.serde"),
        *collect_submodules("rosbags.typesys.stores"),
        "vispy.gloo.gl.gl2",
    ],
    datas=[
        *contents.own_data(),
        *copy_metadata("evstudio"),
        *copy_metadata("numba"),
        *copy_metadata("neuromorphic-drivers"),
    ],
    excludes=[*contents.foreign_modules(), *contents.UNUSED_MODULES],
    runtime_hooks=[str(work / "source_digest.py")],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    # As files, since numba finds a kernel's cache by the path of its source.
    module_collection_mode={"evstudio": "py"},
)
found.binaries = contents.with_pythons_libraries(found.binaries)
found.exclude_system_libraries(contents.FROM_THE_SYSTEM)
binaries = contents.without_gpl_encoders(contents.used(found.binaries), work)
datas = contents.used(found.datas)
text = notices.checked_notices([*found.scripts, *found.pure, *binaries, *datas])

icon = QImageReader(str(root / "evstudio" / "resources" / "icons" / "evstudio.svg"))
icon.setScaledSize(icon.size() * 8)
icon.read().save(str(work / "evstudio.png"))

program = EXE(
    PYZ(found.pure),
    found.scripts,
    [("X utf8", None, "OPTION")],
    exclude_binaries=True,
    name="evstudio",
    icon=None if sys.platform == "linux" else str(work / "evstudio.png"),
    hide_console="hide-early" if sys.platform == "win32" else None,
)
folder = COLLECT(program, binaries, datas, name="evstudio")
Path(folder.name, "NOTICES.txt").write_text(text, encoding="utf-8")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        [("NOTICES.txt", str(Path(folder.name, "NOTICES.txt")), "DATA")],
        name="evstudio.app",
        icon=str(work / "evstudio.png"),
        version=version("evstudio"),
        info_plist={"LSBackgroundOnly": False},
    )

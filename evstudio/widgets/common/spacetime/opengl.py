"""Getting OpenGL, or the reason why there is none. Run as a program, it tries the driver out."""

import subprocess
import sys
from functools import cache

from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat

from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import child

VERSION = (2, 1)
PATIENCE_S = 20
_REFUSED = 69
_ADVICE = {
    "linux": "Install or update the graphics driver. Without a graphics card, install Mesa "
    "(libgl1 and libgl1-mesa-dri) and start evstudio with LIBGL_ALWAYS_SOFTWARE=1.",
    "win32": "Install the graphics card maker's driver. Remote Desktop can also hide OpenGL.",
    "darwin": "Update macOS. In a virtual machine, switch 3D acceleration on.",
}


def unusable(cause: str) -> str:
    """What to tell the user: the cause, and what to do."""
    platform = QGuiApplication.platformName()
    advice = _ADVICE.get(sys.platform, _ADVICE["linux"])
    if platform in ("offscreen", "minimal", "vnc", "linuxfb"):
        advice = (
            f'Qt is running on its "{platform}" platform. Start evstudio on a desktop or under '
            "xvfb-run, without QT_QPA_PLATFORM."
        )
    return f"The 3D view needs OpenGL 2.1, but {cause.rstrip('.:')}. {advice}"


def open_surface() -> QOffscreenSurface:
    """Only the interface thread may call this."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setVersion(*VERSION)
    surface = QOffscreenSurface()
    surface.setFormat(wanted)
    surface.create()
    return surface


def open_context(surface: QOffscreenSurface) -> QOpenGLContext:
    """A context for the calling thread."""
    context = QOpenGLContext()
    context.setFormat(surface.requestedFormat())
    if not (context.create() and context.makeCurrent(surface)):
        raise InputError(unusable("this display offers none"))
    context.doneCurrent()
    version = context.format().majorVersion(), context.format().minorVersion()
    if context.isOpenGLES() or version < VERSION:
        kind = "OpenGL ES" if context.isOpenGLES() else "version"
        raise InputError(unusable(f"the driver offers only {kind} {version[0]}.{version[1]}"))
    return context


@cache
def driver_problem(platform: str) -> str | None:
    """Try the driver in another process first, since a broken one can hang or abort."""
    try:
        trial = subprocess.run(
            **child(__name__, QT_QPA_PLATFORM=platform, PYTHONIOENCODING="utf-8"),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_S,
        )
    except subprocess.TimeoutExpired:
        return unusable("the graphics driver does not answer")
    if trial.returncode == _REFUSED:
        return trial.stdout.strip().splitlines()[-1]
    return unusable("the graphics driver fails to start") if trial.returncode else None


if __name__ == "__main__":
    application = QGuiApplication([])
    try:
        open_context(open_surface())
    except InputError as refusal:
        print(refusal)
        sys.exit(_REFUSED)

"""Try OpenGL. Run as a child process, so that a bad driver crashes that and not the viewer."""

import sys

from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat

NEEDED_VERSION = (3, 2)


def request_desktop_opengl() -> None:
    """What VTK needs. It must be set before the first window is made."""
    surface_format = QSurfaceFormat()
    surface_format.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface_format.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface_format.setVersion(*NEEDED_VERSION)
    QSurfaceFormat.setDefaultFormat(surface_format)


def opengl_works() -> bool:
    request_desktop_opengl()
    application = QGuiApplication([])
    surface, context = QOffscreenSurface(), QOpenGLContext()
    surface.create()
    if application.platformName() == "offscreen" or not context.create():
        return False
    version = context.format().majorVersion(), context.format().minorVersion()
    return context.makeCurrent(surface) and not context.isOpenGLES() and version >= NEEDED_VERSION


if __name__ == "__main__":
    sys.exit(0 if opengl_works() else 1)

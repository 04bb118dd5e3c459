"""Turn an error that no one caught into a sentence, and keep a log of those that are our fault.

An exception's text, and any path, may quote a patient's name. The log holds neither: only the
kind of each exception, and the modules, functions and lines that it passed through.
"""

import os
import platform
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from traceback import walk_tb

from maculamap.errors import MaculaMapError, describe

TRACEBACK_VARIABLE = "MACULAMAP_TRACEBACK"
"""For developers: where this is set, the terminal gets Python's own traceback as well."""
MAX_LOG_BYTES = 200_000
MAX_FRAMES = 60
MAX_CAUSES = 5
_writing = threading.RLock()


def log_path() -> Path:
    from platformdirs import user_log_path

    return user_log_path("MaculaMap", appauthor=False) / "faults.log"


def explain(error: BaseException) -> str:
    """One sentence for the user. An error that is not the input's fault is logged."""
    if isinstance(error, MaculaMapError | OSError):
        return describe(error)
    if os.environ.get(TRACEBACK_VARIABLE):
        sys.__excepthook__(type(error), error, error.__traceback__)
    cause = "of a fault in MaculaMap"
    if isinstance(error, MemoryError):
        cause = "the computer ran out of memory"
    elif isinstance(error, ImportError) and (library := missing_library(str(error))):
        cause = f"the system library {library} is not installed"
    try:
        _append_to_log(_entry(error))
    except OSError:
        return f"That did not work, because {cause}; the log in {log_path()} cannot be written."
    return f"That did not work, because {cause}; a log without patient details is in {log_path()}"


def missing_library(complaint: str) -> str | None:
    """The library that Linux could not find, where that is what its loader complains of."""
    found = re.search(r"(lib[\w.+-]+): cannot open shared object", complaint)
    return found[1] if found else None


@contextmanager
def reporting_faults(report_sentence: Callable[[str], object]) -> Iterator[None]:
    """Report what no one caught in a Qt slot or a thread, on whichever thread that was."""

    def report(error: BaseException | None) -> None:
        if error is not None and not isinstance(error, SystemExit):
            report_sentence(explain(error))

    hooks = sys.excepthook, sys.unraisablehook, threading.excepthook
    sys.excepthook = lambda _kind, error, _trace: report(error)
    # An error in a destructor stops nothing that the user asked for, so it is only logged.
    sys.unraisablehook = lambda raised: raised.exc_value and explain(raised.exc_value)
    threading.excepthook = lambda raised: report(raised.exc_value)
    try:
        yield
    finally:
        sys.excepthook, sys.unraisablehook, threading.excepthook = hooks


def _entry(error: BaseException) -> str:
    from importlib.metadata import version

    lines = [
        f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, MaculaMap {version('maculamap')}, "
        f"Python {platform.python_version()}, {platform.platform()}"
    ]
    link: BaseException | None = error
    for depth in range(MAX_CAUSES):
        if link is None:
            break
        lines.append(f"{'after ' * bool(depth)}{type(link).__module__}.{type(link).__qualname__}")
        lines += [
            f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_qualname}"
            for frame, line in list(walk_tb(link.__traceback__))[-MAX_FRAMES:]
        ]
        link = link.__cause__ or link.__context__
    return "\n".join(lines) + "\n\n"


def _append_to_log(entry: str) -> None:
    """Add an entry to the log, dropping the oldest to make room."""
    from maculamap.files import write_atomically

    path = log_path()
    with _writing:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        content = (path.read_bytes() if path.exists() else b"") + entry.encode()
        if len(content) > MAX_LOG_BYTES:
            content = content[-MAX_LOG_BYTES:].partition(b"\n\n")[2]
        write_atomically(path, content)

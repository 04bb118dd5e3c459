"""Contain native libraries: run them in a child process, and keep their notes off the terminal."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NoReturn

STDIN, STDOUT, STDERR = 0, 1, 2

_redirecting = threading.RLock()


class ChildProcess:
    """A child that runs `answer_requests`. Its owner lets one thread at a time use it."""

    def __init__(self, command: Sequence[str], log: IO[bytes] | int = subprocess.DEVNULL) -> None:
        pipe = subprocess.PIPE
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
        self.kill = self._process.kill

    def ask(self, request: object) -> Any:
        """The child's answer. Raises EOFError, now and from then on, if the child has ended."""
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except BaseException as error:  # After Ctrl+C, the next would get this one's answer.
            self.close()
            if isinstance(error, OSError | ValueError | pickle.UnpicklingError):
                raise EOFError from error
            raise

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


def answer_requests(answer: Callable[[Any], object]) -> NoReturn:
    """In a child: answer each pickled request on standard input, until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent.
    requests, answers = os.fdopen(STDIN, "rb"), os.fdopen(os.dup(STDOUT), "wb")
    os.dup2(STDERR, STDOUT)  # What a library prints must not pass for an answer.
    while requests.peek():
        pickle.dump(answer(pickle.load(requests)), answers)
        answers.flush()
    os._exit(0)  # Some drivers crash while they unload.


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Silence the error stream, which LiteRT and TensorFlow write to before any setting is read."""
    if sys.__stderr__ is None:  # A windowed program has no error stream to keep clean.
        yield
        return
    with _redirecting, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(saved, STDERR)
            os.close(saved)

"""The child process that runs PDFium, within limits of time and memory.

A PDF of a few kilobytes can unpack to gigabytes, and PDFium cannot be stopped from within.
"""

import math
import os
import sys
import threading
import time
from contextlib import closing
from typing import Any

import pypdfium2

from maculamap.processes import answer_requests

MAX_MEMORY_MB = 700


def count_pages(document: Any) -> int:
    return len(document)


def read_phrases(document: Any, index: int) -> list[tuple[str, tuple[float, ...]]]:
    """Each run of text, with its left, top, right and bottom from the page's upper left corner."""
    page = document[index]
    text, (x, _, _, y) = page.get_textpage(), page.get_bbox()
    return [
        (
            text.get_text_bounded(left, bottom, right, top),
            (left - x, y - top, right - x, y - bottom),
        )
        for left, bottom, right, top in map(text.get_rect, range(text.count_rects()))
    ]


def draw(
    document: Any, index: int, scale: float, region: tuple[float, ...] | None
) -> tuple[bytearray, tuple[int, int, int]]:
    """RGB pixels and their shape. `scale` is a region's pixels a point, or the page's length."""
    page = document[index]
    width, height = page.get_size()
    left, top, right, bottom = region or (0, 0, width, height)
    scale = scale if region else scale / max(width, height)
    margins = left, height - bottom, width - right, top
    with closing(page.render(scale, crop=margins, rev_byteorder=True)) as bitmap:
        return bytearray(bitmap.buffer), (bitmap.height, bitmap.width, bitmap.n_channels)


JOBS: dict[str, Any] = {job.__name__: job for job in (count_pages, read_phrases, draw)}


def serve() -> None:
    """Answer each request with its result or its error code, and the seconds that it took.

    The process ends when its parent has gone, or when a request passes its limit.
    """
    if sys.platform == "linux":  # Elsewhere, the limit on time bounds the memory.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB * 1_000_000,) * 2)
    deadline, content, is_busy = math.inf, b"", threading.Event()

    def watch() -> None:
        while is_busy.wait() and time.process_time() < deadline:
            time.sleep(0.05)
        os._exit(1)

    def answer(request: Any) -> object:
        nonlocal content, deadline
        new_content, limit_s, job, arguments = request
        content, start = new_content or content, time.process_time()
        deadline, result, error_code = start + limit_s, None, None
        is_busy.set()
        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                result = JOBS[job](document, *arguments)
        except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError) as error:
            error_code = getattr(error, "err_code", None) or pypdfium2.raw.FPDF_ERR_UNKNOWN
        deadline = math.inf
        is_busy.clear()
        return result, error_code, time.process_time() - start

    threading.Thread(target=watch, daemon=True).start()
    answer_requests(answer)


if __name__ == "__main__":
    serve()

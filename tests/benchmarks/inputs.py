"""The benchmarks' photos: real ones, and 12-megapixel JPEGs of each kind that cameras write."""

import os
import statistics
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

LARGE_PX = 4288, 2848
DISTINCT = 40
SENSOR_NOISE = 3.5
SAMPLING, PROGRESSIVE = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_PROGRESSIVE
ENCODINGS = {
    "4:2:0": (cv2.IMWRITE_JPEG_QUALITY, 94),
    "4:2:2": (cv2.IMWRITE_JPEG_QUALITY, 93, SAMPLING, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422),
    "4:4:4": (cv2.IMWRITE_JPEG_QUALITY, 92, SAMPLING, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
    "progressive": (cv2.IMWRITE_JPEG_QUALITY, 94, PROGRESSIVE, 1),
}


@dataclass(frozen=True)
class Inputs:
    data: Path
    """It holds full-size/, idrid/, clinic/ and pairs/."""
    scratch: Path

    @property
    def full_size(self):
        return sorted((self.data / "full-size").glob("*.jpg"))

    def spread(self, name, count):
        """This many photos, from all through a set."""
        paths = sorted((self.data / name / "photos").iterdir())
        return paths[:: len(paths) // count][:count]

    def noisy(self, encoding, sources):
        """Enlarged to 12 megapixels, with a sensor's noise, which is what makes a JPEG slow."""
        folder = self.scratch / f"noisy {list(ENCODINGS).index(encoding)}"
        folder.mkdir(exist_ok=True)
        paths = [folder / f"{source.stem}.jpg" for source in sources]
        for source, path in zip(sources, paths, strict=True):
            if not path.exists():
                pixels = cv2.add(_enlarged(cv2.imread(source)), _noise(), dtype=cv2.CV_8U)
                cv2.imwrite(path, pixels, ENCODINGS[encoding])
        return paths

    @property
    def heavy(self):
        """One photo of 2 to 3 MB."""
        return self.noisy("4:2:2", self.full_size[:1])[0]

    def folder_of(self, photos, count):
        """A new folder of this many files, which repeat these photos."""
        folder = self.new_folder()
        for number in range(count):
            (folder / f"{number:04}.jpg").symlink_to(photos[number % len(photos)])
        return folder

    def new_folder(self):
        folder = self.scratch / os.urandom(4).hex()
        folder.mkdir()
        return folder


def megabytes(*paths):
    return f"{statistics.mean(path.stat().st_size for path in paths) / 1e6:.1f} MB"


@cache
def _noise():
    values = np.random.default_rng(0).standard_normal((*LARGE_PX[::-1], 3), np.float32)
    return np.rint(values * SENSOR_NOISE).astype(np.int8)


def _enlarged(pixels):
    scale = min(np.divide(LARGE_PX, pixels.shape[1::-1]))
    left, top = (LARGE_PX - scale * np.array(pixels.shape[1::-1])) / 2
    return cv2.warpAffine(pixels, np.array([[scale, 0, left], [0, scale, top]]), LARGE_PX)

"""Everything that a thickness run prepares once, because no fold's OCT teaches another by it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.arrays import resize_square
from maculamap.datasets.bscans import ScannedEye
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes, fingerprint
from maculamap.datasets.landmarks import read_maculae
from maculamap.disk_list import DiskList
from maculamap.estimate.model import Model, load_model
from maculamap.geometry.laterality import Eye
from maculamap.macula.quality import QUALITY_PX
from maculamap.parallel import on_all_cores
from maculamap.photos.photo import Patch
from maculamap.progress import Track, progress_bar
from maculamap.signs.encoding import encoder_crop
from maculamap.training.data.views import Views, views_of

ALL_VIEWS, MOST_VIEWS, UNLABELLED_VIEWS = 4000, 6, 3
"""Photos with an OCT share so many views, so that a large dataset takes no longer for each."""


class Unlabelled(NamedTuple):
    """The crop of a whole photo that has no OCT, as the encoder takes it."""

    crop: Patch
    eye: Eye
    fingerprint: str


@dataclass(frozen=True)
class TrainingData:
    """The pairs, the eyes with B-scans, and the crops without an OCT. Indices are in that order."""

    dataset: CachedDataset
    start: Model | None = None
    """The model that is being fine-tuned."""
    scans: Sequence[ScannedEye] = ()
    unlabelled: Sequence[Unlabelled] = ()
    track: Track = progress_bar

    @property
    def identity(self) -> object:
        """What a run's checkpoints depend on, besides its recipe."""
        scans = [(one.fingerprint, one.patient, one.rings_um) for one in self.scans]
        unlabelled = [one.fingerprint for one in self.unlabelled]
        return self.dataset.index, scans, unlabelled, self.start and self.start.manifest.checksums

    def crops(self) -> Iterator[Patch]:
        """Every crop, at the size at which its quality is measured."""
        yield from (pair.crop for pair in self.dataset.pairs)
        for crop, _ in self._others:
            inside = resize_square(crop.inside.astype(np.float32), QUALITY_PX) > 0.5
            yield Patch(resize_square(crop.rgb, QUALITY_PX), inside)

    @cached_property
    def views(self) -> DiskList[Views]:
        """What the encoder makes of each crop, as it is and through other cameras."""
        eyes, measured = self.eyes, len(self.dataset.pairs) + len(self.scans)
        count = min(max(ALL_VIEWS // measured, 1), MOST_VIEWS)

        def viewed(index: int) -> Views:
            pairs, other = self.dataset.pairs, index - len(self.dataset.pairs)
            crop, eye = (pairs[index].fine_crop, eyes[index]) if other < 0 else self._others[other]
            rng = np.random.default_rng(index)
            return views_of(crop, eye, count if index < measured else UNLABELLED_VIEWS, rng)

        total = measured + len(self.unlabelled)
        return DiskList(self.track(on_all_cores(viewed, range(total)), total, "Encoding"))

    @cached_property
    def reference(self) -> Model:
        """The model whose typical eye gives a shape to sector means."""
        return self.start or load_model()

    @cached_property
    def eyes(self) -> list[Eye]:
        """The eye that each pair shows, as the encoder judges it when the model is used."""
        pairs = self.dataset.pairs
        found = on_all_cores(lambda pair: pair.signs.encoding, pairs)
        return [one.eye for one in self.track(found, len(pairs), "Telling right from left") if one]

    @cached_property
    def _others(self) -> list[tuple[Patch, Eye | None]]:
        return [(one.crop, one.eye) for one in self.scans] + [one[:2] for one in self.unlabelled]


def without_an_oct(
    folders: Sequence[Path], dataset: CachedDataset, scans: Sequence[ScannedEye] = ()
) -> list[Unlabelled]:
    """The maculae in these folders, less those with an OCT, which a fit may have to hold out."""
    measured = [one.fingerprint for one in dataset.index] + [one.fingerprint for one in scans]
    known = KnownPhotos(measured)
    return [
        Unlabelled(encoder_crop(macula), macula.pictured_eye, fingerprint(macula.patch))
        for macula in read_maculae(folders)
        if macula.pictured_eye and known.recognise(augmented_hashes(macula.patch)) is None
    ]

"""Make a show from a folder, of its clearest photos of eyes that differ."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MaculaMapError, PhotoError
from maculamap.macula.findings import FindingId
from maculamap.photos.folders import photo_paths
from maculamap.progress import Track
from maculamap.signs.names import Sign
from maculamap_app.presentation.playlists import Playlist, Slide
from maculamap_app.presentation.subjects import Setting, are_alike, likeness_of

MAX_TRIED, MAX_EYES, MAX_ALIKE = 150, 6, 2
NO_CLEAR_PHOTO = "The folder has no photo that is clear enough for a show."
SHARP_ENOUGH = 2.5
"""Beyond this, more contrast is usually grain or glare."""
FINE_ENOUGH_PX = 260
"""The pixels across the macula. With fewer, as in a wide-field photo, the zoom ends in a blur."""
LEAST_CLARITY_SHARE = 0.65
"""The least share of the best photo's clarity. Variety is not worth a murkier photo."""


@dataclass(frozen=True, eq=False)
class _Candidate:
    slide: Slide
    signs: frozenset[Sign]
    has_oct: bool
    doubts: int
    clarity: float
    rise_um: float
    """How far its map lies above a healthy eye's, on average."""
    suspicion: float
    """How diseased it looks, even without a sign."""
    eye: object
    """Equal for photos of one identified patient's eye."""
    likeness: Array

    def repeats(self, other: "_Candidate") -> bool:
        return are_alike(self.likeness, other.likeness) or self.eye == other.eye


def show_from_folder(folder: Path, setting: Setting, track: Track) -> Playlist:
    """Up to `MAX_EYES` eyes. The second slide sets the least suspicious one beside the first.

    A large folder is sampled evenly. Raises MaculaMapError if no photo will do.
    """
    paths = photo_paths([folder])
    count = min(len(paths), MAX_TRIED)
    tried = [paths[n * len(paths) // count] for n in range(count)]
    found = (_candidate(path, setting) for path in track(tried, count, "Choosing eyes"))
    candidates = [one for one in found if one]
    if not candidates:
        raise MaculaMapError(NO_CLEAR_PHOTO)
    candidates = [one for one in candidates if not one.doubts] or candidates
    chosen = _varied(_clear([one for one in candidates if one.signs]))
    # A photo without signs may still be of a sick eye, so the least suspicious comes first.
    plain = sorted(
        _clear([one for one in candidates if not one.signs]), key=lambda one: one.suspicion
    )
    slides = [one.slide for one in chosen]
    if chosen and plain:
        slides = [slides[0], plain[0].slide.paired_with(slides[0]), *slides[1 : MAX_EYES - 1]]
    while not chosen and plain and len(slides) < MAX_EYES:
        slides.append(plain[0].slide)
        plain = [one for one in plain if not one.repeats(plain[0])]
    return Playlist(tuple(slides), loop=True)


def _clear(candidates: list[_Candidate]) -> list[_Candidate]:
    least = LEAST_CLARITY_SHARE * max((one.clarity for one in candidates), default=0)
    return [one for one in candidates if one.clarity >= least]


def _varied(candidates: list[_Candidate]) -> list[_Candidate]:
    """First a clear, swollen eye; then each time one with the signs least shown so far.

    Among those, an eye with an OCT comes first, and then the clearest.
    """
    chosen = sorted(candidates, key=lambda one: one.rise_um * one.clarity**2)[-1:]
    while 0 < len(chosen) < MAX_EYES:
        shown = Counter(sign for one in chosen for sign in one.signs)
        candidates = [
            one
            for one in candidates
            if not one.repeats(chosen[-1]) and min(map(shown.__getitem__, one.signs)) < MAX_ALIKE
        ]
        if not candidates:
            break
        chosen.append(
            min(
                candidates,
                key=lambda one: (
                    sum(shown[sign] for sign in one.signs),
                    not one.has_oct,
                    len(one.signs),
                    -one.clarity,
                ),
            )
        )
    return chosen


def _candidate(path: Path, setting: Setting) -> _Candidate | None:
    try:
        examination = setting.examine(path)
    except PhotoError:
        return None
    estimate, patient = examination.estimate, examination.patient
    if (
        estimate is None
        or examination.photo.has_writing
        or any(one.is_grave for one in estimate.findings)
    ):
        return None
    quality = estimate.macula.quality
    return _Candidate(
        slide=Slide.of_photo(path),
        signs=frozenset(estimate.signs),
        has_oct=bool(examination.review.oct and examination.review.oct.is_confirmed),
        doubts=sum(finding.id is not FindingId.UNFAMILIAR for finding in estimate.findings),
        clarity=min(quality.sharpness, SHARP_ENOUGH)
        * min(estimate.macula.crop.size_px / FINE_ENOUGH_PX, 1) ** 0.5
        * min(quality.brightness / 100, 1)
        * (1 - quality.dark_share)
        * (1 - quality.blank_share) ** 4,
        rise_um=float(np.nanmean(estimate.rise_um)),
        suspicion=estimate.signs.suspicion,
        eye=(patient, examination.eye) if patient and patient.is_identified else path,
        likeness=likeness_of(examination.photo),
    )

"""Read the photos of a dataset or a folder, and draw a study's cases from them.

Cases are drawn at random, from a list, or in equal numbers from each stratum.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import (
    FINGERPRINT_CROP_PX,
    KnownPhotos,
    augmented_hashes,
    fingerprint,
)
from maculamap.datasets.layout import PHOTOS, Problem, is_dataset
from maculamap.datasets.pairs import PAIR_GRID, Dataset, PlacedPair, open_dataset
from maculamap.errors import DatasetError, PhotoError, RefusalError, StudyError
from maculamap.evaluation.thickening import Threshold, threshold_of
from maculamap.files import printable
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import Corrections, Macula
from maculamap.macula.quality import ImageQuality
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Details
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Patch
from maculamap.photos.reading import load_photo, read_details
from maculamap.progress import Track
from maculamap.signs.encoding import CROP_PX
from maculamap.signs.model import find_signs
from maculamap.studies.design import MAX_CASES, Design, Strata, counted
from maculamap.studies.questions import Protocol
from maculamap.studies.tables import ListedCase
from maculamap.thickness.etdrs import EtdrsGrid, Sector

TRIES_FOR_PRACTICE = 10
"""How many unlisted patients are read for each practice case, as some will be of no use."""
STRATA = {
    Strata.THICKNESS: ("not thickened", "thickened"),
    Strata.SIGNS: ("no signs seen", "signs seen"),
}
UNREADABLE = "unreadable or refused"
FOR_PRACTICE = ListedCase(is_practice=True)


@dataclass(frozen=True)
class Content:
    """A candidate's crops, and what an OCT measured of it."""

    crop: Patch
    fine_crop: Patch
    truth_um: Array | None = None
    centre_um: float | None = None
    oct_device: str = ""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A usable photo. It holds no pixels."""

    path: Path
    patient: str
    eye_id: str
    fingerprint: str
    augmented_hashes: bytes
    is_identified: bool
    square: Square
    read: Callable[[], Content]
    """Raises DatasetError if its OCT cannot be read."""
    is_whole_photo: bool = True
    grid: EtdrsGrid = EtdrsGrid(FIELD_MM)  # noqa: RUF009
    pictured_eye: Eye | None = None
    warnings: tuple[str, ...] = ()
    quality: ImageQuality | None = None

    def seen_as(self, macula: Macula) -> "Candidate":
        """The candidate with the side, the warnings and the quality that the viewer would find."""
        eye, warnings = macula.pictured_eye, macula.warnings
        return replace(self, pictured_eye=eye, warnings=warnings, quality=macula.quality)


@dataclass(frozen=True)
class CaseSource:
    photos: Path
    """The folder that holds them."""
    candidates: list[Candidate]
    unusable: int
    description: str
    """For the report. It never has the folder's name, which may be a patient's."""
    has_oct: bool

    def name_of(self, path: Path) -> str:
        return printable(path.relative_to(self.photos).as_posix())


def photo_folder(source: Path) -> Path:
    return source / PHOTOS if is_dataset(source) else source


def protocol_for(source: Path) -> Protocol:
    """The first protocol that a source allows by itself: it has OCT maps, OCT values or neither."""
    if not is_dataset(source):
        return Protocol.PAPER
    has_maps = any(pair.oct_map for pair in open_dataset(source).listed)
    return Protocol.MASKED if has_maps else Protocol.THICKENING


def read_source(
    source: Path, pattern: NamePattern, design: Design, listed: Collection[Path], track: Track
) -> CaseSource:
    """Given a list, only the photos of a folder that bear on it are read."""
    if is_dataset(source):
        dataset = open_dataset(source)
        placed = dataset.place(track)
        pairs = on_all_cores(partial(_of_pair, dataset), placed)
        found = list(track(pairs, len(placed), "Checking photos"))
        total = len(dataset.listed)
        unusable = total - len(found)
        device = f"OCT device: {dataset.oct_device or 'not stated'}."
        about = " ".join([f"Data: a dataset of {total:,} pairs.", device, *dataset.credits])
    else:
        paths = list(photo_paths([source]))
        about = f"Data: a folder of {len(paths):,} photos."
        if listed:
            paths = _bearing_on(listed, paths, pattern, design)
        jobs = on_all_cores(partial(_of_photo, pattern), paths)
        found = [one for one in track(jobs, len(paths), "Reading photos") if one]
        unusable = len(paths) - len(found)
        if pattern.text and found and not any(one.is_identified for one in found):
            raise StudyError(f"The file-name pattern {pattern.text} finds a patient in no photo.")
    return CaseSource(photo_folder(source), found, unusable, about, is_dataset(source))


def _bearing_on(
    listed: Collection[Path], paths: Sequence[Path], pattern: NamePattern, design: Design
) -> list[Path]:
    """The photos of the list's patients, and of a few others for practice.

    A patient's unlisted photos count too, since a model may have learned from one of them.
    """
    patients = {path: _patient(path, pattern.apply(path, read_details(path))) for path in paths}
    wanted = {patient for path, patient in patients.items() if path in listed}
    others = sorted(set(patients.values()) - wanted)
    tries = 0 if design.needs_reference else TRIES_FOR_PRACTICE * design.practice_cases
    drawn = np.random.default_rng(design.seed).permutation(len(others))[:tries]
    wanted |= {others[index] for index in drawn}
    return [path for path in paths if patients[path] in wanted]


def _patient(path: Path, details: Details) -> str:
    return details.patient.key if details.patient else f"file:{path}"


def _of_pair(dataset: Dataset, placed: PlacedPair) -> Candidate:
    candidate = Candidate(
        *(placed.listed.photo, placed.patient, placed.eye_id),
        *(placed.fingerprint, placed.augmented_hashes, bool(placed.listed.patient)),
        *(placed.square, partial(_read_pair, dataset, placed), placed.is_whole_photo),
    )
    if placed.is_whole_photo:
        # The viewer takes the side from the disc, and warns of a poor photo. A pair keeps neither.
        with suppress(PhotoError, RefusalError):
            corrections = placed.listed.corrections or Corrections()
            return candidate.seen_as(find_macula(load_photo(placed.listed.photo), corrections))
    return candidate


def _read_pair(dataset: Dataset, placed: PlacedPair) -> Content:
    pair = dataset.read(placed)
    if isinstance(pair, Problem):
        raise DatasetError(f"{pair.file}: {pair.message}")
    truth_um, centre_um = pair.truth_um, pair.truth_sectors_um.get(Sector.CENTRE)
    return Content(
        pair.crop, pair.fine_crop, truth_um if pair.oct_map else None, centre_um, pair.oct_device
    )


def _of_photo(pattern: NamePattern, path: Path) -> Candidate | None:
    try:
        photo = load_photo(path)
        macula = find_macula(photo)
    except (PhotoError, RefusalError):
        return None
    details, crop = pattern.apply(path, photo.details), macula.patch_at(FINGERPRINT_CROP_PX)
    patient = _patient(path, details)
    return Candidate(
        *(path, patient, f"{patient}/{macula.pictured_eye}"),
        *(fingerprint(crop), augmented_hashes(crop), details.patient is not None),
        *(macula.crop, partial(_read_photo, path, macula.crop)),
        grid=EtdrsGrid(macula.field_mm, *macula.fovea_place),
    ).seen_as(macula)


def _read_photo(path: Path, square: Square) -> Content:
    photo = load_photo(path)
    return Content(photo.patch(square, PAIR_GRID.size_px), photo.patch(square, CROP_PX))


@dataclass(frozen=True)
class DrawnCase:
    candidate: Candidate
    listed: ListedCase
    has_oct_map: bool
    centre_um: float | None
    threshold: Threshold | None
    """What its centre was held against; None where the list says whether it is thickened."""
    is_thickened: bool | None
    stratum: str = ""


@dataclass(frozen=True)
class Selection:
    cases: list[DrawnCase]
    practice: list[DrawnCase]
    spare: list[DrawnCase]
    """Further eyes, drawn in the same way, whose estimates can be a masked study's controls."""
    sentences: list[str]


def with_listed_patients(source: CaseSource, listed: Mapping[Path, ListedCase]) -> CaseSource:
    """The source with the list's patients, for photos that name none themselves."""

    def named(one: Candidate) -> Candidate:
        patient = listed.get(one.path, ListedCase()).patient
        if patient and not one.is_identified:
            eye_id = f"list:{patient}/{one.pictured_eye}" if one.pictured_eye else one.eye_id
            return replace(one, patient=f"list:{patient}", eye_id=eye_id, is_identified=True)
        return one

    return replace(source, candidates=[named(one) for one in source.candidates])


def select(
    source: CaseSource,
    listed: Mapping[Path, ListedCase],
    is_fair: Callable[[Candidate], bool],
    design: Design,
    rng: np.random.Generator,
    track: Track,
) -> Selection:
    """`is_fair` says whether the models may be graded on a photo. `listed` may be empty."""
    pool = [one for one in source.candidates if one.path in listed or not listed]
    fair = [one for one in pool if is_fair(one)]
    shuffled = [fair[index] for index in rng.permutation(len(fair))]
    eyes = shuffled if listed else _one_visit_per_eye(shuffled)
    left_out = Counter(
        {
            UNREADABLE: len(listed) - len(pool) if listed else source.unusable,
            "of patients that a model learned from": len(pool) - len(fair),
            "other visits or copies of an eye": len(fair) - len(eyes),
        }
    )

    def usable(candidates: Iterable[Candidate]) -> Iterator[DrawnCase]:
        for one in candidates:
            found = _case(one, listed.get(one.path, ListedCase()), design)
            if isinstance(found, DrawnCase):
                yield found
            else:
                left_out[found] += 1

    practice = list(usable(one for one in eyes if listed and listed[one.path].is_practice))
    others = [one for one in eyes if not (listed and listed[one.path].is_practice)]
    if design.strata is Strata.NONE:
        queue = usable(others)
    else:
        queue = _in_turn(usable(track(others, len(others), "Sorting into strata")), design)
    more_practice = max(design.practice_cases - len(practice), 0)
    if listed and (source.has_oct or not design.needs_reference):
        unlisted = (_case(o, FOR_PRACTICE, design) for o in _unlisted(source, pool, is_fair, rng))
        practice += islice((one for one in unlisted if isinstance(one, DrawnCase)), more_practice)
        more_practice = max(design.practice_cases - len(practice), 0)
    drawn = list(islice(queue, (design.cases or MAX_CASES) + more_practice))
    count = design.cases or max(len(drawn) - more_practice, 1)
    reasons = "; ".join(f"{number} {reason}" for reason, number in left_out.items() if number)
    omitted = f"Photos left out: {reasons or 'none'}."
    if len(drawn) < count + more_practice:
        also = f" and {more_practice} for practice" if more_practice else ""
        raise StudyError(
            f"There are {len(drawn)} eyes to draw from, too few for {count} cases{also}. {omitted}"
        )
    cases = drawn[:count]
    how = (
        f"{count} of the {len(listed)} photos on the coordinator's list are scored."
        if listed
        else f"{count} of {len(eyes)} eyes were drawn at random, one visit each."
    )
    # Strata were drawn in turn, and a case's number must not tell of its own.
    cases = [cases[index] for index in rng.permutation(count)]
    sentences = [how, omitted, *_about(cases, design)]
    spare = list(islice(queue, 2 * count if design.protocol is Protocol.MASKED else 0))
    return Selection(cases, practice + drawn[count:], spare, sentences)


def _one_visit_per_eye(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The first photo of each eye. A copy under another name counts once."""
    drawn: dict[str, Candidate] = {}
    photos = KnownPhotos()
    for candidate in candidates:
        if candidate.eye_id not in drawn and photos.find(candidate.fingerprint) is None:
            drawn[candidate.eye_id] = candidate
            photos.add(candidate.fingerprint)
    return list(drawn.values())


def _unlisted(
    source: CaseSource,
    listed: Sequence[Candidate],
    is_fair: Callable[[Candidate], bool],
    rng: np.random.Generator,
) -> list[Candidate]:
    """Other patients' eyes, for practice, so that it takes none of the chosen cases."""
    patients, photos = {one.patient for one in listed}, KnownPhotos([o.fingerprint for o in listed])
    shuffled = (source.candidates[index] for index in rng.permutation(len(source.candidates)))
    others = (o for o in shuffled if o.patient not in patients and is_fair(o))
    return _one_visit_per_eye([one for one in others if photos.find(one.fingerprint) is None])


def _case(candidate: Candidate, listed: ListedCase, design: Design) -> DrawnCase | str:
    """The case, or the reason that this design cannot use it."""
    try:
        content = candidate.read()
    except DatasetError:
        return UNREADABLE
    if design.protocol is Protocol.MASKED and content.truth_um is None:
        return "without an OCT map"
    threshold, is_thickened = _reference(content, listed, design)
    if design.needs_reference and is_thickened is None:
        return "without an OCT's central thickness or a reference answer"
    stratum = listed.stratum
    if design.strata in STRATA:
        by_signs = design.strata is Strata.SIGNS
        stratum = STRATA[design.strata][
            bool(find_signs(content.fine_crop) if by_signs else is_thickened)
        ]
    elif design.strata is Strata.LIST and not stratum and not listed.is_practice:
        return "without a stratum on the list"
    has_map = content.truth_um is not None
    return DrawnCase(
        candidate, listed, has_map, content.centre_um, threshold, is_thickened, stratum
    )


def _reference(
    content: Content, listed: ListedCase, design: Design
) -> tuple[Threshold | None, bool | None]:
    """The threshold that was used, if any, and whether the centre is thickened."""
    if design.protocol is Protocol.THICKENING and listed.reference is not None:
        return None, bool(listed.reference)
    if content.centre_um is None or not design.needs_reference:
        return None, None
    threshold = threshold_of(content.oct_device)
    if design.threshold_um:
        threshold = Threshold(design.threshold_um, "the coordinator's own")
    return threshold, round(content.centre_um) >= threshold.um


def _in_turn(cases: Iterable[DrawnCase], design: Design) -> Iterator[DrawnCase]:
    """One case of each stratum in turn. Raises StudyError unless each can give its share."""
    groups = defaultdict(list, {name: list[DrawnCase]() for name in STRATA.get(design.strata, ())})
    for case in cases:
        groups[case.stratum].append(case)
    fewest = min(map(len, groups.values()), default=0)
    most = fewest * len(groups) + sum(len(group) > fewest for group in groups.values())
    if not fewest or (design.cases or 0) > most:
        sizes = ", ".join(f"{len(group)} {name}" for name, group in groups.items()) or "none"
        raise StudyError(
            f"The strata allow at most {counted(fewest * len(groups), 'case')} in equal numbers. "
            f"The eyes to draw from are: {sizes}."
        )
    in_turn = (case for case in chain(*zip_longest(*groups.values())) if case)
    return in_turn if design.cases else islice(in_turn, fewest * len(groups))


def _about(cases: Sequence[DrawnCase], design: Design) -> Iterator[str]:
    if design.strata is not Strata.NONE:
        counts = sorted(Counter(case.stratum for case in cases).items())
        sizes = ", ".join(f"{stratum}: {count}" for stratum, count in counts)
        yield f"The strata were drawn in equal numbers ({sizes}), which is not the data's own mix."
    for threshold in dict.fromkeys(case.threshold for case in cases if case.threshold):
        yield (
            f"A centre is thickened where the OCT measured {threshold.um:g} µm or more. "
            f"The threshold is {threshold.source}."
        )
    if design.protocol is Protocol.THICKENING:
        if given := sum(case.threshold is None for case in cases):
            yield f"For {counted(given, 'case')}, the coordinator's list gave the reference."
        thickened = sum(bool(case.is_thickened) for case in cases)
        yield f"Thickened: {thickened} of {counted(len(cases), 'case')}."
    if again := len(cases) - len(_one_visit_per_eye([case.candidate for case in cases])):
        yield f"{again} of the cases seem to be another visit or a copy of another case's eye."
    if unnamed := sum(not case.candidate.is_identified for case in cases):
        yield f"{unnamed} of the cases name no patient, so each counts as one; some may be one eye."

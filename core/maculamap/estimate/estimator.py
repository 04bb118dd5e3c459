"""From a photo to an Estimate: the one path that the viewer, the command line and Python share."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.devices import Device, on_device
from maculamap.bundles.manifest import Calibration
from maculamap.errors import PhotoError, RefusalError
from maculamap.estimate.hatching import SLIGHT_RISE_UM, hatching
from maculamap.estimate.maps import Maps, compose_maps
from maculamap.estimate.model import BUNDLED, Model, load_model
from maculamap.estimate.outputs import Output
from maculamap.estimate.readings import (
    GRID,
    Reading,
    calibrated_readings,
    region_means,
    region_name,
)
from maculamap.geometry.laterality import Eye
from maculamap.macula.findings import Finding, FindingId
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import Corrections, Macula
from maculamap.parallel import on_all_cores
from maculamap.photos.folders import photo_paths
from maculamap.photos.reading import PhotoSource, load_photo
from maculamap.signs.model import find_signs
from maculamap.signs.names import Sign
from maculamap.signs.signs import Signs
from maculamap.thickness.etdrs import Sector

UNFAMILIAR = Finding(FindingId.UNFAMILIAR, "The photo is unlike those that the model learned from.")
FOR_SCREENING = (
    "This narrow interval is for screening. It does not hold for a patient with symptoms."
)
PICTURE_PX = 384


@dataclass(frozen=True, repr=False)
class Estimate(Maps):
    """The maps of one macula, with its signs, and with where they came from.

    Maps are in µm, shaped (128, 128) over the crop, lie as the photo does, and are NaN where it
    shows no retina: `thickness_um`, the 90% interval `low_um` to `high_um`, and `rise_um` above a
    healthy eye. `stages_um` is (3, 128, 128), with the map of each U-Net.
    """

    enhanced: Array
    """The picture that the generator saw."""
    macula: Macula
    model: Model
    findings: tuple[Finding, ...]
    signs: Signs
    hatched: Array
    """True where the macula is diseased and its thickness cannot be told. The values stay."""
    interval_note: str = ""
    """What must be said beside the intervals where they are the narrow ones, and otherwise ""."""
    file_name: str = ""
    """The photo's, where `Estimator` read it from a file."""

    def __repr__(self) -> str:
        return f"Estimate({self._caption}, {self.signs.headline.lower()})"

    def _repr_png_(self) -> bytes:
        """What a notebook shows: the photo's signs, the map and every caution."""
        from maculamap.estimate.picture import picture_png

        crop = self.macula.photo.anonymous_patch(self.macula.crop, PICTURE_PX)
        cautions = [*self.warnings, f"{self.caveat} {self.model.label}."]
        return picture_png(
            crop, self.signs, self.thickness_um, self.hatched, self._caption, cautions
        )

    @property
    def _caption(self) -> str:
        centre = self._readings.get(Sector.CENTRE)
        value = f"centre estimated at {centre.text}" if centre else "no central value"
        return f"{self.macula.eye or 'Eye unknown'}, {value}"

    @property
    def caveat(self) -> str:
        """The model's caveat, with the note on a narrow interval."""
        return f"{self.model.caveat} {self.interval_note}".rstrip()

    @property
    def swelling_score(self) -> float:
        """From 0 to 1: how much the photo looks like those of swollen maculae."""
        return self.signs.swelling_score

    @property
    def exudate_mm(self) -> float | None:
        """The distance from the fovea to the nearest marked hard exudate, if the crop has any."""
        return self.signs.exudate_mm

    @property
    def hatched_share(self) -> float:
        """The share of the map's values that are hatched."""
        return float(self.hatched.sum() / max(np.isfinite(self.thickness_um).sum(), 1))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The sentence of each finding."""
        return tuple(finding.message for finding in self.findings)

    def readings(self) -> dict[str, Reading]:
        """The reading of each `Sector`, and under GRID of all nine.

        Sectors that are too blank are left out, and a misplaced crop has none at all.
        """
        return dict(self._readings)

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        if self.macula.grid is None:
            return {}
        rings = self.model.manifest.calibration.rings
        readings = calibrated_readings(self, self.macula.grid, rings)
        has_skill = set(filter(self._beats_average_eye, readings))
        if self.rule_um is not None:
            rises_um = region_means(self.rule_um, self.macula.grid)
            has_skill = {region for region in has_skill if rises_um[region] < SLIGHT_RISE_UM}
        return {
            region: replace(reading, range_only=region not in has_skill)
            for region, reading in readings.items()
        }

    def sectors(self) -> dict[str, Reading]:
        """The ETDRS sectors by their clinical names, such as `inner_nasal`."""
        return {
            region_name(region, self.macula.directions_eye): reading
            for region, reading in self.readings().items()
            if region != GRID
        }

    def _beats_average_eye(self, region: str) -> bool:
        pictured = self.macula.pictured_eye
        eyes = [pictured] if pictured else list(Eye)
        names = [region_name(region, eye) for eye in eyes]
        measured = self.model.manifest.figures.sectors
        return all(name in measured and measured[name].error.beats_average_eye for name in names)


def estimate_macula(macula: Macula, model: Model) -> Estimate:
    """The signs of a macula, and the maps that this model gives it."""
    signs, generator, calibration = find_signs(macula), model.generator, model.manifest.calibration
    # Lesions add to the contrast that `sharpness` measures, whatever the camera.
    ignored = {"sharpness"} if Sign.VASCULAR in signs else set()
    unfamiliar = (UNFAMILIAR,) if model.unfamiliar_measures(macula.quality) - ignored else ()
    findings = *macula.findings, *unfamiliar
    crop = macula.patch if generator.is_encoded else macula.patch_at(generator.input_px)
    enhanced, output = generator.run(crop, signs)
    output = replace(output, doubt=1.0) if findings else output
    inside = macula.patch_at(model.grid.size_px).inside
    maps = compose_maps(
        output, model.templates, calibration, inside, macula.pictured_eye, macula.field_mm
    )
    return Estimate(
        **vars(maps),
        enhanced=enhanced,
        macula=macula,
        model=model,
        findings=findings,
        signs=signs,
        hatched=hatching(signs, maps.rise_um),
        interval_note=interval_note(output, calibration),
    )


def interval_note(output: Output, calibration: Calibration) -> str:
    return FOR_SCREENING if calibration.screening_um and output.doubt < 1 else ""


class Outcome(NamedTuple):
    """What became of one of many photos: its estimate, or the reason why it has none."""

    source: PhotoSource
    estimate: Estimate | None
    error: PhotoError | RefusalError | None


class Estimator:
    """Holds a model, and estimates any number of photos with it, from any thread.

    Args:
        model: "bundled", or the folder of a model that `maculamap train` wrote.
        device: "auto", "cpu" or "gpu".

    Raises:
        BundleError: The folder holds no thickness model, or a damaged one.
    """

    def __init__(self, model: str | Path = BUNDLED, device: str = Device.AUTO) -> None:
        self.model, self.device = load_model(model), Device(device)

    def estimate(self, source: PhotoSource, corrections: Corrections | None = None) -> Estimate:
        """Estimate one photo.

        Args:
            source: A photo's path, or its 8-bit RGB pixels, shaped (rows, columns, 3).
            corrections: The crop, marks, eye or turn to use in place of the program's own.

        Returns:
            The photo's maps in µm, with their intervals, its signs and any warnings.

        Raises:
            PhotoError: The file cannot be read as a photo.
            RefusalError: The photo shows no macula that can be estimated.
        """
        with on_device(self.device):
            estimate = estimate_macula(find_macula(load_photo(source), corrections), self.model)
        if isinstance(source, str | os.PathLike):
            return replace(estimate, file_name=Path(source).name)
        return estimate

    def estimate_many(
        self,
        sources: Iterable[PhotoSource] | str | os.PathLike[str],
        corrections: Corrections | None = None,
    ) -> Iterator[Outcome]:
        """Estimate these photos, or all in a folder, on every core.

        Yields:
            An `Outcome` for each photo, in order. A photo's error is given there, and not raised.
        """
        if isinstance(sources, str | os.PathLike):
            sources = photo_paths([Path(sources)])

        def outcome(source: PhotoSource) -> Outcome:
            try:
                return Outcome(source, self.estimate(source, corrections), None)
            except (PhotoError, RefusalError) as error:
                # Its traceback would keep the whole photo in memory.
                return Outcome(source, None, error.with_traceback(None))

        return on_all_cores(outcome, sources)

    def __repr__(self) -> str:
        return f"Estimator({self.model.manifest.name!r}, device={self.device.value!r})"

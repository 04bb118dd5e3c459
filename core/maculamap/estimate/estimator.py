"""From a photo to an Estimate: the one path that the viewer, the command line and Python share."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from maculamap.arrays import Array
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LandmarkManifest
from maculamap.bundles.runners import Device, Network, load_network
from maculamap.estimate.maps import Maps, compose_maps
from maculamap.estimate.model import BUNDLED, Model, load_model
from maculamap.estimate.readings import GRID, Reading, calibrated_readings, region_name
from maculamap.geometry.laterality import Eye
from maculamap.macula.detection import Detection, detect_landmarks
from maculamap.macula.placement import Corrections, Macula, place_macula
from maculamap.macula.quality import judge_photo
from maculamap.photos.photo import Photo
from maculamap.photos.reading import PhotoSource, load_photo
from maculamap_resources import LANDMARK_MODEL

UNFAMILIAR = "The photo is unlike those that the model learned from."


@dataclass(frozen=True)
class Estimate(Maps):
    """The maps of one macula, with where they came from."""

    enhanced: Array
    """The picture that the generator saw."""
    macula: Macula
    model: Model
    warnings: tuple[str, ...]

    def readings(self) -> dict[str, Reading]:
        """By `Sector`, and under GRID for all nine.

        Sectors that are too blank are left out, and a misplaced crop has none at all.
        """
        return dict(self._readings)

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        if self.macula.grid is None:
            return {}
        rings = self.model.manifest.calibration.rings
        readings = calibrated_readings(self, self.macula.grid, rings)
        return {
            region: replace(reading, range_only=not self._beats_average_eye(region))
            for region, reading in readings.items()
        }

    def sectors(self) -> dict[str, Reading]:
        """The ETDRS sectors by their clinical names, such as `inner_nasal`."""
        return {
            region_name(region, self.macula.eye): reading
            for region, reading in self.readings().items()
            if region != GRID
        }

    def _beats_average_eye(self, region: str) -> bool:
        pictured = self.macula.pictured_eye
        eyes = [pictured] if pictured else list(Eye)
        names = [region_name(region, eye) for eye in eyes]
        measured = self.model.manifest.figures.sectors
        return all(name in measured and measured[name].error.beats_average_eye for name in names)


@cache
def bundled_finder() -> Network:
    return load_network(open_bundle(LANDMARK_MODEL, LandmarkManifest), Device.CPU)


def estimate_macula(macula: Macula, model: Model) -> Estimate:
    enhanced, output = model.run(macula.patch)
    calibration = model.manifest.calibration
    maps = compose_maps(output, model.eyes, calibration, macula.patch.inside, macula.pictured_eye)
    unfamiliar = () if model.is_familiar_with(macula.look) else (UNFAMILIAR,)
    return Estimate(
        **vars(maps),
        enhanced=enhanced,
        macula=macula,
        model=model,
        warnings=(*macula.warnings, *unfamiliar),
    )


def survey(photo: Photo, corrections: Corrections | None = None) -> Detection:
    if corrections and corrections.whole and not photo.has_aperture:
        return Detection(None, None, judge_photo(photo))
    return detect_landmarks(photo, bundled_finder())


def find_macula(photo: Photo, corrections: Corrections | None = None) -> Macula:
    return place_macula(photo, survey(photo, corrections), corrections or Corrections())


class Estimator:
    """Holds a model, and estimates any number of photos with it, from any thread."""

    def __init__(self, model: str | Path = BUNDLED, device: str = Device.AUTO) -> None:
        self.model = load_model(model, device)

    def estimate(self, source: PhotoSource, corrections: Corrections | None = None) -> Estimate:
        """Raises PhotoError for an unreadable file, and RefusalError for an unusable photo."""
        return estimate_macula(find_macula(load_photo(source), corrections), self.model)

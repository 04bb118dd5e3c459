"""Find a photo's macula with the bundled finder."""

from functools import cache

from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LandmarkManifest
from maculamap.bundles.runners import Network, load_network
from maculamap.macula.detection import Detection, detect_landmarks
from maculamap.macula.placement import Corrections, Macula, place_macula
from maculamap.macula.quality import judge_photo
from maculamap.photos.photo import Photo
from maculamap_resources import LANDMARK_MODEL


@cache
def bundled_finder() -> Network:
    return load_network(open_bundle(LANDMARK_MODEL, LandmarkManifest))


def detect(photo: Photo, corrections: Corrections | None = None) -> Detection:
    """The slow half of `find_macula`, which need not be repeated while the user moves the crop."""
    turn = (corrections := corrections or Corrections()).turn
    if corrections.whole and not photo.has_aperture:
        return Detection(turn.apply(photo), turn, fault=judge_photo(photo))
    return detect_landmarks(photo, bundled_finder(), turn)


def find_macula(photo: Photo, corrections: Corrections | None = None) -> Macula:
    """The 7 mm around a photo's fovea, with its eye, scale and warnings.

    Raises RefusalError if the photo cannot be estimated, unless `corrections` place the crop.
    """
    return place_macula(detect(photo, corrections), corrections or Corrections())

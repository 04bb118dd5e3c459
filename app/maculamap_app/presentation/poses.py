"""Where everything in a frame stands. A show moves by blending one pose into the next."""

from dataclasses import dataclass

from maculamap_app.presentation.playlists import StepKind


@dataclass(frozen=True)
class Pose:
    """How far each movement has gone, from 0 to 1."""

    zoom: float = 0
    """From the whole photo to the crop."""
    fovea: float = 0
    disc: float = 0
    outline: float = 0
    """The crop's square on the whole photo."""
    enhanced: float = 0
    signs: float = 0
    network: float = 0
    stage: float = 0
    """Counts the U-Nets that the map has passed, and one more for the estimate."""
    tilt: float = 0
    height: float = 0
    colours: float = 0
    """From the photo to the map's colours."""
    interval: float = 0
    centre: float = 0
    """The central thickness, written with its interval."""
    cut: float = 0
    """How much of the map is cut away, from its inferior edge."""
    profile: float = 0
    apart: float = 0
    """From one macula to two side by side."""
    facing: float = 0
    """How far the view has come round and down, to face a cut."""

    def towards(self, other: "Pose", share: float) -> "Pose":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Pose(*(start * (1 - share) + end * share for start, end in pairs))


@dataclass(frozen=True)
class Step:
    """One caption, and the movements that go with it."""

    kind: StepKind
    caption: str
    note: str
    """A smaller line under the caption, for those who stop."""
    moves: tuple[tuple[float, Pose], ...]
    """Each takes so many seconds to reach its pose, at the usual pace."""
    rest_s: float

    @property
    def last_pose(self) -> Pose:
        return self.moves[-1][1]

    @property
    def moving_s(self) -> float:
        return sum(seconds for seconds, _ in self.moves)

    @property
    def is_wide(self) -> bool:
        """Whether its pictures take the whole width, so that the caption stands above them."""
        return bool(self.last_pose.network or self.last_pose.apart)

    def pose_at(self, seconds: float, start: Pose) -> Pose:
        for length_s, pose in self.moves:
            if seconds < length_s:
                return start.towards(pose, eased(seconds, 0, length_s))
            seconds, start = seconds - length_s, pose
        return start


def eased(value: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`, slowly at both."""
    share = min(max((value - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)

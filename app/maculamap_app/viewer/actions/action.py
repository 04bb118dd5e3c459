"""The two kinds of action, and the conditions that many share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

Target = TypeVar("Target")
Condition = Callable[[ViewerModel], bool]


@dataclass(frozen=True)
class _Action(Generic[Target]):
    id: str
    title: str
    run: Callable[[Target], object]
    is_enabled: Condition | None = None
    is_checked: Condition | None = None
    needs_one_eye: bool = False
    """Whether it works on the page for one eye, so that the active one of two is enlarged."""


class Action(_Action[ViewerModel]):
    """Something that a user can do, which changes the `ViewerModel`."""


class WindowAction(_Action[Window]):
    """An action that needs widgets: it opens a dialog, moves the focus or saves a view."""


AnyAction = Action | WindowAction


def has_photo(viewer: ViewerModel) -> bool:
    return any(session.examination for session in viewer.sessions)


def has_visits(viewer: ViewerModel) -> bool:
    return bool(viewer.visits.rows)


def has_estimate(viewer: ViewerModel) -> bool:
    return any(session.estimate for session in viewer.sessions)

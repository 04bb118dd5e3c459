"""An observable value, which is how linked views stay in step."""

from dataclasses import replace
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal

Value = TypeVar("Value")


class State(QObject, Generic[Value]):
    """Holds a frozen dataclass, and signals when it is replaced by a different one."""

    changed = Signal()

    def __init__(self, value: Value, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.value = value

    def set(self, value: Value) -> None:
        if value != self.value:
            self.value = value
            self.changed.emit()

    def update(self, **changes: Any) -> None:
        current: Any = self.value
        self.set(replace(current, **changes))

    def is_on(self, field: str) -> bool:
        return bool(getattr(self.value, field))

    def toggle(self, field: str) -> None:
        self.update(**{field: not self.is_on(field)})

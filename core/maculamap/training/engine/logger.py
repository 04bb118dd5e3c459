"""Curves and sample pictures for TensorBoard."""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from maculamap.arrays import Array


class TensorBoardLogger:
    """The log of one fit, whose phases follow each other on one axis of steps."""

    def __init__(self, logs: Path, label: str) -> None:
        self.label = label
        self.step = 0
        self._writer = tf.summary.create_file_writer(str(logs / label))

    def curves(self, values: Mapping[str, float]) -> None:
        with self._writer.as_default(self.step):
            for name, value in values.items():
                tf.summary.scalar(name, value)

    def picture(self, name: str, rgb: Array, description: str) -> None:
        with self._writer.as_default(self.step):
            tf.summary.image(name, rgb[None], description=description)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

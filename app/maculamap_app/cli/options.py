"""Options that several commands share."""

from pathlib import Path

import click

from maculamap.bundles.runners import Device
from maculamap.estimate.model import BUNDLED

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

model_option = click.option(
    "--model",
    default=BUNDLED,
    metavar="DIR",
    help="A model's folder, or bundled.",
    show_default=True,
)
device_option = click.option(
    "--device",
    type=click.Choice([device.value for device in Device], case_sensitive=False),
    default=Device.AUTO.value,
    show_default=True,
)

"""Options and checks that several commands share."""

from pathlib import Path

import click

from maculamap.bundles.runners import Device
from maculamap.estimate.model import BUNDLED
from maculamap_app.runtime.display import WITHOUT_A_WINDOW, has_display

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


def require_display() -> None:
    if not has_display():
        raise click.ClickException(f"There is no display for a window; {WITHOUT_A_WINDOW}")

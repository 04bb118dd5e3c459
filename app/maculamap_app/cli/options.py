"""Options and checks that several commands share."""

from pathlib import Path

import click

from maculamap.bundles.devices import Device, set_default_device
from maculamap.estimate.model import BUNDLED
from maculamap_app.runtime.startup import WITHOUT_A_WINDOW, has_display

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

model_option = click.option(
    "--model",
    default=BUNDLED,
    metavar="DIR",
    help="A model's folder, or bundled.",
    show_default=True,
)
DEVICES = click.Choice(Device, case_sensitive=False)
DEVICE_HELP = "Where the networks run. auto takes a GPU in a long job, if that is faster."
device_option = click.option(
    "--device",
    type=DEVICES,
    default=Device.AUTO.value,
    callback=lambda _context, _option, device: set_default_device(device),
    expose_value=False,
    help=DEVICE_HELP,
    show_default=True,
)


def require_display() -> None:
    if not has_display():
        raise click.ClickException(f"There is no display for a window; {WITHOUT_A_WINDOW}")

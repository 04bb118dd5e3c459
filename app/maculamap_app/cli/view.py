"""`maculamap [PHOTO_OR_FOLDER ...]`"""

from pathlib import Path

import click

from maculamap.estimate.model import load_model
from maculamap_app.cli.options import device_option, model_option, require_display


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@model_option
@device_option
def view(paths: tuple[Path, ...], model: str, device: str) -> None:
    """Open the viewer on photos or folders."""
    require_display()
    from maculamap_app.viewer.launch import run_viewer

    run_viewer(paths, load_model(model, device))

"""`maculamap [PHOTO_OR_FOLDER ...]`"""

from pathlib import Path

import click

from maculamap.estimate.model import load_model
from maculamap_app.cli.options import device_option, model_option, require_display
from maculamap_app.runtime.startup import loading


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@model_option
@device_option
def view(paths: tuple[Path, ...], model: str, device: str) -> None:
    """Open the viewer on photos or folders. Without --model, it has the model last chosen in it."""
    require_display()
    with loading():
        from maculamap_app.desktop.launch import run_viewer

    source = click.get_current_context().get_parameter_source("model")
    is_named = source is not click.core.ParameterSource.DEFAULT
    run_viewer(paths, load_model(model, device) if is_named else None, device)

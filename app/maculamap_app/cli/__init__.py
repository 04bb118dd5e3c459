"""The `maculamap` command. A subcommand is imported when it is called, and no other is."""

from importlib import import_module
from typing import Any

import click

from maculamap.errors import MaculaMapError
from maculamap.installation import why_no_training
from maculamap_app.runtime.faults import explain, reporting_faults
from maculamap_app.runtime.startup import prepare_process

NEED_TENSORFLOW = ("train", "compare")

COMMANDS = (
    "view",
    "predict",
    "pacs",
    "present",
    "dataset",
    "train",
    "evaluate",
    "compare",
    "study",
    "doctor",
)
"""Each is the function of that name, in this package's module of that name or in `train`."""


class WrongCall(click.ClickException):
    exit_code = 2


class InternalError(click.ClickException):
    exit_code = 70
    """EX_SOFTWARE, so that a script can tell it from a refused photo."""


class _Commands(click.Group):
    """The command group. Anything that does not start with a command's name is for the viewer."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        prepare_process()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "train" if cmd_name in NEED_TENSORFLOW else cmd_name
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*COMMANDS, *ctx.help_option_names, "--version"):
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command. A failure ends it with one sentence, and an exit code that says why."""
        try:
            with reporting_faults(lambda sentence: InternalError(sentence).show()):
                return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            failure = WrongCall if isinstance(error, MaculaMapError | OSError) else InternalError
            sentence = explain(error)
            if ctx.meta.get("prints_events"):
                from maculamap.training.events import Failed, event_line

                click.echo(event_line(Failed(sentence)))
            raise failure(sentence) from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PHOTO_OR_FOLDER ... | COMMAND ...]",
)
@click.version_option(package_name="maculamap")
def main() -> None:
    """Estimate the macula's thickness from a colour fundus photo. For research use.

    Without a command, opens the viewer.
    """
    if click.get_current_context().invoked_subcommand in NEED_TENSORFLOW and why_no_training():
        raise WrongCall(why_no_training())

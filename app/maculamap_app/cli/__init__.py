"""The `maculamap` command. A subcommand is imported when it is called, and no other is."""

from importlib import import_module
from typing import Any

import click

from maculamap_app.cli.failures import check_is_installed, failing_in_one_sentence
from maculamap_app.runtime.startup import prepare_process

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
"""Each is the function of that name, in this package's module of that name."""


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
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*COMMANDS, *ctx.help_option_names, "--version"):
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with failing_in_one_sentence():
            return super().invoke(ctx)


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
    check_is_installed(click.get_current_context().invoked_subcommand)

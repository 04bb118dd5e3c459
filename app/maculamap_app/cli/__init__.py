"""The `maculamap` command. Each subcommand imports what it needs when it runs."""

from typing import Any

import click

from maculamap_app.cli.doctor import doctor
from maculamap_app.cli.evaluate import evaluate
from maculamap_app.cli.failures import check_is_installed, failing_in_one_sentence
from maculamap_app.cli.predict import predict
from maculamap_app.cli.study import study
from maculamap_app.cli.train import train
from maculamap_app.cli.view import view


class _Commands(click.Group):
    """Anything that does not start with a command's name is for the viewer."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, *ctx.help_option_names, "--version"):
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with failing_in_one_sentence():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[view, predict, train, evaluate, study, doctor],
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[PHOTO_OR_FOLDER ... | COMMAND ...]",
)
@click.version_option(package_name="maculamap")
def main() -> None:
    """Estimate the macula's thickness from a colour fundus photo. For research use.

    Without a command, opens the viewer.
    """
    check_is_installed(click.get_current_context().invoked_subcommand)

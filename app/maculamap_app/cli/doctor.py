"""`maculamap doctor`"""

import click

from maculamap_app.cli.options import model_option
from maculamap_app.doctor.checks import CheckStatus, check_everything, versions
from maculamap_app.runtime.faults import log_path

SUBJECT_WIDTH, VERDICT_WIDTH = 24, 8


@click.command()
@model_option
@click.option("--draw-surface", is_flag=True, hidden=True)
def doctor(model: str, draw_surface: bool) -> None:
    """Check this install: versions, models, the manual, the sample photo, GPU, archive and OpenGL.

    Exits with 1 if a check failed. Having no display, OpenGL, GPU or archive is only a note.
    """
    if draw_surface:
        from maculamap_app.doctor.surface_trial import why_no_surface

        if problem := why_no_surface():
            raise click.ClickException(problem)
        return

    for name, version in versions().items():
        _show(name, version)
    _show("Log of faults", str(log_path()) if log_path().exists() else "none written")
    click.echo()
    failed = []
    for finding in check_everything(model):
        _show(finding.subject, f"{finding.verdict:{VERDICT_WIDTH}}{finding.text}")
        if finding.verdict is CheckStatus.FAILED:
            failed.append(finding.subject)
    click.echo(f"\nFailed: {', '.join(failed)}." if failed else "\nNo check failed.")
    click.get_current_context().exit(1 if failed else 0)


def _show(subject: str, text: str) -> None:
    click.echo(f"{subject:{SUBJECT_WIDTH}}{text}".replace("\n", "\n" + " " * SUBJECT_WIDTH))

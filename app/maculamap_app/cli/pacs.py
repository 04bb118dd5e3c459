"""`maculamap pacs`"""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict

from maculamap.archive import checking, sending
from maculamap.archive.fetching import Fetch
from maculamap.archive.queries import Query
from maculamap.archive.settings import Archive, archive_at
from maculamap.errors import ArchiveError, reason
from maculamap.files import printable

PEM = click.Path(exists=True, dir_okay=False)
SETTINGS = "own_title", "own_port", "tls", "authority", "certificate"


@click.group()
def pacs() -> None:
    """Fetch photos from a DICOM archive, and send files to it.

    The archive that is set up in the viewer keeps its AE title and its TLS settings here.
    """


def archive_command(command: Callable[..., None]) -> click.Command:
    """Make a subcommand that takes an `Archive` from its address and the shared options."""

    @pacs.command()
    @click.argument("address", metavar="AE@HOST:PORT")
    @click.option("--own-ae", "own_title", metavar="AE", help="Our AE title; else MACULAMAP.")
    @click.option("--own-port", type=int, help="Where we listen during a C-MOVE; else 11113.")
    @click.option("--tls", is_flag=True, help="Use TLS, and verify the archive's certificate.")
    @click.option("--authority", type=PEM, help="Verify it against this PEM file. Implies --tls.")
    @click.option("--certificate", type=PEM, help="Our certificate and key as PEM. Implies --tls.")
    @wraps(command)
    def with_archive(address: str, **options: Any) -> None:
        given = {name: value for name in SETTINGS if (value := options.pop(name))}
        if given.keys() & {"authority", "certificate"}:
            given["tls"] = True
        command(Archive(**asdict(archive_at(address)) | given), **options)

    return with_archive


@archive_command
def echo(archive: Archive) -> None:
    """Check that the archive answers, and say what it offers."""
    click.echo(checking.echo(archive)[0])


@archive_command
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
@click.option("--patient", metavar="ID", help="A whole patient ID.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
def fetch(archive: Archive, day: datetime | None, patient: str | None, out: Path) -> None:
    """Fetch a day's colour photos, or a patient's, that are not in the folder yet.

    Exits with 1 if photos are missing, or may be.
    """
    if (day is None) == (patient is None):
        raise click.UsageError("Give either --date or --patient.")
    fetched = Fetch(archive, Query(day.date() if day else None, (patient or "").strip()), out).run()
    click.echo(fetched.sentence, err=bool(fetched.warning))
    click.get_current_context().exit(1 if fetched.warning else 0)


@archive_command
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=Path)
def send(archive: Archive, files: tuple[Path, ...]) -> None:
    """Send DICOM files, such as those of `predict --export dicom`, unless they are anonymous.

    Exits with 1 if a file was not stored.
    """
    stored = 0
    try:
        for path in files:
            stored += _send_file(archive, path)
    finally:
        click.echo(f"Files stored: {stored} of {len(files)}.")
    click.get_current_context().exit(0 if stored == len(files) else 1)


def _send_file(archive: Archive, path: Path) -> bool:
    is_stored = False
    try:
        remark, is_stored = sending.send(archive, sending.read_instance(path)), True
    except OSError as error:
        remark = f"It cannot be read: {reason(error)}."
    except ArchiveError as error:
        if error.id not in sending.FAULTS_OF_ONE_FILE:
            raise
        remark = str(error)
    if remark:
        click.echo(f"{printable(path)}: {remark}", err=True)
    return is_stored

"""Find the file that a table's row or a partner file names."""

import re
from pathlib import Path, PurePosixPath

from maculamap.errors import DatasetError
from maculamap.files import printable
from maculamap.photos.folders import files_under
from maculamap.tables.cells import tidied
from maculamap.tables.rows import Row, plain_label


class Folder:
    """A folder's files, looked up by name.

    Case, extensions and leading zeros do not matter, nor subfolders unless stems repeat.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, list(files_under(path)) if path.is_dir() else []
        self._by_tail: dict[str, list[Path]] = {}
        self._by_number: dict[str, list[Path]] = {}
        for file in self.files:
            parts = _parts(self.stem_of(file))
            for start in range(len(parts)):
                self._by_tail.setdefault("/".join(parts[start:]), []).append(file)
            self._by_number.setdefault(plain_label(parts[-1]), []).append(file)

    def stem_of(self, file: Path) -> str:
        """A file's stem, with its subfolders."""
        return (file.parent.relative_to(self.path) / file.stem).as_posix()

    def name_of(self, file: Path) -> str:
        return printable(file.relative_to(self.path.parent).as_posix())

    def with_stem(self, stem: str) -> list[Path]:
        parts = _parts(stem)
        for start in range(len(parts)):
            if found := self._by_tail.get("/".join(parts[start:])):
                return found
        return []

    def named(self, name: str) -> list[Path]:
        bare = name.removesuffix(PurePosixPath(name).suffix)
        return (
            self.with_stem(name)
            or self.with_stem(bare)
            or self._by_number.get(plain_label(name), [])
        )

    def find(self, row: Row) -> Path:
        found = self.named(row.text("file"))
        if len(found) != 1:
            problem = "is there more than once" if found else "is missing"
            raise DatasetError(
                f"{row.place} names {row.text('file')}, which {problem} in {self.path}."
            )
        return found[0]


def _parts(stem: str) -> list[str]:
    return [tidied(part).casefold() for part in re.split(r"[/\\]", stem)]

"""The table reader is in `maculamap.tables`."""

from maculamap.tables.rows import Row, read_table

__all__ = ["Row", "read_table"]

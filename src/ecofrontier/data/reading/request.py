"""One call of `read_table`: its settings, its notes and its limit on cells."""

from dataclasses import dataclass, field

from ecofrontier.data.errors import DataError

MOST_CELLS = 50_000_000
MOST_COLUMNS = 16_384


@dataclass(frozen=True)
class Request:
    name: str
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    aside: list[str] = field(default_factory=list)  # titles and remarks, which share one note

    def require_size(self, rows: int, columns: int) -> None:
        if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
            raise DataError(
                f"{self.name} spans {rows:,} rows and {columns:,} columns, and the limit is "
                f"{MOST_CELLS:,} cells in {MOST_COLUMNS:,} columns. Delete any stray cells far "
                "from the table, or keep only the rows and columns that the study needs."
            )

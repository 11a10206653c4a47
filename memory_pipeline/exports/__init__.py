"""Files that people take away: `jsonl` is the log itself, `parquet` the tables, and the rest is for reading."""

from dataclasses import dataclass, field

FORMATS = ("markdown", "jsonl", "html", "skills", "parquet")


@dataclass(frozen=True, slots=True, kw_only=True)
class Export:
    """What an export wrote, and what it left out."""

    format: str
    path: str
    files: int
    facts: int = 0  # in an export for reading
    messages: int = 0  # in `jsonl`
    sensitive_omitted: int = 0  # facts, patterns, loops and the like
    private_omitted: int = 0  # messages
    unconsolidated: int = 0  # messages that no run has drawn facts from yet
    removed: list[str] = field(default_factory=list)  # an earlier export's outdated files
    kept: list[str] = field(default_factory=list)  # an earlier export's files that were edited since, and left alone

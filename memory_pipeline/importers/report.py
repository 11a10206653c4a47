"""What an import did."""

from dataclasses import dataclass, field

from memory_pipeline.schema.evidence import Message


@dataclass(frozen=True, slots=True)
class Problem:
    """A record or a file that was not imported. It quotes nothing from the file."""

    file: str | None
    place: str | None
    reason: str

    def __str__(self) -> str:
        where = ", ".join(filter(None, (self.file, self.place)))
        return f"{where}: {self.reason}" if where else self.reason


@dataclass(frozen=True, slots=True, kw_only=True)
class IngestReport:
    added: int = 0
    duplicates: int = 0  # already in the log
    skipped: int = 0  # nobody's words, or forgotten
    rejected: int = 0  # damaged records and unreadable files
    masked: int = 0  # credentials in the added messages
    edited: int = 0  # added beside an earlier wording, which stays
    rewound: int = 0  # imported earlier and abandoned since; they stay
    withdrawn: int = 0  # messages whose facts this import ended: edited, rewound, copied, or gone from their note
    undated: int = 0  # added with the time of the import
    future: int = 0  # added with a time after the clock's
    dry_run: bool = False
    formats: dict[str, int] = field(default_factory=dict)  # files read, by format
    roles: dict[str, int] = field(default_factory=dict)  # `added`, by role
    spaces: dict[str, int] = field(default_factory=dict)  # `added`, by space
    skipped_because: dict[str, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)  # the first of the rejected
    notes: list[str] = field(default_factory=list)
    samples: list[Message] = field(default_factory=list)  # in a dry run, a few of those that would be added

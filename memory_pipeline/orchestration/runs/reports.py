"""What the last run did. Each run writes it to the home, whichever Dagster instance launched the run."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from memory_pipeline.orchestration.runs.liveness import is_alive, upkeep_lock
from memory_pipeline.store.home import Home


@dataclass(frozen=True, slots=True)
class StageReport:
    seconds: float
    counts: dict[str, int | float]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunReport:
    run_id: str
    started_at: datetime
    finished_at: datetime | None = None
    outcome: Literal["running", "succeeded", "failed", "interrupted"] = "running"
    stages: dict[str, StageReport] = field(default_factory=dict)
    gates: dict[str, int] = field(default_factory=dict)  # offending rows, for each gate that ran
    error: str | None = None
    warnings: list[str] = field(default_factory=list)  # large falls in the number of facts


_JSON = TypeAdapter(RunReport)


def last_run(home: Home) -> RunReport | None:
    report = _saved(home)
    if report and report.outcome == "running" and not is_alive(home, report.run_id):
        return replace(report, outcome="interrupted")
    return report


def save_report(home: Home, report: RunReport) -> None:
    """Add to what other steps of the same run have saved, in case each has a process of its own."""
    with upkeep_lock(home):
        if (saved := _saved(home)) and saved.run_id == report.run_id:
            report = replace(
                saved if saved.error else report,
                started_at=saved.started_at,
                stages=saved.stages | report.stages,
                gates=saved.gates | {gate: rows or saved.gates.get(gate, 0) for gate, rows in report.gates.items()},
                warnings=report.warnings or saved.warnings,
            )
        draft = _report_file(home).with_suffix(".draft")
        draft.write_bytes(_JSON.dump_json(report, indent=2))
        draft.replace(_report_file(home))


def _saved(home: Home) -> RunReport | None:
    try:
        return _JSON.validate_json(_report_file(home).read_bytes())
    except (OSError, ValidationError):
        return None


def _report_file(home: Home) -> Path:
    return home.dagster / "last_run.json"

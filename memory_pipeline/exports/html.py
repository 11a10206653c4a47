"""The timeline page. As `export html` it holds its own data, style and script, and may load nothing else."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from memory_pipeline.exports import Export
from memory_pipeline.exports.escaping import json_text
from memory_pipeline.exports.files import write_file
from memory_pipeline.exports.redaction import Redactor
from memory_pipeline.exports.timeline import Timeline
from memory_pipeline.importers.filters.own_output import is_own_export
from memory_pipeline.rulings.forecasts import record_shown
from memory_pipeline.store.home import Home

_PARTS = Path(__file__).parent / "page"
_SCRIPTS = ("model.js", "search.js", "detail.js", "address.js", "page.js")


def export_page(home: Home, redactor: Redactor, path: Path) -> Export:
    path = path / "memory.html" if path.is_dir() else path
    timeline = Timeline(redactor)
    data = timeline.data()
    held = json_text(data).replace("<", "\\u003c")  # so that no message can end the element
    page = _page("exported.js", "'none'", f'<script type="application/json" id="data">{held}</script>')
    write_file(path, [page], lambda head: head.startswith("<!doctype") and is_own_export(head))
    record_shown(home, redactor.view.space, timeline.forecasts, seen=True)
    facts = sum(fact["states"][-1][1] is not None for fact in data["facts"])
    return Export(format="html", path=str(path), files=1, facts=facts)


def live_page() -> str:
    """It holds no data, and asks its own server for that."""
    return _page("live.js", "'self'", _part("live.html"))


def _page(last_script: str, may_call: str, ending: str) -> str:
    style, script = _part("page.css"), "\n".join(map(_part, (*_SCRIPTS, last_script)))
    return Template(_part("page.html")).substitute(
        style=style, style_hash=_hash(style), script=script, script_hash=_hash(script), may_call=may_call, ending=ending
    )


def _part(name: str) -> str:
    return (_PARTS / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"

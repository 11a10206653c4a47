"""`export markdown`: an index, a card for each project and person, and an entry for each fact.

Links run from the index to the cards, and between a card and its own entries, so none leads from project to project.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memory_pipeline.config import time_zone
from memory_pipeline.exports import Export
from memory_pipeline.exports.escaping import inline, shortened, slug
from memory_pipeline.exports.fact_markdown import quoted
from memory_pipeline.exports.files import STAMP, write_folder
from memory_pipeline.exports.redaction import Redactor
from memory_pipeline.read import reflection
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Freshness, Kind, Status
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.schema.facts import Fact, FactVersion
from memory_pipeline.schema.reflection import OPEN_STATES, Reflection

_INDEX = "index.md"
_PATTERNS = (_INDEX, "projects/*.md", "people/*.md", "entries/*.md")
_KIND_HEADINGS = {Kind.DECISION: "Decisions", Kind.LESSON: "Lessons"}
_PAST = "No longer holds"
_LABEL_CHARACTERS = 160
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


class Card(NamedTuple):
    folder: str
    name: str

    @classmethod
    def of(cls, row: Fact | Reflection) -> "Card":
        return cls("projects", row.project) if row.project else cls("people", row.subject)

    @property
    def title(self) -> str:
        return "The user" if self == ("people", OWNER) else inline(self.name)

    @property
    def path(self) -> str:
        """A name that had to change gains a digest, so that no two cards meet, even where case doesn't count."""
        stem = slug(self.name)
        if stem != self.name or stem in _WINDOWS_DEVICES:
            stem = f"{stem}-{derive_id('', self.name)[:8]}".lstrip("-")
        return f"{self.folder}/{stem}.md"


def export_notes(redactor: Redactor, folder: Path) -> Export:
    notes = _Notes(redactor)
    files = dict(notes.files())
    tidied = write_folder(folder, files, owner=f"markdown {redactor.view.space}", patterns=_PATTERNS)
    return Export(format="markdown", path=str(folder), files=len(files), facts=len(notes.facts), **tidied._asdict())


class _Notes:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor, self._view = redactor, redactor.view
        view = redactor.view
        self._versions: dict[str, FactVersion] = {
            version.id: version for version in redactor.shown(v for v in view.versions() if not v.retracted)
        }
        facts = sorted(map(view.lookup.fact, self._versions.values()), key=lambda fact: (fact.observed_at, fact.id))
        self.facts = {fact.id: fact for fact in reversed(facts)}
        self._replaced: defaultdict[str | None, list[str]] = defaultdict(list)
        self._doubted: defaultdict[str | None, list[str]] = defaultdict(list)
        for fact in facts:
            self._replaced[fact.superseded_by].append(fact.id)
            self._doubted[fact.maybe_superseded_by].append(fact.id)

    def files(self) -> Iterator[tuple[str, str]]:
        """What is linked to comes first, so that an export that is cut off leaves no link dangling on a card."""
        cards = self._cards()
        yield from ((_entry_path(fact), self._entry(fact)) for fact in self.facts.values())
        yield from ((card.path, _note(card.title, _sections(sections))) for card, sections in cards.items())
        yield _INDEX, self._index(cards)

    def _cards(self) -> dict[Card, dict[str, list[str]]]:
        topics = {key: key.replace("_", " ").capitalize() for key in self._view.vocabulary}
        order = [*_KIND_HEADINGS.values(), "Open loops", *topics.values(), "Noticed", _PAST]
        cards: defaultdict[Card, dict[str, list[str]]] = defaultdict(lambda: {heading: [] for heading in order})
        for fact in self.facts.values():
            heading = _KIND_HEADINGS.get(fact.kind) or topics[self._view.vocabulary.topic(fact.topic).key]
            cards[Card.of(fact)][_PAST if fact.status is Status.SUPERSEDED else heading].append(self._line(fact, "../"))
        loops = (loop for loop in reflection.loops(self._view) if loop.state in OPEN_STATES)
        for heading, rows in (("Open loops", loops), ("Noticed", reflection.patterns(self._view))):
            for row in self._redactor.shown_rows(rows):
                cards[Card.of(row)][heading].append(f"- {inline(row.wording)}")
        return dict(sorted(cards.items(), key=lambda item: (item[0].name != OWNER, item[0].name.casefold(), item[0])))

    def _index(self, cards: Iterable[Card]) -> str:
        view = self._view
        counts = Counter(map(Card.of, self.facts.values()))
        sections = {
            "Profile": [self._line(f, "") for f in self.facts.values() if f.pinned],
            "People": [],
            "Projects": [],
        }
        for card in cards:
            facts = f"{counts[card]:,} fact{'s' * (counts[card] != 1)}"
            sections[card.folder.capitalize()].append(f"- [{card.title}]({card.path}): {facts}")
        day = view.known_at.astimezone(time_zone(view.config.timezone)).date()
        scope = f"Space {inline(view.space)}" + (f", project {inline(view.project)}" if view.project else "")
        blocks = [f"{scope}, as known on {day}. Each entry quotes what was said, which may not be what is so."]
        if self._redactor.omitted:
            blocks.append(f"Left out as sensitive: {self._redactor.omitted:,}.")
        return _note("Memory", [*blocks, *(list(_sections(sections)) or ["There are no facts to show."])])

    def _line(self, fact: Fact, up: str) -> str:
        marks = {
            "disputed": fact.status is Status.DISPUTED,
            "newer evidence awaits review": fact.challenged_by,
            "confirmed": fact.verified,
            "a plan": fact.kind is Kind.PLAN,
            "a draft": fact.draft,
            "inferred": fact.inferred,
            "relayed": fact.relayed,
            str(fact.freshness): fact.freshness is not Freshness.FRESH and fact.status is not Status.SUPERSEDED,
        }
        said = max(quote.message.said_at for quote in self._redactor.quotes(self._versions[fact.id]))
        notes = [f"said {said:%Y-%m-%d}", *(mark for mark, applies in marks.items() if applies)]
        if fact.project and fact.subject != OWNER:
            notes.append(f"about {inline(fact.subject)}")
        if fact.proposal:
            notes.append(f"agrees to “…{inline(' '.join(fact.proposal.split())[-_LABEL_CHARACTERS:])}”")
        if doubt := self._redactor.doubt(self._versions[fact.id]):
            notes.append(f"may be out of date, since on {doubt.day} came “{inline(doubt.quote)}”")
        # The quote is never cut here: its end may hold the condition.
        return f"- [{inline(fact.quote)}]({up}{_entry_path(fact)}) ({', '.join(notes)})"

    def _entry(self, fact: Fact) -> str:
        card = Card.of(fact)
        related: dict[str, Iterable[str | None]] = {
            "Replaced by": [fact.superseded_by],
            "Replaces": self._replaced.get(fact.id, []),
            "May be replaced by": [fact.maybe_superseded_by],
            "May replace": self._doubted.get(fact.id, []),
            "Conflicts with": [fact.disputed_with, fact.challenged_by],
        }
        links = [
            f"- {relation}: [{inline(other.quote)}]({PurePosixPath(_entry_path(other)).name})"
            for relation, ids in related.items()
            for id in ids
            if (other := self.facts.get(id or "")) and Card.of(other) == card
        ]
        blocks = [
            *quoted(self._redactor, self._versions[fact.id], fact),
            "## See also",
            "\n".join([*links, f"- [{card.title}](../{card.path})"]),
        ]
        properties = {"id": fact.id, "kind": fact.kind, "status": fact.status, "confirmed": str(fact.verified).lower()}
        return _note(inline(shortened(fact.quote, _LABEL_CHARACTERS)), blocks, topic=f'"{fact.topic}"', **properties)


def _entry_path(fact: Fact) -> str:
    """It holds none of the quote, so a person's own link to it outlasts a rewording."""
    return f"entries/{slug(fact.topic)}-{fact.id}.md"


def _sections(sections: dict[str, list[str]]) -> Iterator[str]:
    return (f"## {heading}\n\n" + "\n".join(lines) for heading, lines in sections.items() if lines)


def _note(title: str, blocks: Iterable[str], **properties: str) -> str:
    """Properties hold no one's words, since Obsidian reads links in them."""
    front_matter = "\n".join(["---", *(f"{name}: {value}" for name, value in properties.items()), STAMP, "---"])
    return "\n\n".join([front_matter, f"# {title}", *blocks]) + "\n"

"""A quote cut into clauses, each with the tags that its markers and its date give it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from memory_pipeline.dates import Period
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.stages.topics.grammar import JOINT_TAGS, Grammar, Tags
from memory_pipeline.stages.topics.morphology import DATE, SUBJECT, Word
from memory_pipeline.text.clauses import Joint
from memory_pipeline.text.languages import LANGUAGES
from memory_pipeline.text.phrases import Phrases

_WEEK = 7
_DENIALS = frozenset({"no", "never"})
_THINGS = frozenset({"food", "diet", "sports", "fitness", "games"})
_VERBS_TOO = frozenset({"ends", "attitude"})  # "I quit" is a whole clause


@dataclass(slots=True, eq=False)
class Clause:
    start: int
    end: int
    tags: set[str]
    link: Tags = frozenset()  # the tags of the joint before it
    period: Period | None = None
    openings: list[tuple[int, Tags]] = field(default_factory=list)  # where a frame may start, and the tags up to there

    @property
    def body(self) -> int:
        """Where its leading markers end."""
        return self.openings[-1][0]

    @property
    def lead(self) -> Tags:
        """Its tags, with those of its leading markers."""
        return self.openings[-1][1] | self.tags

    def absorb(self, fragment: "Clause") -> None:
        """Take on a neighbour that has markers only. Its subject and its verbs count only where this has none."""
        has_subject = "self" in self.lead
        tags = fragment.tags if has_subject or fragment.lead & {"other", "self"} == {"other"} else fragment.lead
        if has_subject and "self" in fragment.lead and fragment.start <= self.start:
            tags = tags - {"past"}  # 我之前就说过，我不吃
        comes_first = fragment.start <= self.start and "relative" not in self.link
        if comes_first and "again" in tags:
            tags = tags - {"again", "change"}  # "Again, I never drink it" only repeats
        if comes_first and fragment.lead >= {"supposes", "done"}:
            tags = tags | {"if"}  # "I thought I was fired"
        is_reply = comes_first and (has_subject or "never" not in tags)  # "No, I live in York"
        is_afterthought = not comes_first and "turned" in self.lead  # 刚搬来，还不太习惯
        self.tags |= tags - _DENIALS if is_reply or is_afterthought else tags
        self.period = self.period or fragment.period


class Sentence:
    """A quote's words. `marks` gives the end of the marker that starts at a word, and `tags` hold for every clause."""

    def __init__(
        self, grammar: Grammar, added: Phrases[str], text: str, periods: Sequence[Period], today: date, subject: str
    ) -> None:
        self.grammar = grammar
        self.added = added  # a home's own words, and their topics
        self.words: list[Word] = grammar.morphology.words(self._with_placeholders(text, periods, subject))
        self.languages = LANGUAGES[:1] if text.isascii() else LANGUAGES
        self.lemmas = [word.lemma for word in self.words]
        self.nouns = [word.noun for word in self.words]
        self.cues = grammar.cues.scan([word.cue for word in self.words])
        places = [at for at, lemma in enumerate(self.lemmas) if lemma == DATE] if periods else []
        self.dates = dict(zip(places, periods, strict=False))
        self.marks: dict[int, int] = {}
        self.tags = {tag for _, _, tags in grammar.contexts.scan(self.lemmas) for tag in tags}
        self.unread: list[Clause] = []  # those that no frame fits
        self.clauses = self._join_fragments(self._tagged_clauses(today))

    def _with_placeholders(self, text: str, periods: Sequence[Period], subject: str) -> str:
        text = text.replace(DATE, " ").replace(SUBJECT, " ")
        for period in reversed(periods):
            text = f"{text[: period.text_start]} {DATE} {text[period.text_end :]}"
        if not subject or subject not in text:
            return text
        before, _, after = text.partition(subject)
        is_introduced = not before or self.grammar.people.ending(self.grammar.lemmas(before))  # "My friend Tom"
        is_name = not self.grammar.people.ending(self.grammar.lemmas(subject))
        return f"{SUBJECT}{after}" if is_introduced and is_name and not after[:1].isdigit() else text

    def _tagged_clauses(self, today: date) -> list[Clause]:
        clauses = []
        for joint, joint_start, start, end in self.grammar.splitter.split(self.lemmas):
            link = frozenset(JOINT_TAGS[joint].split() if joint else ())
            clause = Clause(joint_start if joint is Joint.SPEAKER else start, end, set(link), link)
            if joint is Joint.WHEN:
                self.tags.add("partial")
            for first, stop, tags in self.grammar.anywhere.scan(self.lemmas[start:end]):
                if "word" not in tags:
                    self._mark(clause, range(start + first, start + stop), tags, today)
            clauses.append(clause)
        return clauses if clauses[-1].start < clauses[-1].end else clauses[:-1]  # nothing follows the full stop

    def _mark(self, clause: Clause, marker: range, tags: Tags, today: date) -> None:
        self.marks[marker.start] = marker.stop
        (self.tags if "sentence" in tags else clause.tags).update(tags)
        if self.dates and not clause.period and "habit" not in tags:
            clause.period = next((self.dates[at] for at in marker if at in self.dates), None)
            clause.tags.update(_tags_of(clause.period, today))

    def _join_fragments(self, clauses: list[Clause]) -> list[Clause]:
        """A clause of markers alone ("Last month,") belongs to the next one, or at the end to the last."""
        whole: list[Clause] = []
        fragment = None
        for clause in clauses:
            while clause.end > clause.start and self.grammar.particles.at(self.lemmas, clause.end - 1, clause.end):
                clause.end -= 1
            self._read_lead(clause)
            if fragment:
                clause.absorb(fragment)
                clause.link |= fragment.link
            fragment = None
            if clause.body < clause.end or clause.lead & _VERBS_TOO:
                whole.append(clause)
            elif whole and "relative" in clause.link and "self" not in clause.lead and clause.end > clause.start:
                whole[-1].absorb(clause)
            else:
                fragment = clause
        if fragment and whole and "self" not in fragment.lead:
            whole[-1].absorb(fragment)
        return whole

    def _read_lead(self, clause: Clause) -> None:
        at, tags = clause.start, frozenset[str]()
        while True:
            clause.openings.append((at, tags))
            marker = self.grammar.leading.at(self.lemmas, at, clause.end)
            if marker and not marker[1] and self._starts_a_thing(at, marker[0]):
                return
            if marker and marker[0] > self.marks.get(at, at):
                end, more = marker
                if "perfect" in more - tags and self.words[at].form == "done":
                    tags |= {"anterior"}  # "I had moved"
                tags = tags.union(more, [word.form for word in self.words[at:end]])
            elif at < clause.end and at in self.marks:
                end = self.marks[at]
            elif at < clause.end and self.words[at].form == "adverb" and not self.words[at].capital:
                end = at + 1
            else:
                return
            at = end

    def _starts_a_thing(self, start: int, end: int) -> bool:
        """Whether these characters only begin the name of a food or a pastime: there is no 可 in 可乐."""
        return len(self.languages) > 1 and any(
            cue[0] == start and cue[1] > end and cue[2] in _THINGS for cue in self.cues
        )

    def unmarked(self, start: int, end: int, forms: list[str] | None = None) -> list[str]:
        """The lemmas, or other forms, of the words that are in no marker."""
        found, forms = [], forms or self.lemmas
        while start < end:
            if start not in self.marks:
                found.append(forms[start])
            start = self.marks.get(start, start + 1)
        return found

    @cached_property
    def stops(self) -> set[int]:
        """The words at which a noun phrase ends."""
        return {*self.marks, *(start for start, _, _ in self.grammar.closers.scan(self.lemmas))}

    @property
    def topics(self) -> list[str]:
        """The topic of each cue word."""
        return [topic for _, _, topic in self.cues if topic != OTHER_TOPIC]

    def explain(self, start: int, end: int) -> None:
        """These words have been read as a name, so they are no cues: to work at Mercy Hospital is no illness."""
        self.cues = [cue for cue in self.cues if not start <= cue[0] < end]

    def is_about_others(self) -> bool:
        """Whether a clause has another person for its subject."""
        people = self.grammar.people
        return any(
            "other" in clause.lead or people.scan(self.lemmas[clause.body : min(clause.body + 3, clause.end)])
            for clause in self.clauses
        )

    def has_more(self, start: int, end: int) -> bool:
        """Whether any word between these two is no marker."""
        return bool(self.unmarked(start, end))


def _tags_of(period: Period | None, today: date) -> tuple[str, ...]:
    if period is None:
        return ()
    if period.start > today:
        return ("later",)
    if period.end <= today:
        return ("earlier",)
    reaches_today = (period.end - today).days == 1 and (today - period.start).days >= _WEEK
    return ("since",) if reaches_today else ("current",)

"""The handoff that an agent reads at its start. It is a function of what is known, and uses no search."""

from collections import Counter

from memory_pipeline.errors import BadInput
from memory_pipeline.read.blocks import as_data, block, count_tokens
from memory_pipeline.read.brief.sections import gather
from memory_pipeline.read.view import View
from memory_pipeline.schema.answers import Brief, BriefLine, Section
from memory_pipeline.text import languages

# Each section's share of a tight budget. What one can't use goes to the others, and the profile comes before all.
_SHARES = {
    Section.FACTS: 6,
    Section.DECISIONS: 3,
    Section.LESSONS: 3,
    Section.LOOPS: 2,
    Section.CHANGES: 2,
    Section.PATTERNS: 1,
    Section.IMPORTED: 1,
}
_SHORTEST_LINE_TOKENS = 20


def brief(view: View, budget: int | None, *, sensitive: bool) -> Brief:
    spoken, candidates, withheld = gather(view, sensitive=sensitive)
    page = _Page(spoken, candidates, withheld, len(view.tail))
    kept = candidates if budget is None else page.fit(budget)
    return Brief(
        prompt=page.write(kept),
        lines=kept,
        omitted=len(candidates) - len(kept),
        sensitive_omitted=withheld,
        unconsolidated=len(view.tail),
    )


class _Page:
    def __init__(self, spoken: str, candidates: list[BriefLine], withheld: int, unconsolidated: int) -> None:
        self._words = languages.load(spoken, "brief")
        self._candidates = candidates
        self._counts = {"sensitive": withheld, "unconsolidated": unconsolidated}

    def write(self, kept: list[BriefLine]) -> str:
        words, text = self._words, []
        for section in Section:
            lines = [self._line(line) for line in kept if line.section is section]
            text += [self._heading(section), *lines] if lines else []
        left_out = Counter(line.section for line in self._candidates) - Counter(line.section for line in kept)
        if left_out:
            tally = (f"{section} {count}" for section, count in left_out.items())
            text.append(words["omitted"].format(counts=", ".join(tally)))
        text += [words[name].format(count=count) for name, count in self._counts.items() if count]
        return block("brief", "\n".join([words["opening" if self._candidates else "empty"], *text]))

    def fit(self, budget: int) -> list[BriefLine]:
        """Whole lines, from the top of each section, so that the sections keep their shares."""
        if (room := budget - count_tokens(self.write([]))) < 0:
            raise BadInput(f"budget: {budget} tokens can't hold even an empty brief. Allow at least {budget - room}.")
        queues = {
            section: [line for line in reversed(self._candidates) if line.section is section] for section in Section
        }
        spent, kept = Counter[Section](), set()
        while room >= _SHORTEST_LINE_TOKENS and (waiting := [section for section in Section if queues[section]]):
            section = min(waiting, key=lambda each: spent[each] / _SHARES[each] if each in _SHARES else -1)
            line = queues[section].pop()
            heading = "" if spent[section] else self._heading(section) + "\n"
            if (cost := count_tokens(f"{heading}{self._line(line)}\n")) <= room:
                kept.add(line)
                spent[section] += cost
                room -= cost
        return [line for line in self._candidates if line in kept]

    def _heading(self, section: Section) -> str:
        return f"## {self._words['sections'][section]}"

    def _line(self, line: BriefLine) -> str:
        return f"- [{as_data(line.id)}, {line.freshness}] {as_data(line.wording)}"

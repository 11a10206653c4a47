"""Entries as text within a budget. What is true of most lines is said once, in the opening."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter

from memory_pipeline.errors import BadInput
from memory_pipeline.read.brief.entries import Entry, Heading, Need
from memory_pipeline.read.prompt_blocks import as_data, block, count_tokens
from memory_pipeline.text import languages

# Each heading's share of a tight budget; the others have 1. What one can't use goes to the rest.
_SHARES = {Heading.RULES: 6, Heading.FACTS: 6, Heading.DECISIONS: 3, Heading.LESSONS: 3, Heading.LOOPS: 2}
_SHORTEST_LINE_TOKENS = 14


class Page:
    def __init__(self, spoken: str, entries: list[Entry], counts: Mapping[str, int]) -> None:
        """`entries` come the most needed first. `counts` are of what else the last lines own up to."""
        self._words = languages.load(spoken, "brief")
        self._entries, self._counts = entries, counts
        self._year = max((entry.day[:4] for entry in entries), default="")

    def fit(self, budget: int | None) -> list[Entry]:
        """Whole lines, in the order printed."""
        if budget is None:
            return _arranged(self._entries)
        if self._all_fit(wanted := [entry for entry in self._entries if entry.need < Need.SLIGHT], budget):
            return _arranged(wanted)
        if (room := budget - count_tokens(self.write([]))) < 0:
            raise BadInput(f"budget: {budget} tokens can't hold even an empty brief. Allow at least {budget - room}.")
        kept: dict[str, Entry] = {}
        titles, spent = set[tuple[Heading, str]](), Counter[Heading]()
        for entry in self._by_turns(wanted, spent):
            if room < _SHORTEST_LINE_TOKENS:
                break
            opened = {(entry.heading, ""), (entry.heading, entry.group)} - titles
            cost = count_tokens("\n".join([*(self._title(*title) for title in opened), self._line(entry, kept), ""]))
            if cost <= room:
                kept[entry.line.id] = entry
                titles |= opened
                spent[entry.heading] += cost
                room -= cost
        return _arranged([entry for entry in self._entries if kept.get(entry.line.id) is entry])

    def write(self, kept: list[Entry]) -> str:
        words, shown = self._words, {entry.line.id: entry for entry in kept}
        text = [words["opening"].format(year=self._year) if self._entries else words["empty"]]
        for heading, under in groupby(kept, attrgetter("heading")):
            text.append(self._title(heading, ""))
            for group, entries in groupby(under, attrgetter("group")):
                text += [self._title(heading, group)] * bool(group)
                text += [self._line(entry, shown) for entry in entries]
        if left_out := Counter(e.heading for e in self._entries) - Counter(e.heading for e in kept):
            tally = (f"{heading} {left_out[heading]}" for heading in Heading if heading in left_out)
            text.append(words["omitted"].format(counts=", ".join(tally)))
        text += [words[name].format(count=count) for name, count in self._counts.items() if count]
        return block("brief", "\n".join(text))

    def _all_fit(self, entries: list[Entry], budget: int) -> bool:
        if len(entries) * _SHORTEST_LINE_TOKENS > 2 * budget:
            return False
        return count_tokens(self.write(_arranged(entries))) <= budget

    def _by_turns(self, entries: list[Entry], spent: Counter[Heading]) -> Iterator[Entry]:
        """The next entry is from the heading that has had least of its share."""
        for need in Need:
            queues = {heading: deque[Entry]() for heading in Heading}
            for entry in entries:
                if entry.need is need:
                    queues[entry.heading].append(entry)
            while waiting := [heading for heading, queue in queues.items() if queue]:
                yield queues[min(waiting, key=lambda heading: spent[heading] / _SHARES.get(heading, 1))].popleft()

    def _title(self, heading: Heading, group: str) -> str:
        return f"{as_data(' '.join(group.split()))}:" if group else f"## {self._words['headings'][heading]}"

    def _line(self, entry: Entry, shown: Mapping[str, Entry]) -> str:
        """A later statement that has a line of its own is named by its id, and otherwise quoted."""
        text = entry.text
        if entry.later and (later := shown.get(entry.later[0])):
            before, quoted, after = text.rpartition(entry.later[1])
            named = f"[{later.short_id}]"
            text = before + named + after if count_tokens(named) <= count_tokens(quoted) else text
        return f"[{as_data(entry.short_id)} {entry.day.removeprefix(self._year + '-')}] {as_data(text)}"


def _arranged(entries: list[Entry]) -> list[Entry]:
    """By heading, and each group where its most needed line is."""
    headings, groups = list(Heading), dict[tuple[Heading, str], int]()
    for entry in entries:
        groups.setdefault((entry.heading, entry.group), len(groups) if entry.group else -1)
    return sorted(entries, key=lambda entry: (headings.index(entry.heading), groups[entry.heading, entry.group]))

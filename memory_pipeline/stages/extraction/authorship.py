"""Which sentences of a message are its author's own: not code, a trace, a pasted text or a part in a play."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from memory_pipeline.stages.extraction.cues import Cue, fold
from memory_pipeline.stages.extraction.pasted_blocks import foreign_blocks, is_code
from memory_pipeline.stages.extraction.words import skip_lead_in
from memory_pipeline.text.sentences import QUOTATION, sentence_spans

Range = tuple[int, int]

QUOTED = "_"  # what the inside of a quotation is masked with
_LONGEST_SENTENCE = 1000
_HANDBACK_CHARACTERS = 80
_PASTE_CHARACTERS = 400

_HANDOVERS = Cue("voice", "handovers")
_LABELLED_HANDOVERS = Cue("voice", "labelled_handovers")
_HANDBACKS = Cue("voice", "handbacks")
_CITATIONS = Cue("voice", "citations")
_ROLE_PLAY = Cue("voice", "role_play")
_TEXT_TASKS = Cue("voice", "text_tasks")


class Utterance:
    """A message's text, prepared for cues. `folded` and `masked` have the same offsets as `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.masked = QUOTATION.sub(_mask, self.folded)
        self.blocks = foreign_blocks(text)
        self.prose = self._prose()
        self._lead_ins: dict[Range, int] = {}

    @cached_property
    def sentences(self) -> list[Range]:
        """The prose that is the author's own."""
        return list(self._own_sentences())

    def lead_in(self, sentence: Range) -> int:
        """How many characters come before a sentence's point."""
        if sentence not in self._lead_ins:
            self._lead_ins[sentence] = skip_lead_in(self.masked[slice(*sentence)])
        return self._lead_ins[sentence]

    def touching(self, start: int, end: int) -> range:
        """The indices of the author's sentences that overlap a span."""
        first = bisect_right(self.sentences, start, key=lambda sentence: sentence[1])
        return range(first, bisect_left(self.sentences, end, key=lambda sentence: sentence[0]))

    def adjoin(self, first: int, second: int) -> bool:
        """Whether two sentences exist, and only space lies between them."""
        if first < 0 or second >= len(self.sentences):
            return False
        return not self.text[self.sentences[first][1] : self.sentences[second][0]].strip()

    def _own_sentences(self) -> Iterator[Range]:
        if self.prose and _HANDBACKS.search(self.masked[slice(*self.prose[-1])][-_HANDBACK_CHARACTERS:]):
            return
        for start, end in self.prose:
            sentence = self.masked[start:end]
            if is_code(self.text[start:end], sentence):
                continue
            has_colon = ":" in sentence or "：" in sentence
            handover = (
                (has_colon and _LABELLED_HANDOVERS.search(sentence))
                or _HANDOVERS.match(sentence, self.lead_in((start, end)))
                or _ROLE_PLAY.search(sentence)
            )
            if not handover:
                yield start, end
            opening = handover or (has_colon and _CITATIONS.search(sentence))
            if opening and not self._is_enclosed(start + opening.end()):
                return

    def _prose(self) -> list[Range]:
        """The sentences outside foreign blocks, and before the material under a task's first line."""
        first_line, _, material = self.masked.partition("\n")
        is_task = len(material) > _PASTE_CHARACTERS and _TEXT_TASKS.search(first_line[:_LONGEST_SENTENCE])
        position, limit = 0, len(first_line if is_task else self.text)
        sentences: list[Range] = []
        for start, end in (*self.blocks, (limit, limit)):
            if position < min(start, limit):
                sentences += sentence_spans(self.text, position, min(start, limit))
            position = max(position, end)
        return [(start, end) for start, end in sentences if end - start <= _LONGEST_SENTENCE]

    def _is_enclosed(self, position: int) -> bool:
        """Whether what is handed over at `position` has an end of its own, after which the author speaks again."""
        following = self.text[position : position + _LONGEST_SENTENCE].lstrip(":： \n")
        return bool(following.startswith(("```", ">")) or QUOTATION.match(following))


def _mask(quotation: re.Match[str]) -> str:
    return '"' + QUOTED * (len(quotation[0]) - 2) + '"'

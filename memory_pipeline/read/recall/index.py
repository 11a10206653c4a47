"""Messages and their passages as arrays. Nothing here is a statistic, so one index serves reads that see any part."""

from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from memory_pipeline.read.agent_notes import IS_NOTE
from memory_pipeline.schema.enums import TRUSTED_SOURCES, Source
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.stages.search_index import PEOPLE
from memory_pipeline.text.kinds import Phrase
from memory_pipeline.text.terms import pattern

Rows = NDArray[np.intp]
Scores = NDArray[np.float32]
Flags = NDArray[np.bool_]

NO_CONVERSATION = ""
OWNER_VOICE: int = pl.Series([OWNER]).hash().item()
_NO_PERIOD = -(10**9)
_STRING_BYTES = 120
_OVERHEAD_BYTES = 120_000  # of the frames and arrays behind even a tiny space, as measured


class Traits(NamedTuple):
    """What ranking knows of each message. Days count from 1970, on the speaker's clock."""

    second: NDArray[np.int64]
    day: NDArray[np.int32]
    voice: NDArray[np.uint64]  # one number for each person, and one for each other source
    by_person: Flags
    by_tool: Flags
    noted: Flags  # by an agent, on purpose
    trusted: Flags
    has_project: Flags
    log_length: Scores
    passages: NDArray[np.int32]
    term_count: NDArray[np.int32]
    asks: Flags
    question_share: Scores
    proper_name: Flags
    relative_date: Flags
    period_start: NDArray[np.int32]
    period_end: NDArray[np.int32]


class Postings(NamedTuple):
    passages: NDArray[np.int32]
    counts: NDArray[np.int32]


class Index:
    """Its rows are those of `messages`. Its passages are in the order of their messages."""

    def __init__(self, messages: pl.DataFrame, passages: pl.DataFrame) -> None:
        self.messages = messages
        self.ids: list[str] = messages["id"].to_list()
        self._of_phrase: dict[Phrase, Rows] = {}
        self._of_name: dict[str, Rows] = {}
        rows = messages.select(evidence_id="id").with_row_index("row")
        passages = passages.join(rows, on="evidence_id").sort("row", "start")
        self.passages = passages.select("start", "end")
        ends = (pl.col("text_hashes").list.get(at, null_on_oob=True).fill_null(0).alias(str(at)) for at in (0, -1))
        self.text_hashes: NDArray[np.int64] = passages.select(ends).to_numpy().T  # by half and passage; 0 for none
        self.passage_rows: Rows = passages["row"].to_numpy().astype(np.intp)
        self._index_terms(passages["terms"])
        self.traits = _traits(messages, passages.with_columns(term_count=self.passage_lengths))
        self.speakers: dict[tuple[str, int], Rows] = {
            (name, voice): np.array(spoken)
            for name, voice, spoken in messages.select("speaker", voice=pl.Series(self.traits.voice))
            .with_row_index()
            .drop_nulls("speaker")
            .group_by("speaker", "voice")
            .agg("index")
            .iter_rows()
        }
        names = messages["conversation"].fill_null(NO_CONVERSATION)
        listed = list(dict.fromkeys([NO_CONVERSATION, *names.unique().sort()]))
        self.conversation_numbers = {name: number for number, name in enumerate(listed)}
        self.conversation: NDArray[np.int64] = names.cast(pl.Enum(listed)).to_physical().to_numpy().astype(np.int64)
        self.by_conversation: Rows = np.argsort(self.conversation, kind="stable")

    def __len__(self) -> int:
        return self.messages.height

    @property
    def nbytes(self) -> int:
        arrays = *self.traits, *self._postings, self.passage_rows, self.conversation, self.by_conversation
        return (
            _OVERHEAD_BYTES + sum(array.nbytes for array in arrays) + _STRING_BYTES * (len(self._numbers) + len(self))
        )

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    def has(self, term: str) -> bool:
        return term in self._numbers

    def postings(self, term: str) -> Postings:
        number = self._numbers.get(term)
        where = slice(0) if number is None else slice(self._starts[number], self._starts[number + 1])
        return Postings(self._postings.passages[where], self._postings.counts[where])

    def saying(self, phrase: Phrase) -> Rows:
        """The rows that hold all the terms of a listed phrase."""
        if not self._numbers.keys() >= phrase:
            return self.passage_rows[:0]
        if phrase not in self._of_phrase:
            passages = reduce(np.intersect1d, (self.postings(term).passages for term in phrase))
            self._of_phrase[phrase] = self.passage_rows[passages]
        return self._of_phrase[phrase]

    def speaking_of(self, name: str) -> Rows:
        """The rows that speak of a speaker. "Thanks, Ana!" only speaks to her."""
        if (name := name.lower()) not in self._of_name:
            word = pl.escape_regex(name)
            if name.isascii() and name[0].isalnum() and name[-1].isalnum():
                word = rf"(?-u:\b){word}(?-u:\b)"
            before, after = (pattern("question", key).pattern for key in ("before_addressee", "after_addressee"))
            rows = np.flatnonzero(self.traits.by_person)
            texts = self.messages["text"].gather(rows).str.to_lowercase()
            others = texts.str.replace_all(f"(?:{before}){word}|{word}(?:{after})", " ")
            self._of_name[name] = rows[others.str.contains(word).to_numpy()]
        return self._of_name[name]

    def _index_terms(self, terms: pl.Series) -> None:
        lists = pc.split_pattern(terms.replace("", None).to_arrow(), " ")
        self.passage_lengths: NDArray[np.int32] = pc.list_value_length(lists).fill_null(0).to_numpy()
        encoded = pc.dictionary_encode(pc.list_flatten(lists))
        self._numbers = {term: number for number, term in enumerate(encoded.dictionary.to_pylist())}
        pairs = encoded.indices.to_numpy().astype(np.int64) << 32
        pairs |= np.repeat(np.arange(len(terms), dtype=np.int32), self.passage_lengths)
        pairs, counts = np.unique(pairs, return_counts=True)
        self._postings = Postings(pairs.astype(np.int32), counts.astype(np.int32))
        self._starts = np.searchsorted(pairs, np.arange(len(self._numbers) + 1) << 32)


def _traits(messages: pl.DataFrame, passages: pl.DataFrame) -> Traits:
    of_passages = passages.group_by("row").agg(
        pl.len().alias("passages"),
        pl.col("term_count").sum(),
        pl.col("asks", "proper_name", "relative_date").any(),
        pl.col("question_share").min(),
        pl.col("period_start", "period_end").drop_nulls().first(),
    )
    second, role = pl.col("observed_at").dt.epoch("s"), pl.col("role")
    traits = (
        messages.with_row_index("row")
        .join(of_passages, on="row", how="left", maintain_order="left")
        .select(
            pl.col("passages", "term_count").fill_null(0).cast(pl.Int32),
            pl.col("asks", "proper_name", "relative_date").fill_null(False),
            pl.col("question_share").fill_null(0).cast(pl.Float32),
            pl.col("period_start", "period_end").cast(pl.Int32).fill_null(_NO_PERIOD),
            second=second,
            day=pl.when("dated")
            .then((second + 60 * pl.col("utc_offset_minutes")) // 86400)
            .otherwise(_NO_PERIOD)
            .cast(pl.Int32),
            voice=pl.when(role == Source.USER)
            .then("author")
            .otherwise(pl.concat_str(role, "speaker", ignore_nulls=True))
            .hash(),
            by_person=role.is_in(PEOPLE),
            by_tool=role == Source.TOOL,
            noted=IS_NOTE,
            trusted=role.is_in(list(TRUSTED_SOURCES)),
            has_project=pl.col("project").is_not_null(),
            log_length=pl.col("text").str.len_bytes().log1p().cast(pl.Float32),
        )
    )
    return Traits(**{column.name: column.to_numpy() for column in traits})

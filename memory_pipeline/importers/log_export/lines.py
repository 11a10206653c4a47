"""The lines of `export jsonl`, as they are written and as they are checked when read.

A message's line follows the evidence contract. Every other line is an object with one key, which names its kind, so
that no reader of that contract can take a model's reply or a note for someone's words.
"""

from datetime import MAXYEAR, MINYEAR, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    StrictBool,
    model_validator,
)

from memory_pipeline.config import Config
from memory_pipeline.importers import limits
from memory_pipeline.schema.enums import Action, Source
from memory_pipeline.schema.evidence import Span
from memory_pipeline.schema.labels import read_metadata, read_tags
from memory_pipeline.schema.storable import storable
from memory_pipeline.store.ledger import Mark

HEADER = "memory_pipeline_export"
VERSION = 1
END = "end"
_NEEDED_DETAILS = {
    Action.LINK: "later replaces by",
    Action.NAME: "name same_as",
    Action.CLOSE_LOOP: "state",
    Action.ASSUME: "evidence_id",
    Action.RATE: "right",
}


def _within(first: int, last: int) -> AfterValidator:
    def check(moment: datetime) -> datetime:
        if not first <= moment.year <= last:
            raise ValueError(f"the year must be from {first} to {last}")
        return moment

    return AfterValidator(check)


Text = Annotated[str, AfterValidator(storable)]
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS), AfterValidator(storable)]
Count = Annotated[NonNegativeInt, Field(lt=2**31)]
Moment = Annotated[AwareDatetime, _within(MINYEAR + 1, MAXYEAR - 1)]  # with room for any zone


class MessageLine(BaseModel):
    id: Name
    space: Name
    time: Annotated[AwareDatetime, _within(limits.FIRST_YEAR - 1, limits.LAST_YEAR + 1)]  # on the speaker's clock
    role: Source
    speaker: Name | None = None
    project: Name | None = None
    conversation: Name | None = None
    text: Annotated[str, Field(min_length=1, max_length=2 * limits.MESSAGE_CHARACTERS), AfterValidator(storable)]
    dated: StrictBool = True
    origin: Name | None = None
    file: Text | None = None
    place: Text | None = None
    tags: Annotated[tuple[str, ...], AfterValidator(read_tags)] = ()
    metadata: Annotated[dict[str, Any], AfterValidator(read_metadata)] = {}
    recorded_at: Moment


class SettingsLine(BaseModel):
    """The settings that decide which facts a log gives. An import compares them, and never changes them."""

    trusted_origins: list[Text]
    extractor: Text

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(trusted_origins=sorted(config.importing.trusted_origins), extractor=config.extraction.extractor)


class TopicLine(BaseModel):
    key: Text
    settings: dict[str, Any]


class ForgottenLine(BaseModel):
    space: Name
    id: Name


class Details(BaseModel):
    """What the engine reads of a ruling's details."""

    model_config = ConfigDict(extra="allow")

    names: list[Text] = []
    spared: list[Text] = []
    meant: list[Text] = []
    words: list[tuple[Name, Count, Count, StrictBool]] = []
    pin: StrictBool = False
    right: StrictBool = False
    state: Literal["resolved", "abandoned"] = "resolved"
    evidence_id: Text = ""
    name: Text = ""
    same_as: Text | None = None
    later: list[Text] = []
    replaces: StrictBool = False
    by: Literal["person", "agent"] = "agent"


class RulingLine(BaseModel):
    space: Name
    action: Action
    time: Moment
    spans: list[tuple[Name, Count, Count]] = []
    note: Text | None = None
    details: Details = Details()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.action is Action.FORGET:
            raise ValueError("only `forget` erases")
        for needed in _NEEDED_DETAILS.get(self.action, "").split():
            if needed not in self.details.model_fields_set:
                raise ValueError(f"its details lack `{needed}`")
        return self


class ReceiptLine(BaseModel):
    space: Name
    lines: tuple[Name, ...]
    members: tuple[Name, ...]
    answered: tuple[Name, ...]
    prompt: Text
    model: Text
    reply: Text
    recorded_at: Moment
    pairs: tuple[tuple[Span, Span], ...] = ()


class ForecastLine(BaseModel):
    space: Name
    id: Name
    logged_at: Moment
    predicted_at: Moment
    due_at: AwareDatetime | None = None
    loop_id: Name | None = None
    probability: Annotated[float, Field(ge=0, le=1)] | None = None
    comparable: Count | None = None
    slipped: Count | None = None
    evidence_ids: Annotated[tuple[Name, ...], Field(min_length=1)]
    marks: list[tuple[Mark, Moment]] = []


KINDS: dict[str, type[BaseModel]] = {
    "settings": SettingsLine,
    "topic": TopicLine,
    "forgotten": ForgottenLine,
    "receipt": ReceiptLine,
    "decision": RulingLine,
    "forecast": ForecastLine,
}

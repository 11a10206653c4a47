"""`config.toml`, typed. Each field's description is its documentation."""

import difflib
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from memory_pipeline.errors import BadInput

# What comes along when settings are copied from a web page or a chat. A file that is valid as it stands keeps them.
_AS_TYPED = str.maketrans({"\u00a0": " ", "\u3000": " ", "“": '"', "”": '"'})
_BUILT_IN_EXTRACTORS = ("local", "openai")
_BUILT_IN_CHECKS = ("provenance", "numeric_conditions", "look_ahead_leakage", "volume", "not_overdue")
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_OWN_REQUEST_FIELDS = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"}


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadInput(f"{name!r} is no time zone. Use a name such as UTC, Europe/Paris or Asia/Shanghai.") from None


def _cron_line(line: str) -> str:
    if len(line.split()) != 5 and not line.startswith("@"):
        raise ValueError('a cron line has five fields, such as "0 3 * * *"')
    return line


def _http_url(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("an endpoint starts with http:// or https://")
    return url


def _names_a_function(named: str) -> str:
    module, _, function = named.partition(":")
    if not all(name.isidentifier() for name in (*module.split("."), function)):
        raise ValueError('name a function as "module:function"')
    return named


def _extractor(named: str) -> str:
    if ":" not in named and named not in _BUILT_IN_EXTRACTORS:
        raise ValueError('use "local", "openai", or a function of your own as "module:function"')
    return _names_a_function(named) if ":" in named else named


ZoneName = Annotated[str, AfterValidator(lambda name: time_zone(name).key)]
Url = Annotated[str, AfterValidator(_http_url)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Schedule(Section):
    enabled: bool = Field(default=True, description="Whether the schedule starts switched on.")
    cron: Annotated[str, AfterValidator(_cron_line)] = Field(default="0 3 * * *", description="When to consolidate.")
    timezone: ZoneName | None = Field(default=None, description="The cron line's time zone. Default: the home's.")
    overdue_hours: float = Field(
        default=36, gt=0, description="An entry unpublished for this long fails `status --check`."
    )
    keep_runs: int = Field(
        default=200, ge=0, le=10**9, description="How many finished runs Dagster keeps. 0 keeps all."
    )


class Watched(Section):
    path: str = Field(description="A folder to import from. A relative path starts at the home.")
    space: str = Field(default="default", description="The space that its messages go to.")


class Importing(Section):
    watch: list[str | Watched] = Field(
        default=[], description="Folders to import besides `inbox/`: paths, or `{path, space}`."
    )
    project_aliases: dict[str, str] = Field(default={}, description="Maps a repository's folder or name to a project.")
    exclude: list[str] = Field(
        default=[], description="Folders, files, projects and conversations to leave out: names, paths or globs."
    )
    trusted_origins: list[str] = Field(
        default=[],
        description="Imported origins that may back a fact: `tool:NAME`, `attachment`, `scripted`, globs.",
    )
    mask_credentials: bool = Field(
        default=True, description="Mask keys, passwords, and card and id numbers before they reach the log."
    )


class Embedding(Section):
    model: str = Field(
        default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        description="A Hugging Face model, a local folder, an endpoint's model, or `none` for words alone.",
    )
    revision: str | None = Field(default=None, description="The Hugging Face revision to download.")
    base_url: Url | None = Field(default=None, description="An OpenAI-compatible endpoint that serves `model`.")
    api_key_env: str = Field(
        default="OPENAI_API_KEY", description="The environment variable that holds the endpoint's key."
    )
    query_prefix: str = Field(default="", description="Put before a question, for models that want one (`query: `).")
    passage_prefix: str = Field(default="", description="Put before a message, likewise (`passage: `).")


class Judges(Section):
    model: str = Field(
        default="auto",
        min_length=1,
        description="The judges' encoder: `none` for words alone, or the default embedding model's name, or a folder "
        "with a copy of it. `auto` downloads it if `embedding.model` is downloaded too.",
    )


class Extraction(Section):
    extractor: Annotated[str, AfterValidator(_extractor)] = Field(
        default="local", description="`openai` sends messages to the endpoint. `module:function` names your own."
    )
    model: str | None = Field(default=None, description="The endpoint's model.")
    base_url: Url | None = Field(default=None, description="The endpoint. Default: `OPENAI_BASE_URL`, then OpenAI's.")
    api_key_env: str = Field(default="OPENAI_API_KEY", description="The environment variable that holds the key.")
    judge_pairs: bool = Field(default=True, description="Also ask the model which statements replace earlier ones.")
    batch_messages: int = Field(default=24, ge=1, description="The most messages, or pairs, in one call.")
    batch_tokens: int = Field(default=3000, ge=200, description="The most tokens of messages in one call.")
    max_output_tokens: int = Field(default=2000, ge=100, description="The longest reply to ask for.")
    reasoning_effort: str | None = Field(
        default=None, description="How much the model may think, such as `none` or `low`. Default: the model's own."
    )
    extra_body: dict[str, JsonValue] = Field(
        default={}, description="More fields for each request, such as `{ enable_thinking = false }`."
    )
    concurrency: int = Field(default=4, ge=1, description="Calls at once, after one has succeeded.")
    timeout_seconds: float = Field(default=120, gt=0, description="How long to wait for a reply.")
    run_budget_tokens: int | None = Field(default=None, ge=0, description="The most tokens that a run may spend.")
    day_budget_tokens: int | None = Field(default=2_000_000, ge=0, description="The most tokens in a UTC day.")
    input_price: float | None = Field(default=None, ge=0, description="Money for a million input tokens.")
    output_price: float | None = Field(default=None, ge=0, description="Money for a million output tokens.")
    run_budget_money: float | None = Field(default=None, ge=0, description="The most money that a run may spend.")
    day_budget_money: float | None = Field(default=None, ge=0, description="The most money in a UTC day.")

    @property
    def is_built_in(self) -> bool:
        return self.extractor in _BUILT_IN_EXTRACTORS

    @model_validator(mode="after")
    def _is_complete(self) -> "Extraction":
        if self.extractor == "openai" and not self.model:
            raise ValueError('extractor = "openai" needs `model`')
        if taken := sorted(_OWN_REQUEST_FIELDS.intersection(self.extra_body)):
            raise ValueError(f"`extra_body` can't set `{taken[0]}`, which the budgets and receipts depend on")
        budgets_money = self.run_budget_money is not None or self.day_budget_money is not None
        if budgets_money and None in (self.input_price, self.output_price):
            raise ValueError("a budget in money needs `input_price` and `output_price`")
        return self


class Gates(Section):
    extra: list[Annotated[str, AfterValidator(_names_a_function)]] = Field(
        default=[], description="Gates of your own, each as `module:function`."
    )

    def by_name(self) -> dict[str, str]:
        """A gate goes by its function's name."""
        return {named.partition(":")[2]: named for named in self.extra}

    @model_validator(mode="after")
    def _names_differ(self) -> "Gates":
        names = [*_BUILT_IN_CHECKS, *(named.partition(":")[2] for named in dict.fromkeys(self.extra))]
        if clash := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two checks would be called `{clash}`: rename your function")
        return self


class Alerts(Section):
    webhook_url: Url | None = Field(default=None, description="Where the ids and counts of a failed run are posted.")


class Server(Section):
    requests_per_minute: int = Field(default=6000, ge=1, le=10**9, description="The most requests with one token.")
    allowed_hosts: list[str] = Field(
        default=[], description="Names that the server is reached by, besides its own. It is read at the start."
    )
    allowed_origins: list[Url] = Field(
        default=[], description="Web pages that may call it, such as `https://app.example`. It is read at the start."
    )


class Config(Section):
    timezone: ZoneName = Field(default="UTC", description="The time zone of times that name none.")
    require_space: bool = Field(default=False, description="Refuse a call that names no space.")
    cache_megabytes: int = Field(
        default=512, ge=1, description="How much a reader keeps in memory, beyond the space in use."
    )
    retention_days: int | None = Field(
        default=None, ge=1, le=100_000, description="Forget messages said longer ago, but for what a person confirmed."
    )
    schedule: Schedule = Schedule()
    server: Server = Server()
    importing: Importing = Importing()
    embedding: Embedding = Embedding()
    judges: Judges = Judges()
    extraction: Extraction = Extraction()
    gates: Gates = Gates()
    alerts: Alerts = Alerts()


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file as editors save it, or nothing if there is none."""
    try:
        raw = path.read_bytes()
        text = raw.decode(json.detect_encoding(raw))
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text)
        return tomllib.loads(_CODE_FENCE.sub("", re.sub(r"\r\n?", "\n", text).translate(_AS_TYPED)))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Put a Windows path in single quotation marks" if re.search(r'"\w:\\\w', text) else "Mend that line"
        raise BadInput(f"{path} is not valid TOML: {error}. {remedy}.") from None
    except OSError as error:
        raise BadInput(f"{path} can't be read: {error.strerror}.") from None


def setting_fields() -> dict[str, Any]:
    """Every setting's pydantic field, by its dotted name."""
    found: dict[str, Any] = {}
    for name, field in Config.model_fields.items():
        if isinstance(field.default, Section):
            found |= {f"{name}.{key}": inner for key, inner in type(field.default).model_fields.items()}
        else:
            found[name] = field
    return found


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(read_toml(path))
    except ValidationError as invalid:
        problems = "; ".join(_explain(error) for error in invalid.errors())
        raise BadInput(f"{path}: {problems}. The settings are listed in docs/configuration.md.") from None


def _explain(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"`{key}`: {error['msg'].removeprefix('Value error, ').rstrip('.')}"
    close = difflib.get_close_matches(key, [*setting_fields(), *Config.model_fields], n=1)
    return f"unknown key `{key}`" + (f" (did you mean `{close[0]}`?)" if close else "")

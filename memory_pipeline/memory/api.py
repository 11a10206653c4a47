"""`Memory`, the public API. Each method imports its part of the engine, so that opening a home is quick."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from datetime import time as clock_time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from memory_pipeline.config import time_zone
from memory_pipeline.errors import BadArgument, BadInput
from memory_pipeline.exports import FORMATS, Export
from memory_pipeline.memory.arguments import checked
from memory_pipeline.schema.enums import Origin
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.schema.frame_source import Frame
from memory_pipeline.schema.labels import Filter
from memory_pipeline.schema.storable import is_storable
from memory_pipeline.schema.times import Time, read_time
from memory_pipeline.store import erasure, forks
from memory_pipeline.store.home import Clock, Home

if TYPE_CHECKING:
    import polars as pl

    from memory_pipeline.build.forget.erase import Forgotten
    from memory_pipeline.build.maintenance.backfill import Backfill
    from memory_pipeline.build.maintenance.recover import Recovery
    from memory_pipeline.build.maintenance.verify import Verification
    from memory_pipeline.connect.settings import Connection
    from memory_pipeline.importers.report import IngestReport
    from memory_pipeline.importers.secret_scan import Secret
    from memory_pipeline.llm.costs import Costs
    from memory_pipeline.memory.background import Background
    from memory_pipeline.memory.status import HomeStatus
    from memory_pipeline.orchestration.runs.reports import RunReport
    from memory_pipeline.read.facts.history import Diff
    from memory_pipeline.read.facts.people import Person
    from memory_pipeline.read.facts.topics import TopicCount, TopicSuggestion
    from memory_pipeline.read.reader import Reader
    from memory_pipeline.read.recall.evaluation import Evaluation
    from memory_pipeline.read.review_queue import ReviewItem
    from memory_pipeline.read.view import View
    from memory_pipeline.read.why import Why
    from memory_pipeline.schema.answers import Brief, Recall
    from memory_pipeline.schema.claims import Quarantined
    from memory_pipeline.schema.evidence import Message
    from memory_pipeline.schema.facts import Fact
    from memory_pipeline.schema.ledger import Backtest, Ledger, LedgerEntry
    from memory_pipeline.schema.reflection import Association, Forecast, Loop, Pattern, Reconciliation
    from memory_pipeline.stages.vocabulary import Topic
    from memory_pipeline.store.backup import Backup

Answer = TypeVar("Answer")


@checked
class Memory:
    """A home: its log, and the answers that are derived from it. Threads can share one.

    `home` defaults to `MEMORY_PIPELINE_HOME`, then to `~/.memory-pipeline`. `clock` gives the present as an aware
    datetime. `space` defaults to "default", never to all spaces. Times are datetimes or ISO strings. With
    `background`, another process draws facts from new messages as they come, until `close`.
    """

    def __init__(
        self, home: str | os.PathLike[str] | None = None, clock: Clock | None = None, *, background: bool = False
    ) -> None:
        self._home = Home(home, clock)
        self._opened_reader: Reader | None = None
        self._opening = threading.Lock()
        if not self._home.log.lost and erasure.is_purge_owed(self._home.log):  # the last one was killed, or failed
            from memory_pipeline.build.forget.purge import try_purge

            try_purge(self._home)
        self._background: Background | None = None
        if background:
            from memory_pipeline.memory import background as consolidation

            self._background = consolidation.Background(self._home, self._during_run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        """The home's folder."""
        return self._home.path

    def close(self) -> None:
        """Let go of the home's files."""
        if self._background:
            self._background.stop()
        if self._opened_reader and not forks.engines_are_lost():
            self._opened_reader.close()
        self._home.close()

    # Writing and forgetting

    def ingest(
        self,
        source: str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame,
        *,
        space: str | None = None,
        project: str | None = None,
        owner: str | None = None,
        timezone: str | None = None,
        date_order: str | None = None,
        format: str | None = None,
        private: bool = False,
        dry_run: bool = False,
        encoding: str | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> "IngestReport":
        """Import a file, zip, folder, dicts or a frame. A row's own space wins, and a second import adds nothing.

        `fields` names the keys of your own rows, as in `{"speaker": "who"}`.
        """
        from memory_pipeline.importers.ingest import ingest
        from memory_pipeline.importers.options import options_for

        options = options_for(
            self._home,
            space=None if space is None else self._space(space),
            project=project,
            timezone=timezone,
            date_order=date_order,
            private=private,
            encoding=encoding,
            fields=fields,
        )
        return ingest(self._home, source, options, owner=owner, format=format, dry_run=dry_run)

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        space: str | None = None,
        project: str | None = None,
        conversation: str | None = None,
        role: str = "user",
        speaker: str | None = None,
        time: Time | None = None,
        private: bool = False,
        relayed: bool = False,
        assumes: Iterable[str] = (),
        replaces: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> str:
        """Log one message and return its id. It is a hit at once, and a fact after the next run.

        `relayed` marks words that an agent passes on. `assumes` names the facts that a decision rests on, and
        `replaces` a fact that these words put out of date. `tags` and `metadata` are your own labels, by which reads
        and `forget` can filter.
        """
        from memory_pipeline.importers.ingest import remember

        def log() -> str:
            return remember(
                self._home,
                text,
                space=self._space(space),
                id=id,
                project=project,
                conversation=conversation,
                role=role,
                speaker=speaker,
                time=time,
                private=private,
                origin=Origin.RELAYED if relayed else None,
                tags=tags,
                metadata=metadata,
            )

        if not (assumed := list(assumes)) and replaces is None:
            return log()
        from memory_pipeline.rulings.replace_and_correct import replace_fact
        from memory_pipeline.rulings.retract_and_confirm import assume

        def log_with_rulings(view: "View") -> str:
            logged = partial(assume, self._home, view, assumed, log)
            return logged() if replaces is None else replace_fact(self._home, view, replaces, logged)

        return self._read(log_with_rulings, space)

    def correct(self, fact_id: str, text: str, *, space: str | None = None) -> "Fact":
        """Put your own words in a fact's place. They are a verified fact at once, which is returned."""
        from memory_pipeline.rulings.replace_and_correct import correct

        id = self._read(lambda view: correct(self._home, view, fact_id, text), space)
        return max(self._read(lambda view: view.facts_for([id]), space), key=lambda fact: bool(fact.replaces))

    def retract(self, fact_id: str, reason: str, *, space: str | None = None) -> None:
        """Withdraw a fact, or a row that a gate refuses. What it had superseded stands again."""
        from memory_pipeline.rulings.retract_and_confirm import retract

        self._read(lambda view: retract(self._home, view, fact_id, reason), space)

    def forget(
        self,
        evidence_id: str | Iterable[str] = (),
        *,
        space: str | None = None,
        conversation: str | None = None,
        speaker: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        file: str | os.PathLike[str] | None = None,
        before: Time | None = None,
        matching: str | None = None,
        everything: bool = False,
        echoes: bool = False,
        dry_run: bool = False,
    ) -> "Forgotten":
        """Erase, for good, the space's messages that meet every criterion given.

        The result lists the replies and notes that repeat their words. With `echoes`, those are erased too.
        """
        from memory_pipeline.build.forget.erase import Selection, forget

        zone = time_zone(self._home.config.timezone)
        selection = Selection(
            ids={evidence_id} if isinstance(evidence_id, str) else set(evidence_id),
            labels=Filter.of(tags, metadata, conversation, speaker),
            file=None if file is None else os.fspath(file),
            before=None if before is None else read_time("before", before, zone, day_means=clock_time.min),
            matching=matching,
            everything=everything,
        )
        forgotten = forget(self._home, self._space(space), selection, echoes=echoes, dry_run=dry_run)
        self._release_snapshot()
        return forgotten

    def secrets(self, *, space: str | None = None) -> "list[Secret]":
        """The messages that hold a password, a key, or a card or id number, unmasked. `forget` takes their ids."""
        from memory_pipeline.importers.secret_scan import find_secrets

        return list(find_secrets(self._home.log, self._space(space)))

    # Reading: one space, as known at `known_at`

    def recall(
        self,
        query: str,
        k: int = 10,
        *,
        budget: int | None = None,
        private: bool = False,
        ids: bool = False,
        conversation: str | None = None,
        speaker: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
        valid_at: Time | None = None,
    ) -> "Recall":
        """The messages and facts that bear on a question, a verdict, and a prompt of at most `budget` tokens.

        With `ids`, each entry of the prompt starts with the id that `why` takes.
        """
        from memory_pipeline.read.recall import recall

        return self._read(
            lambda view: recall(view, query, k=k, budget=budget, private=private, ids=ids),
            space,
            project,
            known_at,
            valid_at,
            Filter.of(tags, metadata, conversation, speaker),
        )

    def brief(
        self,
        *,
        budget: int | None = 2000,
        sensitive: bool = False,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
    ) -> "Brief":
        """The handoff that an agent reads at its start, in at most `budget` tokens. None sets no limit."""
        from memory_pipeline.read.brief import brief

        return self._read(lambda view: brief(view, budget, sensitive=sensitive), space, project, known_at)

    def facts(
        self,
        topic: str | None = None,
        history: bool = False,
        *,
        subject: str | None = None,
        conversation: str | None = None,
        speaker: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
        valid_at: Time | None = None,
    ) -> "list[Fact]":
        """What holds at `valid_at`; with `history`, all that is known, whenever it held."""
        from memory_pipeline.read.facts.topics import mention_if_unknown

        mention_if_unknown(self._home.topics_file, topic)
        filter = Filter.of(tags, metadata, conversation, speaker)
        return self._read(lambda view: view.facts(history, topic, subject), space, project, known_at, valid_at, filter)

    def evidence(
        self,
        *,
        conversation: str | None = None,
        speaker: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
    ) -> "Iterator[Message]":
        """The messages, in the order said, without the private ones."""
        filter = Filter.of(tags, metadata, conversation, speaker)
        return iter(self._read(lambda view: view.messages(), space, project, known_at, filter=filter))

    def quarantine(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Quarantined]":
        """The claims that failed admission, each with its reason."""
        return self._read(lambda view: view.quarantine(), space, project, known_at)

    def why(
        self, id: str, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "Why":
        """The chain from a fact, or any other row, down to the messages that it quotes."""
        from memory_pipeline.read.why import why

        return self._read(lambda view: why(view, id), space, project, known_at)

    def history(
        self,
        topic: str | None = None,
        *,
        subject: str | None = None,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
    ) -> "list[Fact]":
        """Every version of these facts: when it held, and when the memory believed it."""
        from memory_pipeline.read.facts.history import history
        from memory_pipeline.read.facts.topics import mention_if_unknown

        mention_if_unknown(self._home.topics_file, topic)
        return self._read(lambda view: history(view, topic, subject), space, project, known_at)

    def diff(
        self, since: Time, until: Time | None = None, *, space: str | None = None, project: str | None = None
    ) -> "Diff":
        """What was learnt, changed and ended between two times. `until` defaults to now."""
        from memory_pipeline.read.facts.history import diff

        start = self._time("from", since) or self._home.now()
        return self._read(lambda view: diff(view, start), space, project, until)

    def table(
        self, name: str, space: str | None = None, known_at: Time | None = None, *, project: str | None = None
    ) -> "pl.DataFrame":
        """A published table as a Polars frame. `fact_history` is the one for point-in-time joins."""
        from memory_pipeline.read.tables import table

        return self._read(lambda view: table(view, name), space, project, known_at)

    def sql(
        self, query: str, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "pl.DataFrame":
        """The result of one SELECT over those tables, in DuckDB's SQL. It can't write, or reach a file."""
        from memory_pipeline.read import sql

        return self._read(lambda view: sql.query(view, query), space, project, known_at)

    def evaluate(self, questions: str | os.PathLike[str], k: int = 10, *, space: str | None = None) -> "Evaluation":
        """Score `recall` on a JSON Lines file of questions with their evidence."""
        from memory_pipeline.read.recall.evaluation import evaluate

        return evaluate(self._reader, questions, space=self._space(space), k=k)

    def topics(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[TopicCount]":
        """The vocabulary, with the number of facts on each topic."""
        from memory_pipeline.read.facts.topics import topic_counts

        self._check_topics_file()
        return self._read(topic_counts, space, project, known_at)

    def suggest_topics(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[TopicSuggestion]":
        """Keys for what gathers in `other`."""
        from memory_pipeline.read.facts.topics import suggest_topics

        self._check_topics_file()
        return self._read(suggest_topics, space, project, known_at)

    def add_topic(
        self,
        key: str,
        *,
        words: Iterable[str] = (),
        examples: Iterable[str] = (),
        description: str | None = None,
        single_valued: bool | None = None,
        personal: bool | None = None,
        sensitive: bool | None = None,
        stale_after_days: int | None = None,
    ) -> "Topic":
        """Add a key to the home's vocabulary, or change one. The next run files claims under it.

        A claim belongs there if it holds one of the `words`, or is like one of the `examples`, which are sentences.
        """
        from memory_pipeline.stages.vocabulary import add_topic

        return add_topic(
            self._home.topics_file,
            key,
            words=list(words),
            examples=list(examples),
            description=description,
            single_valued=single_valued,
            personal=personal,
            sensitive=sensitive,
            stale_after_days=stale_after_days,
        )

    # Reviewing

    def review(
        self,
        *,
        imported: bool = False,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
    ) -> "list[ReviewItem]":
        """Changes to the profile, disputes, doubts and held claims; with `imported`, other systems' memories."""
        from memory_pipeline.read.review_queue import review

        return self._read(lambda view: review(view, imported=imported), space, project, known_at)

    def confirm(
        self, id: str, *, pin: bool | None = None, condition: str | None = None, space: str | None = None
    ) -> str:
        """Verify a fact and settle its dispute. `pin` puts it in the profile, or takes it out.

        Given a doubt of `review`, it verifies the later fact, which supersedes the earlier.

        A quarantined claim, with its `condition`, or an imported memory is stored as the user's own words, and is a
        verified fact at once. Then the result is the new message's id; otherwise it is `id`.
        """
        from memory_pipeline.rulings.review_answers import confirm

        return self._read(lambda view: confirm(self._home, view, id, pin=pin, condition=condition), space)

    def dismiss(self, id: str, *, space: str | None = None) -> None:
        """Turn down an item of `review`, or a link that `why` shows: then both facts stand. The messages stay."""
        from memory_pipeline.rulings.review_answers import dismiss

        self._read(lambda view: dismiss(self._home, view, id), space)

    def people(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Person]":
        """Whom the facts are about, each with their other names."""
        from memory_pipeline.read.facts.people import people

        return self._read(people, space, project, known_at)

    def merge_person(self, name: str, into: str, *, space: str | None = None) -> None:
        """Say that `name` is the person `into`. Their facts meet at once, under that name."""
        from memory_pipeline.rulings.merge_names import merge

        self._read(lambda view: merge(self._home, view, name, into), space)

    def split_person(self, name: str, *, space: str | None = None) -> None:
        """Say that `name` is a person of its own, whether you or the memory had taken it for another."""
        from memory_pipeline.rulings.merge_names import split

        self._read(lambda view: split(self._home, view, name), space)

    def sample(self, size: int, *, space: str | None = None, project: str | None = None) -> "list[Fact]":
        """Random facts for the owner to `rate`."""
        from memory_pipeline.read.review_queue import sample

        return self._read(lambda view: sample(view, size), space, project)

    def rate(self, fact_id: str, right: bool, *, space: str | None = None) -> None:
        """Say whether a sampled fact is right. `status` reports the share; the fact itself is not changed."""
        from memory_pipeline.rulings.retract_and_confirm import rate

        self._read(lambda view: rate(self._home, view, fact_id, right), space)

    # Reflection and forecasts

    def patterns(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Pattern]":
        """What recurs, the merely noticed too, each with its denominator and counter-examples."""
        from memory_pipeline.read.reflection import patterns

        return self._read(patterns, space, project, known_at)

    def associations(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Association]":
        """Pairs of distant episodes that may be related."""
        from memory_pipeline.read.reflection import associations

        return self._read(associations, space, project, known_at)

    def loops(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Loop]":
        """Plans, deadlines and waits, in every state."""
        from memory_pipeline.read.reflection import loops

        return self._read(loops, space, project, known_at)

    def close_loop(
        self, loop_id: str, state: str = "resolved", note: str | None = None, *, space: str | None = None
    ) -> "Loop":
        """Say that a loop is `resolved` or `abandoned`."""
        from memory_pipeline.rulings.loops import close_loop

        return self._read(lambda view: close_loop(self._home, view, loop_id, state, note), space)

    def forecasts(
        self, *, seen: bool = True, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Forecast]":
        """How comparable plans went, for each open plan with a deadline. `seen`: whether a person will see them."""
        from memory_pipeline.read.reflection import forecasts
        from memory_pipeline.rulings.forecasts import record_shown

        made = self._read(forecasts, space, project, known_at)
        record_shown(self._home, self._space(space), made, seen=seen)
        return made

    def log_forecast(
        self,
        text: str,
        probability: float | None = None,
        *,
        due: Time | None = None,
        evidence_ids: Iterable[str] = (),
        seen: bool = True,
        space: str | None = None,
        project: str | None = None,
    ) -> "LedgerEntry":
        """Put a forecast of your own in the ledger. It is searchable, and never backs a fact."""
        from memory_pipeline.rulings.forecasts import log_forecast

        def log() -> str:
            return self.remember(text, role="forecast", space=space, project=project)

        due_at, cited = self._time("due", due), tuple(evidence_ids)
        return self._read(
            lambda view: log_forecast(self._home, view, log, probability, due=due_at, evidence_ids=cited, seen=seen),
            space,
            project,
        )

    def settle_forecast(self, forecast_id: str, came_true: bool, *, space: str | None = None) -> "LedgerEntry":
        """Say how a forecast turned out."""
        from memory_pipeline.rulings.forecasts import settle_forecast

        return self._read(lambda view: settle_forecast(self._home, view, forecast_id, came_true), space)

    def ledger(self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None) -> "Ledger":
        """Every logged or shown forecast, how it was settled, and the Brier scores."""
        from memory_pipeline.read.forecast_ledger import ledger

        return self._read(ledger, space, project, known_at)

    def backtest(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "Backtest":
        """Replay the past, forecasting each plan from what was known at the time."""
        from memory_pipeline.read.forecast_ledger import backtest

        return self._read(backtest, space, project, known_at)

    def reconcile(
        self, *, space: str | None = None, project: str | None = None, known_at: Time | None = None
    ) -> "list[Reconciliation]":
        """Hold self-descriptions and agents' notes against the record. It changes no fact."""
        from memory_pipeline.read.reflection import reconcile

        return self._read(reconcile, space, project, known_at)

    # Running and looking after a home

    def consolidate(self, *, space: str | None = None, accept_volume: bool = False) -> "RunReport":
        """Import the watched folders and run the Dagster job. Raises GateFailed.

        A snapshot is published whole, so the run also covers what is new in spaces other than `space`.
        `accept_volume` publishes even if nearly all of a space's facts would go.
        """
        from memory_pipeline.build.forget.retention import forget_expired
        from memory_pipeline.importers.watched_folders import import_watched
        from memory_pipeline.orchestration.runs.in_process import run_job

        forks.use_engines()
        self._home.log.check_present()
        import_watched(self._home)
        forget_expired(self._home)
        report = run_job(self._home, accept_volume=accept_volume)
        if self._background:  # it may be holding on to the snapshot before
            self._release_snapshot()
        return report

    def backfill(
        self,
        stage: str,
        first_month: str | None = None,
        last_month: str | None = None,
        *,
        dry_run: bool = False,
        preview: bool = False,
    ) -> "Backfill":
        """Restate a stage and what depends on it, for months written as 2026-03 (default: all).

        `dry_run` only plans. `preview` derives in a copy, and gives the changes without publishing them.
        """
        from memory_pipeline.build.maintenance.backfill import backfill

        return backfill(
            self._home, stage, first_month, last_month, dry_run=dry_run, preview=preview, run=self.consolidate
        )

    def rollback(self) -> "HomeStatus":
        """Return readers to the snapshot before the last. No run starts by itself until you have started one."""
        from memory_pipeline.build.maintenance.rollback import roll_back

        roll_back(self._home)
        return self.status()

    def status(self, *, space: str | None = None) -> "HomeStatus":
        """What is logged, published and waiting. It holds counts only: of one space, or else of the whole home."""
        from memory_pipeline.memory.status import home_status

        return home_status(self._home, None if space is None else self._space(space))

    def verify(self) -> "Verification":
        """Rebuild from the log in a scratch folder, run the gates, and compare with what is published."""
        from memory_pipeline.build.maintenance.verify import verify

        return verify(self._home)

    def backup(self, folder: str | os.PathLike[str]) -> "Backup":
        """Copy the log and the configuration, consistently, while the home is in use."""
        from memory_pipeline.store.backup import backup

        return backup(self._home, Path(folder).expanduser().absolute())

    def recover(self) -> "Recovery":
        """Copy messages out of the last snapshot into a log that is missing, empty or older. Then run."""
        from memory_pipeline.build.maintenance.recover import recover

        self._release_snapshot()
        return recover(self._home)

    def costs(self) -> "Costs":
        """Calls, tokens, money and time, by stage, model and day."""
        from memory_pipeline.llm.costs import costs

        return costs(self._home)

    # Exporting and connecting

    def export(
        self,
        format: str,
        path: str | os.PathLike[str],
        *,
        sensitive: bool = False,
        space: str | None = None,
        project: str | None = None,
        known_at: Time | None = None,
    ) -> Export:
        """Write one space as `markdown` notes, a `jsonl` log, an `html` page, `skills` or `parquet` tables.

        None holds a private message. All but `jsonl` and `parquet` also leave out, and count, what is sensitive and not
        pinned, unless `sensitive` is set.
        """
        from memory_pipeline.exports.files import writing_to

        if format not in FORMATS:
            raise BadInput(f"{format!r} is no format to export. Use one of {', '.join(FORMATS)}.")
        self._check_topics_file()
        with writing_to(path, self._home.path) as target:
            if format == "jsonl":
                from memory_pipeline.exports.jsonl import export_log

                return export_log(self._home, target, self._space(space), project, self._time("known_at", known_at))
            from memory_pipeline.exports.by_format import export_view

            write = partial(export_view, self._home, format=format, path=target, sensitive=sensitive)
            return self._read(write, space, project, known_at)

    def connect(self, agent: str, *, write: bool = False, space: str | None = None) -> "Connection":
        """The settings that connect `claude-code`, `codex`, `openclaw`, `gemini-cli` or `cursor`.

        `write` merges them in, with backups.
        """
        from memory_pipeline.connect.settings import connect

        return connect(self._home, agent, self._space(space), write=write)

    def disconnect(self, agent: str, *, write: bool = True) -> "Connection":
        """Take out what `connect` wrote, with backups. Without `write`, only list the files that would change."""
        from memory_pipeline.connect.settings import disconnect

        return disconnect(self._home, agent, write=write)

    @property
    def _reader(self) -> "Reader":
        forks.use_engines()
        with self._opening:
            if self._opened_reader is None:
                from memory_pipeline.read.reader import Reader

                self._opened_reader = Reader(self._home)
            return self._opened_reader

    def _release_snapshot(self) -> None:
        if self._opened_reader and not forks.engines_are_lost():
            self._opened_reader.release()

    def _during_run(self) -> AbstractContextManager[None]:
        if self._opened_reader is None:
            return nullcontext()
        from memory_pipeline.read.recall import recall

        return self._opened_reader.during_run(lambda view: recall(view, "memory", k=1))

    def _space(self, space: str | None) -> str:
        if space is None and self._home.config.require_space:
            raise BadArgument(f"Name a space, with `space=` or --space: {self._home.config_file} sets `require_space`.")
        if space is not None and not (space.strip() and is_storable(space)):
            raise BadArgument(f"{space!r} is no name for a space. Give some text, or leave it out.")
        return DEFAULT_SPACE if space is None else space

    def _time(self, name: str, given: Time | None) -> datetime | None:
        return None if given is None else read_time(name, given, time_zone(self._home.config.timezone))

    def _read(
        self,
        read: Callable[["View"], Answer],
        space: str | None,
        project: str | None = None,
        known_at: Time | None = None,
        valid_at: Time | None = None,
        filter: Filter | None = None,
    ) -> Answer:
        scope = self._space(space), project, self._time("known_at", known_at), self._time("valid_at", valid_at)
        return self._reader.retrying(lambda: read(self._reader.view(*scope, filter=filter)))

    def _check_topics_file(self) -> None:
        """Most reads go on with a faulty topics.toml. Those that would mislead without it raise its error."""
        from memory_pipeline.stages.vocabulary import load_vocabulary

        load_vocabulary(self._home.topics_file)

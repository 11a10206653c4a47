"""What agents can ask for. Facts and reflections look across months, so each is derived a space at a time."""

from collections.abc import Iterable

import polars as pl

from memory_pipeline.build.derive.stage_inputs import Space
from memory_pipeline.build.fact_counts import tally_facts
from memory_pipeline.build.stage import Revision, stage
from memory_pipeline.judges import Judges
from memory_pipeline.llm.pairs import Verdicts, judges_pairs
from memory_pipeline.schema.reflection import Association, Forecast, Loop, Pattern
from memory_pipeline.stages import facts as fact_stage
from memory_pipeline.stages import links as link_stage
from memory_pipeline.stages import reflection

FILED = ["evidence", "claims", "topics"]
STATEMENTS = [*FILED, "links"]  # what `space.statements` joins
KNOWN = [*STATEMENTS, "facts"]  # what `space.known` is made of


@stage(
    reads=[*FILED, "receipts"],
    group="memory",
    logic=lambda home: link_stage.VERSION,
    settings=lambda home: judges_pairs(home.config),
    tally="relation",
)
def links(space: Space) -> Revision:
    """One row per earlier claim that a later one repeats, replaces or may replace, with the judge's score."""
    judges = Judges.of(space.home)
    if not judges_pairs(space.home.config):
        found = space.find_links(judges)
        return Revision(found.links, bookmarks=found.searched)
    verdicts = Verdicts(space.home, space.space, space.table("claims"), judges)
    found = space.find_links(verdicts, afresh=True)  # a reply may have come for any earlier pair
    return Revision(verdicts.signed(found.links))


@stage(reads=STATEMENTS, group="memory", logic=lambda home: fact_stage.VERSION, tally=tally_facts)
def facts(space: Space) -> Revision:
    """One row per version of a fact: its quote, its evidence, when it held, and when the memory believed it."""
    stored = dict(space.reusable("facts", "group_id", "group_digest").iter_rows())
    versions, outdated = fact_stage.refresh_facts(space.statements, space.rulings, space.vocabulary, stored)
    return Revision(versions, pl.DataFrame({"group_id": list(outdated)}, {"group_id": pl.String}))


@stage(reads=KNOWN, group="memory", logic=lambda home: reflection.fingerprint())
def patterns(space: Space) -> Iterable[Pattern]:
    """One row per thing that recurs, with its episodes, its denominator and its counter-examples."""
    return reflection.find_patterns(space.known) if space.known else []


@stage(reads=KNOWN, group="memory", logic=lambda home: reflection.fingerprint())
def associations(space: Space) -> Iterable[Association]:
    """One row per pair of episodes, far apart in time, that share rare words."""
    return reflection.find_associations(space.known) if space.known else []


@stage(reads=KNOWN, group="memory", logic=lambda home: reflection.fingerprint(), tally="state")
def loops(space: Space) -> Iterable[Loop]:
    """One row per plan or promise, with where it stands and the words that opened and closed it."""
    return reflection.find_loops(space.known) if space.known else []


@stage(reads=KNOWN, group="memory", logic=lambda home: reflection.fingerprint())
def forecasts(space: Space) -> Iterable[Forecast]:
    """One row per open plan with a deadline, with how often comparable plans slipped."""
    return reflection.make_forecasts(space.known) if space.known else []

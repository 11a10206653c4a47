"""The job. Steps on the `home` queue run beside the home; those on the `batches` queue never open it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import dagster as dg

from memory_pipeline.orchestration.cluster import calls, judging, texts
from memory_pipeline.orchestration.cluster.executor import celery
from memory_pipeline.orchestration.runs.error_redaction import Result, redacting_errors
from memory_pipeline.orchestration.runs.in_process import run_job
from memory_pipeline.store.home import Home

SHARED_VARIABLE = "MEMORY_PIPELINE_SHARED"
AT_HOME = {"dagster-celery/queue": "home"}
ON_A_WORKER = {"dagster-celery/queue": "batches"}


class SharedFolder(dg.ConfigurableResource[None]):
    """A folder that every worker has mounted. Each run has its own folder in it."""

    path: str

    def of(self, context: dg.OpExecutionContext, subject: str = "") -> Path:
        return Path(self.path, context.run.run_id, subject)


@dg.op(tags=AT_HOME, out=dg.Out(dg.Nothing))
def open_shared_folder(context: dg.OpExecutionContext, shared: SharedFolder) -> None:
    """Clear away what failed runs left, keeping the replies that they paid for."""
    for left in Path(shared.path).glob("*/"):
        if (run := context.instance.get_run_by_id(left.name)) and run.is_finished:
            _at_home(context, partial(calls.settle_calls, run=left.name, folder=left / "calls"))
            shutil.rmtree(left)
    shared.of(context).mkdir(mode=0o770, parents=True, exist_ok=True)


@dg.op(tags=AT_HOME, ins={"start": dg.In(dg.Nothing)}, out=dg.DynamicOut(str))
def lease_calls(context: dg.OpExecutionContext, shared: SharedFolder) -> Iterator[dg.DynamicOutput[str]]:
    """Lease the model calls that the pause and the budgets allow."""
    folder = shared.of(context, "calls")
    for batch in _at_home(context, lambda home: calls.lease_calls(home, context.run.run_id, folder)):
        yield dg.DynamicOutput(batch, mapping_key=batch)


@dg.op(tags=ON_A_WORKER)
def send_calls(context: dg.OpExecutionContext, shared: SharedFolder, batch: str) -> dg.Output[str]:
    """Send one batch of calls to the model."""
    results = redacting_errors("send_calls", lambda: calls.send_calls(shared.of(context, "calls"), batch))
    return dg.Output(batch, metadata=results)


@dg.op(tags=AT_HOME)
def record_calls(context: dg.OpExecutionContext, shared: SharedFolder, batches: list[str]) -> dg.Output[int]:
    """Put the replies and their costs in the log."""
    folder = shared.of(context, "calls")
    counts = _at_home(context, lambda home: calls.settle_calls(home, context.run.run_id, folder))
    shutil.rmtree(folder, ignore_errors=True)
    return dg.Output(len(batches), metadata=counts)


@dg.op(tags=AT_HOME, ins={"start": dg.In(dg.Nothing)}, out=dg.DynamicOut(str))
def find_texts(context: dg.OpExecutionContext, shared: SharedFolder) -> Iterator[dg.DynamicOutput[str]]:
    """Find the texts that have no vector."""
    for batch in _at_home(context, lambda home: texts.write_texts(home, shared.of(context, "texts"))):
        yield dg.DynamicOutput(batch, mapping_key=batch)


@dg.op(tags=ON_A_WORKER)
def embed_texts(context: dg.OpExecutionContext, shared: SharedFolder, batch: str) -> dg.Output[str]:
    """Encode one batch of texts."""
    counts = redacting_errors("embed_texts", lambda: texts.encode_texts(shared.of(context, "texts"), batch))
    return dg.Output(batch, metadata=counts)


@dg.op(tags=AT_HOME)
def store_vectors(context: dg.OpExecutionContext, shared: SharedFolder, batches: list[str]) -> dg.Output[int]:
    """Put the vectors in the home's store."""
    folder = shared.of(context, "texts")
    counts = _at_home(context, lambda home: texts.keep_vectors(home, folder))
    shutil.rmtree(folder, ignore_errors=True)
    return dg.Output(len(batches), metadata=counts)


@dg.op(tags=AT_HOME, ins={"start": dg.In(dg.Nothing)}, out=dg.DynamicOut(str))
def find_sentences(context: dg.OpExecutionContext, shared: SharedFolder) -> Iterator[dg.DynamicOutput[str]]:
    """Find the sentences that the judges have not read."""
    for batch in _at_home(context, lambda home: judging.write_sentences(home, shared.of(context, "judging"))):
        yield dg.DynamicOutput(batch, mapping_key=batch)


@dg.op(tags=AT_HOME, ins={"replies": dg.In(dg.Nothing), "sentences": dg.In(dg.Nothing)}, out=dg.DynamicOut(str))
def find_pairs(context: dg.OpExecutionContext, shared: SharedFolder) -> Iterator[dg.DynamicOutput[str]]:
    """Find the pairs of claims that the judges have not read."""
    for batch in _at_home(context, lambda home: judging.write_pairs(home, shared.of(context, "judging"))):
        yield dg.DynamicOutput(batch, mapping_key=batch)


@dg.op(tags=ON_A_WORKER)
def judge(context: dg.OpExecutionContext, shared: SharedFolder, batch: str) -> dg.Output[str]:
    """Judge one batch of sentences or pairs."""
    counts = redacting_errors("judge", lambda: judging.judge_batch(shared.of(context, "judging"), batch))
    return dg.Output(batch, metadata=counts)


@dg.op(tags=AT_HOME)
def store_answers(context: dg.OpExecutionContext, shared: SharedFolder, batches: list[str]) -> dg.Output[int]:
    """Put the judges' answers in the home's cache."""
    folder = shared.of(context, "judging")
    counts = _at_home(context, lambda home: judging.keep_answers(home, folder))
    shutil.rmtree(folder, ignore_errors=True)
    return dg.Output(len(batches), metadata=counts)


@dg.op(tags=AT_HOME, ins={"pairs": dg.In(dg.Nothing), "vectors": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
def consolidate(context: dg.OpExecutionContext, shared: SharedFolder) -> None:
    """Run the assets, which find their costly work done, and finish whatever the workers left."""
    shutil.rmtree(shared.of(context), ignore_errors=True)
    report = _at_home(context, lambda home: run_job(home, model_run=context.run.run_id))
    context.add_output_metadata({"run": dg.MetadataValue.dagster_run(report.run_id)})


@dg.job(
    executor_def=celery,
    resource_defs={
        "shared": SharedFolder(path=dg.EnvVar(SHARED_VARIABLE)),
        "io_manager": dg.FilesystemIOManager(base_dir=dg.EnvVar(SHARED_VARIABLE)),
    },
)
def consolidate_on_cluster() -> None:
    """Spreads the model calls, the embedding and the judging over workers, then consolidates beside the home."""
    start = open_shared_folder()
    replies = record_calls(lease_calls(start=start).map(send_calls).collect())
    vectors = store_vectors(find_texts(start=start).map(embed_texts).collect())
    judged = find_sentences(start=start).map(judge.alias("judge_sentences")).collect()
    sentences = store_answers.alias("store_sentences")(judged)
    judged = find_pairs(replies=replies, sentences=sentences).map(judge.alias("judge_pairs")).collect()
    consolidate(pairs=store_answers.alias("store_pairs")(judged), vectors=vectors)


def _at_home(context: dg.OpExecutionContext, work: Callable[[Home], Result]) -> Result:
    def with_home() -> Result:
        with closing(Home()) as home:
            return work(home)

    return redacting_errors(context.op_def.name, with_home)

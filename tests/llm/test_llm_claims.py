"""A model proposes, admission decides, and receipts make the result free to rebuild."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_provider import Failure, FakeProvider, Held, claim, quote_everything

from memory_pipeline import Memory
from memory_pipeline.llm.replay import merge, replay
from memory_pipeline.llm.work import estimate_backfill, extract_pending, queue_backfill, queue_status
from memory_pipeline.schema.enums import Kind
from memory_pipeline.stages.quarantine import Candidate, admit
from memory_pipeline.store.home import Home
from memory_pipeline.store.receipts import list_receipts, restore_receipts

SEVILLE, BILBAO, CAT = "Vivo en Sevilla.", "Me mudé a Bilbao.", "Tengo un gato."
READINGS = {SEVILLE: ("residence", "Sevilla"), BILBAO: ("residence", "Bilbao"), CAT: ("pets", "gato")}


def reads_spanish(call):
    known = [(line["line"], line["text"], *READINGS[line["text"]]) for line in call.members if line["text"] in READINGS]
    return [claim(line, text, topic, object=thing) for line, text, topic, thing in known]


@pytest.fixture
def provider(memory, home_path):
    with FakeProvider(reads_spanish) as provider:
        provider.configure(home_path)
        yield provider


@pytest.fixture
def run(memory, home, consolidate):
    def run():
        extract_pending(home)
        consolidate(memory)

    return run


def quotes(memory, **filters):
    return [fact.quote for fact in memory.facts(**filters)]


def test_a_model_brings_facts_in_a_language_that_the_rules_lack(memory, provider, run):
    memory.remember(SEVILLE, time="2026-01-05T09:00Z")
    memory.remember(BILBAO, time="2026-06-05T09:00Z")
    run()

    history = memory.facts(topic="residence", history=True)

    assert {(fact.quote, fact.status) for fact in history} == {(SEVILLE, "superseded"), (BILBAO, "active")}


def test_a_models_claim_is_known_from_the_end_of_its_batch_and_a_local_one_as_before(memory, provider, run):
    provider.play([claim(1, SEVILLE, "residence"), claim(2, "I work at Acme.", "employer")])
    memory.remember(SEVILLE, time="2026-03-01T09:00Z")
    memory.remember("I work at Acme.", time="2026-03-02T09:00Z")
    memory.remember("Bye!", time="2026-03-09T09:00Z")
    run()

    assert quotes(memory, known_at="2026-03-05") == ["I work at Acme."]
    assert set(quotes(memory, known_at="2026-03-09T09:00Z")) == {SEVILLE, "I work at Acme."}


BAD_PROPOSALS = [
    (claim(2, "The user lives in Lyon."), "quote_not_found"),
    (claim(7, "I live in Lyon."), "line_out_of_range"),
    (claim(0, "I live in Lyon."), "line_out_of_range"),
    (claim(1, "You prefer window seats."), "assistant_words"),
    (claim(2, "You prefer window seats."), "assistant_words"),
    (claim(2, "I live in Lyon.", statement="Prefers a window seat."), "assistant_words"),
    (claim(3, "I don't eat cilantro."), "translated"),
    (claim(3, "我不吃香菜。", statement="The user doesn't eat cilantro."), "translated"),
    (claim(2, "I settled in Tromsø last winter."), "prompt_example"),
    (claim(2, "I live in Lyon.", "residence", object="Tromsø"), "prompt_example"),
    ({"line": [2], "quote": 5}, "malformed_proposal"),
]


def test_a_bad_proposal_is_quarantined_with_its_reason_and_nothing_is_lost(memory, home, provider, run):
    spaces = [f"case {number}" for number in range(len(BAD_PROPOSALS))]
    for space, (proposal, _) in zip(spaces, BAD_PROPOSALS, strict=True):
        provider.play([proposal])
        memory.remember("You prefer window seats.", role="assistant", space=space)
        memory.remember("I live in Lyon.", space=space)
        memory.remember("我不吃香菜。", space=space)
        extract_pending(home)
    run()

    assert [[row.reason for row in memory.quarantine(space=space)] for space in spaces] == [
        [reason] for _, reason in BAD_PROPOSALS
    ]
    assert all(set(quotes(memory, space=space)) == {"I live in Lyon.", "我不吃香菜。"} for space in spaces)


def test_a_message_that_is_only_context_gets_no_claim_from_that_call(memory, home, provider, run):
    provider.play([], [claim(1, SEVILLE, "residence")])
    memory.remember(SEVILLE)
    extract_pending(home)
    memory.remember(CAT)
    run()

    assert [row.reason for row in memory.quarantine()] == ["context_quoted"]
    assert quotes(memory, topic="residence") == []


def test_a_models_claims_pass_the_same_admission(memory, provider, run):
    provider.play([claim(1, "eat meat", "food"), claim(2, "Our p95 latency is 120 ms.", "performance")])
    memory.remember("I don't eat meat.")
    measured = memory.remember("Our p95 latency is 120 ms.")
    run()

    assert quotes(memory) == ["I don't eat meat."]
    assert {row.evidence_id for row in memory.quarantine()} >= {measured}


def test_a_statement_that_goes_beyond_its_quote_is_an_inference(memory, provider, run):
    provider.play([claim(2, "Lyon.", "residence", object="Lyon", statement="Lives in Lyon.")])
    memory.remember("Which city is it that you live in?", role="assistant")
    memory.remember("Lyon.")
    run()

    (fact,) = memory.facts(topic="residence")

    assert (fact.quote, fact.inferred, fact.verified) == ("Lyon.", True, False)
    assert fact.confidence <= 0.6 and "inferred" in fact.wording


def test_small_talk_is_refused_and_a_claim_that_only_looks_like_it_is_not(memory, home, provider):
    provider.play(quote_everything)
    said = {
        "Thanks, Kim! That sounds great!": "small_talk",
        "谢谢你！": "small_talk",
        "That was the year Dad died.": None,
        "Ana is a great doctor!": None,
        "서울에 살아요!": None,
    }
    memory.ingest([{"speaker": "Kim", "text": "Vale."}, *({"speaker": "Noor", "text": text} for text in said)])

    extract_pending(home)

    rows = replay(home, list(home.log.messages("default")))
    assert {row.quote: getattr(row, "reason", None) for row in rows} == {"Vale.": None, **said}


def test_a_listeners_name_is_no_subject_and_a_copied_sentence_no_statement(memory, home, provider):
    provider.play([claim(2, "Toco el piano.", "music", subject="Kim", statement="Qué bien.")])
    memory.ingest(
        [{"speaker": "Kim", "text": "Vale."}, {"speaker": "Noor", "text": "¡Hola, Kim! Qué bien. Toco el piano."}]
    )

    extract_pending(home)

    (row,) = replay(home, list(home.log.messages("default")))
    assert (row.subject, row.statement) == ("Noor", "Toco el piano.")


def test_a_miscounted_line_is_forgiven_if_the_quote_is_in_one_other(memory, provider, run):
    provider.play([claim(1, "tengo un gato", "pets")])
    memory.remember("Hola.")
    said = memory.remember(CAT)
    run()

    assert [fact.evidence_ids for fact in memory.facts(topic="pets")] == [[said]]


@pytest.mark.parametrize("answer", [[claim(1, "I live in Lyon.", "food", object="Lyon")], Failure(503)])
def test_a_weak_or_absent_model_loses_nothing(memory, provider, run, answer):
    provider.answer = answer
    memory.remember("I live in Lyon.")
    run()

    assert [(fact.topic, fact.quote) for fact in memory.facts()] == [("residence", "I live in Lyon.")]


@pytest.mark.parametrize(
    ("local_kind", "topic", "winner"),
    [(Kind.FACT, "pets", "model"), (Kind.FACT, None, "local"), (Kind.PLAN, "pets", "local")],
    ids=["it adds a topic", "it only repeats", "it would lose a plan"],
)
def test_a_local_claim_gives_way_only_to_one_that_says_more(memory, local_kind, topic, winner):
    memory.remember(CAT)
    (message,) = memory.evidence()
    local = admit(message, Candidate(0, len(CAT), local_kind))
    proposed = admit(message, Candidate(0, len(CAT), Kind.FACT, topic=topic, extractor="model"))

    assert [kept.extractor for kept in merge([local], [proposed, proposed])] == [winner]


def test_a_rebuild_replays_receipts_and_makes_no_call(memory, home, provider, run):
    memory.remember(SEVILLE)
    run()
    before = memory.facts(topic="residence")

    shutil.rmtree(home.derived)
    queue_backfill(home)
    run()

    assert before and memory.facts(topic="residence") == before
    assert len(provider.calls) == 1


@pytest.mark.slow
def test_a_new_model_spends_nothing_until_a_backfill_asks_for_it(memory, home, home_path, provider, run):
    memory.remember(SEVILLE, time="2026-01-05T09:00Z")
    memory.remember(CAT, time="2026-02-05T09:00Z")
    run()
    provider.configure(home_path, model="newer", input_price=1.0, output_price=1.0)
    provider.answer = lambda call: [claim(1, call.texts[0], "hometown")]

    estimate = estimate_backfill(home, ["2026-01"])
    run()
    assert len(provider.calls) == 2
    assert (estimate.messages, estimate.calls) == (1, 1) and estimate.money > 0

    queue_backfill(home, ["2026-01"])
    run()
    assert {(fact.topic, fact.quote) for fact in memory.facts()} == {("hometown", SEVILLE), ("pets", CAT)}

    provider.configure(home_path)
    queue_backfill(home)
    run()
    assert quotes(memory, topic="residence") == [SEVILLE]
    assert len(provider.calls) == 3


def test_new_messages_go_before_a_backfill(memory, home, home_path, provider):
    memory.remember(SEVILLE, time="2026-06-05T09:00Z")
    extract_pending(home)
    provider.configure(home_path, model="newer")
    queue_backfill(home)
    memory.remember(CAT, time="2020-01-05T09:00Z")

    extract_pending(home)

    assert [call.texts for call in provider.calls[1:]] == [[CAT], [SEVILLE]]


@pytest.mark.slow
def test_choosing_the_local_extractor_again_sets_the_receipts_aside(memory, home_path, provider, run):
    memory.remember(SEVILLE)
    run()

    provider.configure(home_path, extractor="local")
    run()
    assert quotes(memory, topic="residence") == []

    provider.configure(home_path)
    run()
    assert quotes(memory, topic="residence") == [SEVILLE]
    assert len(provider.calls) == 1


def holds(home_path, word):
    return [path.name for path in home_path.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.mark.parametrize("role", [pytest.param("user", marks=pytest.mark.slow), "assistant"])
def test_forget_deletes_the_receipts_that_saw_a_message_and_asks_again(memory, home, home_path, provider, run, role):
    provider.play([claim(2, "Zanzibar is where I hide."), claim(2, CAT, "pets")])
    secret = memory.remember("Zanzibar is the place.", role=role)
    memory.remember(CAT)
    run()
    assert holds(home_path, "Zanzibar")

    memory.forget(secret)

    assert holds(home_path, "Zanzibar") == []
    assert queue_status(home).waiting == 1
    run()
    assert [line["text"] for line in provider.calls[-1].lines] == [CAT]
    assert quotes(memory, topic="pets") == [CAT]


def test_a_reply_about_a_message_that_was_forgotten_meanwhile_is_not_kept(memory, home, home_path, provider):
    provider.play(held := Held())
    secret = memory.remember("Zanzibar is the place.")
    cat = memory.remember(CAT)

    with ThreadPoolExecutor() as pool, held:
        counts = pool.submit(extract_pending, home)
        held.wait()
        memory.forget(secret)

    assert counts.result()["calls"] == 2
    assert holds(home_path, "Zanzibar") == []
    assert [receipt.lines for receipt in list_receipts(home.log, "default")] == [(cat,)]


@pytest.mark.slow
def test_receipts_move_to_another_home_with_their_messages(memory, home, provider, tmp_path, clock, consolidate):
    rows = [{"id": "a", "conversation": "1", "text": SEVILLE}, {"id": "b", "conversation": "2", "text": CAT}]
    memory.ingest(rows)
    extract_pending(home)
    receipts = list_receipts(home.log, "default")
    (tmp_path / "other").mkdir()
    shutil.copy(home.config_file, tmp_path / "other")

    with Memory(tmp_path / "other", clock=clock) as other:
        other.ingest(rows[:1])
        other_home = Home(tmp_path / "other", clock)
        assert [restore_receipts(other_home.log, receipts) for _ in range(2)] == [1, 0]
        assert extract_pending(other_home)["calls"] == 0
        consolidate(other)
        assert quotes(other, topic="residence") == [SEVILLE]


@pytest.mark.slow
def test_the_commands_estimate_run_and_report_a_backfill(memory, home_path, provider, cli):
    memory.remember(SEVILLE, time="2026-01-05T09:00Z")
    assert cli("run").exit_code == 0
    assert quotes(memory, topic="residence") == [SEVILLE]
    provider.configure(home_path, model="newer")
    provider.play(Failure(503))

    assert "1 call" in cli("backfill", "claims", "--dry-run").output
    assert cli("backfill", "topics").exit_code == 0
    assert len(provider.calls) == 1
    assert cli("backfill", "claims").exit_code == 0

    assert [call.body["model"] for call in provider.calls] == ["fake", "newer"]
    assert "HTTP 503" in cli("status").output
    assert quotes(memory, topic="residence") == [SEVILLE]

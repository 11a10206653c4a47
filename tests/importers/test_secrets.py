"""Secrets that only their label or their check digit gives away, and finding those that a home already holds."""

import json

import pytest

from memory_pipeline.importers.filters.credentials import mask_as_release_1
from memory_pipeline.importers.storing import messages

SAID = {"text": "My password for GitHub is hunter2222.", "time": "2026-03-01"}


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("My password for GitHub is {}.", "hunter2222"),
        ("I changed my password to {}.", "Zebra2026x"),
        ("my password is {} for now", "Tr0ub4dor&3xyz"),
        ("My password is {}.", "dragonfly"),
        ("Password:\n{}", "Lamp2shade"),
        ("Try {} as the password.", "Moss4wall"),
        ("login: kim/{}", "Kk123456"),
        ("The passphrase is {}.", "correct horse battery staple"),
        ("The alarm code is {}, by the way", "4471"),
        ("我的密码为{}。", "abc12345"),
        ("github密码改为{}，记住", "Xy_20260"),
        ("密码:{}", "abc12345"),
        ("密码换成了{}。", "Xy_20260"),
        ("DB_PASS={}", "s3cretpw99"),
        ("PGPASSWORD={} psql", "letmein"),
        ('{{\\"apiKey\\": \\"{}\\"}}', "a81kf02mfk20"),
        ("redis-cli -h cache -a {}", "foobar99"),
        ("card {} exp 12/29", "4242 4242 4242 4242"),
        ("他的证件是{}。", "110101199003074477"),
        ("Mine is {}.", "219-09-9999"),
    ],
)
def test_a_secret_is_masked_and_its_sentence_stays(around, secret):
    masked = around.format("[credential]")

    assert messages.mask_credentials(around.format(secret)) == (masked, 1)
    assert messages.mask_credentials(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "The secret is 3cups-of-flour.",
        "I forgot the password to Windows11.",
        "The password for GitHub is different.",
        "The password is 16 characters long.",
        "connect(password=password, token=None)",
        '"password": "Enter your password"',
        "redis://[[username]:[password]]@localhost:6379/0",
        "idempotency_key: order-2026-001",
        "pass: 1200, fail: 3",
        "密码是8位数字",
        "4242 4242 4242 4241 fails its check, and so does 110101199003074478.",
        "Order 4242424242424242 has shipped.",
    ],
)
def test_text_that_only_speaks_of_secrets_is_left_alone(text):
    assert messages.mask_credentials(text) == (text, 0)


def test_metadata_is_masked_by_its_key(memory):
    memory.remember("Hello", metadata={"password": "letmein", "city": "Lyon"})

    assert [m.metadata for m in memory.evidence()] == [{"password": "[credential]", "city": "Lyon"}]


@pytest.fixture
def old_home(memory, monkeypatch):
    rows = [SAID, SAID | {"id": "m1"}, {"text": "password: Tr0ub4dor&3xyz"}, {"text": "The secret is 3cups-of-flour."}]
    with monkeypatch.context() as release_1:
        release_1.setattr(messages, "mask_credentials", lambda text: (mask_as_release_1(text), 0))
        memory.ingest(rows)
    return rows


def test_what_release_1_masked_otherwise_is_not_added_again(memory, old_home):
    report = memory.ingest(old_home)

    assert (report.added, report.duplicates, report.rejected) == (0, 4, 0)


def test_the_command_lists_secrets_without_showing_them_and_forgets_them_if_asked(memory, old_home, cli, home_path):
    listed = cli("secrets").output + cli("secrets", "--json").stdout
    assert "GitHub" in listed and "hunter2222" not in listed and "3xyz" not in listed
    assert cli("secrets", "--forget", input="n\n").exit_code == 1
    assert len(memory.secrets()) == 3

    assert len(json.loads(cli("secrets", "--forget", "--yes", "--json").stdout)["evidence_ids"]) == 3

    assert not any(b"hunter2222" in path.read_bytes() for path in home_path.rglob("*") if path.is_file())
    assert (memory.secrets(), memory.ingest(old_home).added) == ([], 0)

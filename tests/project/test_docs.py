"""The docs say what the product does."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from paths import ROOT

from memory_pipeline.cli import main
from memory_pipeline.config import load_config, setting_fields

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()

    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == [], "run `make docs`"


def test_help_lists_every_command(cli):
    assert set(re.findall(r"^  ([a-z][a-z-]+)  ", cli("--help").stdout, re.MULTILINE)) == set(main.commands)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_settings_exist(page, tmp_path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`]*`", "", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []

    for line in "".join(blocks(page, "sh")).splitlines():
        if line.strip().startswith("memory-pipeline "):
            name, *arguments = shlex.split(line.rstrip("\\"), comments=True)[1:]
            options = [each for each in main.commands[name].params if isinstance(each, click.Option)]
            known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
            assert {word for word in arguments if word.startswith("--")} <= known, line

    sections = {f"[{name.partition('.')[0]}]" for name in setting_fields()}
    for text in blocks(page, "toml"):
        if sections.intersection(text.split()):
            (tmp_path / "config.toml").write_text(text, "utf-8")
            load_config(tmp_path / "config.toml")


@pytest.mark.slow
def test_the_readmes_examples_run(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def output(*command):
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (program,) = blocks(PAGES[0], "python")
    assert output(sys.executable, "-c", program).splitlines() == re.findall(r"^ *# → (.*)", program, re.MULTILINE)

    (tmp_path / "notes.md").write_text("I live in Lyon.\n")
    (session,) = [text for text in blocks(PAGES[0], "sh") if "notes.md" in text]
    assert "I live in Lyon." in output("sh", "-ec", session)

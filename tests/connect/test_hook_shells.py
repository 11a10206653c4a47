"""A hook's command line reaches the program with its words intact, in the shell of each platform."""

import json
import shutil
import subprocess
import sys

import pytest

from memory_pipeline import Memory
from memory_pipeline.connect.launch_commands import shell_fields

WORDS = ["hook", "start", "--home", "C:\\Users\\Zoë O’Neil's $HOME; `x` (1)", "--space", "kim"]


@pytest.mark.parametrize(("platform", "shell"), [("linux", "sh"), ("win32", "pwsh")])
def test_the_words_arrive_and_a_missing_program_is_no_failure(platform, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")

    def run(*command):
        line = shell_fields(command, platform)["command"]
        return subprocess.run([shell, "-c", line], capture_output=True, text=True, check=True).stdout

    assert json.loads(run(sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *WORDS)) == WORDS
    assert run("/uninstalled/memory-pipeline", *WORDS) == ""


def test_on_windows_a_second_connect_replaces_its_own_hooks(home_path, user_folder, monkeypatch):
    monkeypatch.setattr(
        "memory_pipeline.connect.launch_commands.shell_fields", lambda words, _: shell_fields(words, "win32")
    )
    with Memory(home_path) as memory:
        for space in ("ana", "kim"):
            memory.connect("claude-code", write=True, space=space)

    ((hook,),) = (
        g["hooks"] for g in json.loads((user_folder / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    )
    assert hook["shell"] == "powershell" and hook["command"].startswith("try { & '") and "'kim'" in hook["command"]

"""What the hook on every prompt adds: prompt_hook.py HOMES [--messages N] [--prompts N]

It runs the command that `connect` writes, in a shell, with a warm `serve` and without one. The home is that of
recall_speed.py. Wall-clock time is what the agent waits; the hook's own CPU time is less disturbed by a busy machine.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

import workload
from recall_speed import built

from memory_pipeline.client.discovery import local_server
from memory_pipeline.connect.launch_commands import Launcher, python_module, shell_fields


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name: str, command: str, prompts: list[str]) -> None:
    waited, spent, answered, failed = [], [], 0, 0
    for prompt in prompts:
        event = json.dumps({"session_id": uuid.uuid4().hex, "cwd": None, "prompt": prompt})
        start, cpu = time.perf_counter(), children_cpu()
        done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True, check=True)
        waited.append(1000 * (time.perf_counter() - start))
        spent.append(1000 * (children_cpu() - cpu))
        answered, failed = answered + bool(done.stdout), failed + bool(done.stderr)
    print(
        f"{name}: median {statistics.median(waited):.0f} ms, 95th percentile "
        f"{statistics.quantiles(waited, n=20, method='inclusive')[-1]:.0f} ms, the hook's CPU time "
        f"{statistics.median(spent):.0f} ms. Of {len(prompts)} prompts, {answered} got lines and {failed} failed.",
        flush=True,
    )


def main(homes: Path, messages: int, prompts: int) -> None:
    questions = workload.questions(prompts)
    with built(homes / f"n{messages}", workload.messages(messages)) as memory:
        home, words = memory.home, Launcher(memory._home, "default").command("hook", "prompt")
    command = shell_fields([*python_module("memory_pipeline"), *words[words.index("hook") :]], sys.platform)["command"]
    measure("without a server", command, questions)
    serve = [*python_module("memory_pipeline"), "serve", "--home", str(home), "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not (server := local_server(home)):
                if process.poll() is not None:
                    raise SystemExit("The server ended. Run it by hand to see why.")
                time.sleep(0.5)
            with server:
                server.recall("warm")
                time.sleep(10)  # Its worker starts, and looks at the watched folders.
            measure("with a warm server", command, questions)
        finally:
            process.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--prompts", type=int, default=100)
    main(**vars(parser.parse_args()))

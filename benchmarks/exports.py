"""How long each export takes, in CPU time: exports.py [--facts N] [--page]

The home holds one message and one reply for each fact, and uses no model. `--page` also opens the page in Chromium.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice, product
from pathlib import Path

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine

SYLLABLES = ["ba", "ke", "lo", "mi", "nu", "ro", "ti", "su", "da", "ve"]
FORMATS = {"html": "memory.html", "markdown": "notes", "jsonl": "log.jsonl", "parquet": "tables"}


def messages(facts: int) -> Iterator[dict[str, str]]:
    for number, parts in enumerate(islice(product(SYLLABLES, repeat=5), facts)):
        day = str(date(2024, 1, 1) + timedelta(days=number // 20))
        yield {"text": f"I like {''.join(parts)}.", "time": day, "conversation": day}
        yield {"text": "Noted. Is there anything else?", "time": day, "conversation": day, "role": "assistant"}


def megabytes(path: Path) -> float:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file()) / 1e6


def time_page(path: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(path.as_uri(), timeout=0)
        print(f"| Opening the page | {busy():.1f} s | |")
        moves = []
        for _ in range(11):
            before = busy()
            page.locator("input[type=range]").press("ArrowLeft")
            moves.append(busy() - before)
        print(f"| A move of the slider | {1000 * statistics.median(moves):.0f} ms | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--page", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder, "home")).mkdir()
        (home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
        with Memory(home) as memory:
            memory.ingest(messages(options.facts))
            run_engine(memory._home)
            print(f"{len(memory.facts()):,} facts\n| | CPU time | Size |\n|---|--:|--:|")
        for format, name in FORMATS.items():
            with Memory(home) as memory:
                before = time.process_time()
                memory.export(format, path := Path(folder, name))
                seconds = time.process_time() - before
            print(f"| `export {format}` | {seconds:.1f} s | {megabytes(path):.1f} MB |", flush=True)
        if options.page:
            time_page(Path(folder, FORMATS["html"]))


if __name__ == "__main__":
    main()

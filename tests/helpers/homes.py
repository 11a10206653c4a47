"""A finished home, for the modules whose tests share one."""

from conftest import WORDS_ONLY

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine


def consolidated_home(path, rows):
    (path / "config.toml").write_text(WORDS_ONLY)
    with Memory(path) as memory:
        memory.ingest(rows)
        run_engine(memory._home)
    return path

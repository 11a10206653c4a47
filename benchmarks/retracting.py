"""The CPU time of retracting many facts between two runs: python benchmarks/retracting.py [COUNT]"""

import sys
import tempfile
import time
from pathlib import Path

from workload import messages

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine

_MESSAGES_A_FACT = 12


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text('[embedding]\nmodel = "none"\n')
        with Memory(folder) as memory:
            memory.ingest(messages(_MESSAGES_A_FACT * count))
            run_engine(memory._home)
            ids = [fact.id for fact in memory.facts()][:count]
            print(f"{_MESSAGES_A_FACT * count:,} messages")
            start = time.process_time()
            for done, id in enumerate(ids, 1):
                memory.retract(id, "a benchmark")
                if done % max(1, len(ids) // 5) == 0:
                    print(f"{done:,} retracted: {time.process_time() - start:.1f} CPU seconds", flush=True)
            start = time.process_time()
            retracted = sum(fact.status == "retracted" for fact in memory.facts(history=True))
            print(f"the next read finds {retracted:,} retracted: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)

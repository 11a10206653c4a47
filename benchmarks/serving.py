"""Measures `memory-pipeline serve`, as a process of its own: serving.py fresh|overhead|load [options]

fresh     the seconds from a message's acknowledgement to its fact, with a recall before each
overhead  a warm recall over HTTP, against the same call in process
load      16 clients read and write while the server is killed; it fails on a lost write or a 5xx

`fresh` times all that lies between: the server's wait for a change, the judges and the encoder on the new message, the
gates, publishing, and the server's new search index. The first message, which finds cold caches, is given apart.

Building the home is not timed, and is mostly embedding. --random-vectors leaves that out: the messages that the home
starts with get random vectors of the real size, and are still judged by the real models. The server embeds for real.
With --words-only no encoder runs at all, for search or for the judges. --home keeps a home for the next call.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from unittest import mock

import httpx2
import numpy as np
import workload

from memory_pipeline import Memory, RemoteMemory, embedding
from memory_pipeline.build.run import run_engine
from memory_pipeline.client.discovery import local_server
from memory_pipeline.embedding.encoder import Encoder
from memory_pipeline.store.tokens import Scope, create_token

CLIENTS = 16
PATIENCE_SECONDS = 600


class Server:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.url = memory, "http://127.0.0.1:0"
        self.start()

    def start(self) -> None:
        """On the port that it had."""
        command = [sys.executable, "-m", "memory_pipeline", "serve", "--port", self.url.rpartition(":")[2]]
        with (self.memory.home / "serve.log").open("ab") as log:
            self.process = subprocess.Popen([*command, "--home", self.memory.home], stdout=log, stderr=log)
        while not (found := local_server(self.memory.home)):
            if self.process.poll() is not None:
                raise SystemExit((self.memory.home / "serve.log").read_text()[-2000:])
            time.sleep(0.1)
        with found:
            self.url = found.url

    def token(self) -> str:
        return create_token(self.memory._home.log, None, Scope.WRITE, None, self.memory._home.now())[1]

    def client(self) -> RemoteMemory:
        return RemoteMemory(self.url, self.token(), timeout=PATIENCE_SECONDS)


def fresh(server: Server, spaces: list[str], options: argparse.Namespace) -> bool:
    delays, client = [], server.client()
    client.consolidate()
    for number in range(options.rounds + 1):
        space = spaces[number * 7 % len(spaces)]
        client.recall("Where do I live?", space=space)
        id = client.remember(f"I'm allergic to {workload.WORDS['food'].split()[number % 13]}.", space=space)
        start = time.perf_counter()
        while not client.why(id, space=space).facts:
            if time.perf_counter() > start + PATIENCE_SECONDS:
                raise SystemExit("A message gave no fact.")
            time.sleep(0.1)
        delays.append(time.perf_counter() - start)
        time.sleep(1)
    first, *warm = delays
    print(f"To a fact: median {statistics.median(warm):.1f} s, slowest {max(warm):.1f} s; the first {first:.1f} s")
    return True


def overhead(server: Server, spaces: list[str], options: argparse.Namespace) -> bool:
    client, taken = server.client(), defaultdict(list)
    client.consolidate()
    for number, question in enumerate(workload.questions(20 + 20 * options.rounds)):
        for way, memory in (("in process", server.memory), ("over HTTP", client)):
            start = time.perf_counter()
            memory.recall(question, space=spaces[0])
            taken[way] += [1000 * (time.perf_counter() - start)] if number >= 20 else []
    local, remote = map(statistics.median, taken.values())
    print(f"Median recall: {local:.1f} ms in process, {remote:.1f} ms over HTTP, ratio {remote / local:.2f}")
    return True


def load(server: Server, spaces: list[str], options: argparse.Namespace) -> bool:
    until, chance = time.monotonic() + options.seconds, random.Random(1)
    acknowledged, statuses, taken = set(), [], defaultdict(list)

    def work(number: int) -> None:
        space, questions = spaces[number % len(spaces)], workload.questions(50)
        rows = workload.messages(1_000_000, space=space, seed=time.time_ns() + number)
        headers = {"Authorization": f"Bearer {server.token()}"}
        with httpx2.Client(headers=headers, timeout=PATIENCE_SECONDS, trust_env=False) as http:

            def call(verb: str, path: str, body: object = None) -> bool:
                """A request that a kill cuts off is sent again."""
                while True:
                    try:
                        start = time.perf_counter()
                        response = http.request(verb, f"{server.url}/v1/spaces/{space}/{path}", json=body)
                    except httpx2.TransportError:
                        if time.monotonic() > until:
                            return False
                        time.sleep(0.2)
                        continue
                    taken[path].append(1000 * (time.perf_counter() - start))
                    statuses.append(response.status_code)
                    return response.is_success

            for turn in count():
                if time.monotonic() > until:
                    return
                if call("POST", "messages", row := next(rows)):
                    acknowledged.add((space, row["id"]))
                call("POST", "recall", {"query": questions[turn % 50]})
                if turn % 10 == 0:
                    call("GET", "brief" if turn % 20 else "facts")
                time.sleep(0.1)

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(work, number) for number in range(CLIENTS)]
        for _ in range(options.kills):
            time.sleep(options.seconds / (options.kills + 2) * chance.uniform(0.5, 1.1))
            server.process.kill()
            server.process.wait()
            server.start()
    for each in clients:
        each.result()
    client = server.client()
    client.consolidate()
    stored = {(space, message.id) for space in spaces[:CLIENTS] for message in client.evidence(space=space)}
    lost, sound = acknowledged - stored, server.memory.verify().ok
    print(f"{len(acknowledged)} writes acknowledged, {len(lost)} lost, {options.kills} kills")
    print(f"Answers by status: {dict(Counter(statuses))}. Equal to a rebuild: {sound}")
    for path, times in taken.items():
        print(f"  {path}: median {statistics.median(times):.0f} ms, p95 {sorted(times)[len(times) * 95 // 100]:.0f} ms")
    return bool(acknowledged) and not lost and set(statuses) == {200} and sound


class RandomEncoder:
    def __init__(self, real: Encoder) -> None:
        self._size, self._chance = real.encode(["size"]).shape[1], np.random.default_rng(1)

    def encode(self, texts: list[str]) -> np.ndarray:
        return self._chance.standard_normal((len(texts), self._size), np.float32)


def build(memory: Memory, spaces: list[str], options: argparse.Namespace) -> None:
    if options.words_only:
        (memory.home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    memory.ingest(row for space in spaces for row in workload.messages(options.messages // len(spaces), space=space))
    is_random = options.random_vectors and not options.words_only
    stand_in = RandomEncoder(embedding.load_encoder(memory._home.config.embedding)) if is_random else None
    with mock.patch.object(embedding, "load_encoder", lambda _: stand_in) if stand_in else nullcontext():
        run_engine(memory._home)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = {each.__name__: each for each in (fresh, overhead, load)}
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--messages", type=int, default=10_000, help="in the home at the start")
    parser.add_argument("--spaces", type=int, default=1, help="that share those messages")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--words-only", action="store_true", help="use no embedding model")
    parser.add_argument("--random-vectors", action="store_true", help="don't embed the messages that it starts with")
    parser.add_argument("--home", type=Path, help="keep the home here, so that the next call need not build it")
    options = parser.parse_args()
    spaces = [f"s{number}" for number in range(options.spaces)]
    with tempfile.TemporaryDirectory() as scratch, Memory(options.home or scratch) as memory:
        build(memory, spaces, options)
        server = Server(memory)
        try:
            passed = [measures[name](server, spaces, options) for name in options.measures]
        finally:
            server.process.terminate()
            server.process.wait()
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())

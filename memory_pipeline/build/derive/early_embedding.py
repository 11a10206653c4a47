"""Embeds new messages on the other cores while the stages before `search_index` keep one core busy."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from memory_pipeline.build.staleness import NEW_ENTRIES, StalePart
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import Vectors, encode_passages, is_on_this_machine
from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.stages.search_index import texts_of
from memory_pipeline.store.home import Home

_MESSAGES_A_STEP = 512  # fewer aren't worth a thread


class EarlyEmbedding:
    """It keeps its vectors in memory, and what `search_index` doesn't ask for is dropped.

    It doesn't know what is stored already, so it never calls an endpoint, which would charge for that.
    """

    def __init__(self, home: Home, parts: Sequence[StalePart]) -> None:
        self._home, self._config = home, home.config.embedding
        self._vectors: dict[str, Vectors] = {}
        self._stopped = threading.Event()
        new = [part for part in parts if part.reason == NEW_ENTRIES] if is_on_this_machine(self._config) else []
        self._thread = threading.Thread(target=self._work, args=(new,), name="embedding ahead")
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def done(self, config: Embedding, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors that it has of these texts. From here on, the caller has all the cores."""
        self.stop()
        return {text: self._vectors[text] for text in texts if text in self._vectors} if config == self._config else {}

    def _work(self, parts: Sequence[StalePart]) -> None:
        log = self._home.log
        said = (m for p in parts for m in log.messages(p.space, month=p.month, after=p.after, up_to=p.up_to))
        with suppress(MemoryPipelineError):  # the stage meets the same failure, and reports it
            while not self._stopped.is_set() and len(step := list(islice(said, _MESSAGES_A_STEP))) == _MESSAGES_A_STEP:
                if texts := list({text for message in step for text in texts_of(message)} - self._vectors.keys()):
                    self._vectors.update(zip(texts, encode_passages(self._config, texts), strict=True))

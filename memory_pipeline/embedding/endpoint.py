"""Vectors from an OpenAI-compatible `/embeddings` endpoint, whose limits are learnt from its refusals."""

import base64
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import openai
from numpy.typing import NDArray

from memory_pipeline import progress
from memory_pipeline.config import Embedding
from memory_pipeline.embedding.encoder import ModelUnavailable

BATCH_TEXTS = 64
RUN_TIMEOUT_SECONDS = 120
QUESTION_TIMEOUT_SECONDS = 10
_FORMATS: tuple[dict[str, str], ...] = ({"encoding_format": "float"}, {}, {"encoding_format": "base64"})
_REFUSALS = (400, 413, 422, 500)  # llama.cpp and Ollama answer 500 to a text that is too long
_SHORTEST_CUT = 100  # characters
_PROBE = "hello"

Vector = NDArray[np.float32]


class EndpointEncoder:
    def __init__(self, config: Embedding) -> None:
        self._config = config
        # Local servers want no key, but the client insists on one.
        self._client = openai.OpenAI(base_url=config.base_url, api_key="unused", timeout=RUN_TIMEOUT_SECONDS)
        self._format, self._batch_texts = _FORMATS[0], BATCH_TEXTS
        self._refusals = 0

    def encode(self, texts: Sequence[str], *, patient: bool = True) -> NDArray[np.float32]:
        """A text that the endpoint refuses gets a vector of zeros, which is near to nothing."""
        client = self._client.with_options(api_key=os.environ.get(self._config.api_key_env) or "unused")
        if not patient:
            client = client.with_options(timeout=QUESTION_TIMEOUT_SECONDS, max_retries=0)
        # An endpoint's own error text may quote the input, so none of it is passed on.
        try:
            vectors = np.array(self._in_batches(client, texts), np.float32)
            if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except openai.APIStatusError as error:
            raise _failure(self._explain(error.status_code)) from None
        except openai.APITimeoutError:
            raise _failure("did not answer in time. Check that the server is not overloaded") from None
        except openai.OpenAIError:
            raise _failure("can't be reached. Check `embedding.base_url`, and that the server is running") from None
        except (ValueError, TypeError, LookupError, AttributeError):
            raise _failure("did not answer with one vector a text. Check `embedding.model` and `base_url`") from None
        if patient and (refused := int((~vectors.any(axis=1)).sum())):
            progress.notice(f"Texts that the embedding endpoint refused: {refused:,}. They are found by their words.")
        return vectors

    def _in_batches(self, client: openai.OpenAI, texts: Sequence[str]) -> list[Vector]:
        vectors: list[Vector] = []
        while batch := texts[len(vectors) : len(vectors) + self._batch_texts]:
            vectors += self._unless_refused(client, batch) or self._after_refusal(client, batch)
        return vectors

    def _after_refusal(self, client: openai.OpenAI, texts: Sequence[str]) -> list[Vector]:
        earlier_format, probe = self._format, self._probe(client)
        if self._format is not earlier_format:
            return self._in_batches(client, texts)
        if len(texts) == 1:
            return self._alone(client, texts[0]) or [np.zeros_like(probe)]
        half, refusals = (len(texts) + 1) // 2, self._refusals
        vectors = self._in_batches(client, texts[:half]) + self._in_batches(client, texts[half:])
        if self._refusals == refusals:  # no text was at fault, so their number was
            self._batch_texts = min(self._batch_texts, half)
        return vectors

    def _alone(self, client: openai.OpenAI, text: str) -> list[Vector] | None:
        """Tries the text once more, and then shorter and shorter beginnings of it."""
        while not (vectors := self._unless_refused(client, [text])) and len(text) >= 2 * _SHORTEST_CUT:
            text = text[: len(text) // 2]
        return vectors

    def _probe(self, client: openai.OpenAI) -> Vector:
        """Finds a format in which the endpoint takes one plain word. If there is none, no text is to blame."""
        for format in sorted(_FORMATS, key=lambda each: each is not self._format):
            if vectors := self._unless_refused(client, [_PROBE], format):
                self._format = format
                return vectors[0]
        return self._request(client, [_PROBE], self._format)[0]

    def _unless_refused(
        self, client: openai.OpenAI, texts: Sequence[str], format: dict[str, str] | None = None
    ) -> list[Vector] | None:
        format = self._format if format is None else format
        try:
            return self._request(client.with_options(max_retries=0), texts, format)
        except openai.APIError as error:
            if getattr(error, "status_code", None) in _REFUSALS:
                self._refusals += 1
                return None
            if not client.max_retries:
                raise
        return self._request(client, texts, format)  # with the client's pauses and retries

    def _request(self, client: openai.OpenAI, texts: Sequence[str], format: dict[str, str]) -> list[Vector]:
        # The client's own `embeddings.create` can't leave the format out.
        body = {"model": self._config.model, "input": list(texts), **format}
        reply: Any = client.post("/embeddings", body=body, cast_to=object)
        if len(reply["data"]) != len(texts):
            raise ValueError
        # Some servers leave out `index` and answer in order.
        return [_vector(item["embedding"]) for item in sorted(reply["data"], key=lambda item: item.get("index") or 0)]

    def _explain(self, status: int) -> str:
        key = self._config.api_key_env
        if status in (401, 403):
            return f"refused the key (HTTP {status}). Set {key} to a key for it"
        if status in (404, 405):
            return f"has no such model or address (HTTP {status}). Check `embedding.model` and `embedding.base_url`"
        if status in (402, 429):
            return f"is over its rate limit or out of credit (HTTP {status}). Check the account"
        if status < 500:
            return f"refuses even one plain word (HTTP {status}). Check `embedding.model`, and the key in {key}"
        return f"has a fault of its own (HTTP {status}). Check the server"


def _vector(embedding: Any) -> Vector:
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), np.dtype("<f4"))
    return np.array(embedding, np.float32)


def _failure(problem: str) -> ModelUnavailable:
    return ModelUnavailable(f"The embedding endpoint {problem}.")

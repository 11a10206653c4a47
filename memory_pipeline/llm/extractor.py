"""The configured model with today's prompt, fixed for the length of one piece of work."""

from dataclasses import dataclass

from memory_pipeline.config import Extraction
from memory_pipeline.llm.pair_prompt import PAIR_PROMPT
from memory_pipeline.llm.prompt import Prompt, build_prompt
from memory_pipeline.llm.provider import provider_key
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.store.home import Home
from memory_pipeline.store.queue import Batch
from memory_pipeline.store.receipts import Receipt


@dataclass(frozen=True, slots=True)
class Extractor:
    settings: Extraction
    model: str
    provider: str
    prompt: Prompt

    def prompt_for(self, batch: Batch) -> Prompt:
        return PAIR_PROMPT if batch.pairs else self.prompt

    def wrote(self, receipt: Receipt | None) -> bool:
        return receipt is not None and (receipt.prompt, receipt.model) == (self.prompt.version, self.model)


def configured_extractor(home: Home) -> Extractor | None:
    """None unless the user chose one: a key in the environment is no consent."""
    settings = home.config.extraction
    if settings.extractor != "openai" or not settings.model:
        return None
    return Extractor(settings, settings.model, provider_key(settings), build_prompt(load_vocabulary(home.topics_file)))


def circumstances(prompt: str, provider: str, settings: Extraction) -> str:
    """A message that was given up is worth another try only when this changes."""
    limits = settings.max_output_tokens, settings.batch_tokens, settings.timeout_seconds
    return derive_id("", prompt, provider, *limits, *filter(None, (settings.reasoning_effort, settings.extra_body)))

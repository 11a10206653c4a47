"""Calls the extractor that `extraction.extractor` names."""

from collections.abc import Callable, Sequence

from memory_pipeline.errors import BadInput, MemoryPipelineError, RunFailed
from memory_pipeline.plugins import load_plugin
from memory_pipeline.schema.claims import Extraction
from memory_pipeline.schema.enums import Origin
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.custom_extractor import extract_with
from memory_pipeline.store.home import Home


def extract(home: Home, messages: Sequence[Message], local: Callable[[Sequence[Message]], Extraction]) -> Extraction:
    """The claims of some messages of one space. What a person has confirmed is a claim whoever extracts the rest."""
    config = home.config
    if config.extraction.is_built_in:
        return local(messages)
    named = config.extraction.extractor
    extractor = load_plugin(named, home.config_file).call
    try:
        own = extract_with(extractor, named, messages, config.importing.trusted_origins)
    except MemoryPipelineError:
        raise
    except Exception as error:
        raise RunFailed.from_unexpected(named, error) from error
    confirmed = local([message for message in messages if message.origin == Origin.CONFIRMED])
    return Extraction(own.claims + confirmed.claims, own.quarantined + confirmed.quarantined)


def own_version(home: Home) -> tuple[str, str] | None:
    """Changes with the user's extractor. One that can't be loaded stops a run, but never `status` or `forget`."""
    settings = home.config.extraction
    if settings.is_built_in:
        return None
    try:
        return settings.extractor, load_plugin(settings.extractor, home.config_file).version
    except BadInput:
        return settings.extractor, "unloadable"

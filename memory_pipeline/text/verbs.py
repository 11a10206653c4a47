"""The irregular verbs of `verbs.toml`."""

from functools import cache

from memory_pipeline.text.languages import LANGUAGES, load


@cache
def irregular_forms(*, in_terms_only: bool = False) -> dict[str, str]:
    """Each irregular past form and participle, and its verb."""
    return {form: verb for verb, *forms in _verbs(in_terms_only) for form in forms}


def irregular_pasts() -> list[str]:
    return [past for _, past, *_ in _verbs(in_terms_only=False)]


def _verbs(in_terms_only: bool) -> list[list[str]]:
    keys = ("in_terms",) if in_terms_only else ("in_terms", "others")
    listed = ",".join(load(language, "verbs")[key] for language in LANGUAGES for key in keys)
    return [forms for verb in listed.split(",") if (forms := verb.split())]

"""Masks keys, tokens, passwords, and the numbers of cards and identity papers, so that they never reach the log."""

import re
from functools import cache, lru_cache

from memory_pipeline.importers.filters.labelled_secrets import labelled_secrets
from memory_pipeline.importers.filters.personal_numbers import personal_numbers

MASK = "[credential]"

_START = r"(?<![A-Za-z0-9_-])"
_HAS_DIGIT = r"(?=[A-Za-z_-]{0,200}[0-9])"
_NAMED = r"(?:(?:api|access|account|private|secret|auth|app)[_ -]?key|_key|secret|token|passw(?:or)?d|密码|密钥)"
_NOT_A_REFERENCE = r"(?![$<{\[%*])"  # ${PASSWORD}, <password>, or our own mask

# Each pattern runs only on text that holds one of its cues. Its group `secret` is what gets masked.
_TOKENS: dict[tuple[str, ...], str] = {
    ("sk-",): _START + r"(?P<secret>sk-(?:(?:ant|proj|svcacct|or)-|(?=[a-z_-]{0,200}[A-Z0-9]))[A-Za-z0-9_-]{20,}+)",
    ("k_live_", "k_test_", "whsec_"): _START + r"(?P<secret>(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+)",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "npm_", "gsk_", "r8_", "xai-", "pplx-", "dop_v1_", "shpat_"): (
        _START + r"(?P<secret>(?:gh[pousr]_|hf_|npm_|gsk_|r8_|xai-|pplx-|dop_v1_|shpat_)[A-Za-z0-9]{30,}+)"
    ),
    ("github_pat_", "glpat-", "xox", "xapp-", "pypi-ag", "ya29.", "gocspx-"): (
        _START + r"(?P<secret>(?:github_pat_|glpat-|xox[abeprs]-|xapp-|pypi-Ag|ya29\.|GOCSPX-)[A-Za-z0-9_-]{16,}+)"
    ),
    ("akia", "asia", "ltai", "akid"): (
        _START + r"(?P<secret>A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12,24}|AKID[A-Za-z0-9]{32})(?![A-Za-z0-9])"
    ),
    ("mpt_",): _START + r"(?P<secret>mpt_[0-9a-f]{48})",  # our own server's
    ("aiza",): _START + r"(?P<secret>AIza[A-Za-z0-9_-]{30,}+)",
    ("sg.",): _START + r"(?P<secret>SG\.[A-Za-z0-9_-]{16,}+\.[A-Za-z0-9_-]{16,}+)",
    ("eyj",): _START + r"(?P<secret>eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*+)",
    (":aa",): r"(?<![0-9])(?P<secret>[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}+)",
    ("hooks.slack", "/webhooks/"): r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[A-Za-z0-9/_-]{20,}+)",
    ("bearer ",): r"(?i:bearer) " + _HAS_DIGIT + r"(?P<secret>[A-Za-z0-9_~+/=-][A-Za-z0-9._~+/=-]{15,}(?<!\.))",
}
_OTHERS: dict[tuple[str, ...], str] = {
    ("-----begin",): (
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?s:(?:(?!-----).)*+)-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+))"
    ),
    ("@",): r"://[^\s:/@]{0,200}+:" + _NOT_A_REFERENCE + r"(?P<secret>[^\s/\"]{1,200})@(?=[\w\[])",
    ("authorization",): r"(?i:authorization[\"']?: ?[\"']?basic) (?P<secret>[A-Za-z0-9+/=]{8,}+)",
}
_LABELLED_IN_RELEASE_1 = (
    rf"(?=[APSTapst_密])(?i:{_NAMED})[\"']?(?: ?[:=：是] ?| is )[\"'`]?{_NOT_A_REFERENCE}"
    r"(?=[!-~]{0,200}?[A-Za-z])(?=[A-Za-z!@#$%^&*+/_-]{0,200}[0-9])"
    r"(?P<secret>(?>[A-Za-z0-9!@#$%^*+/=_~.-]{7,500}(?<!\.)))(?![(\[])"
)
_TAIL = re.compile(re.escape(MASK) + r"&[\w!@#$%^&*]++(?![=;])", re.ASCII)  # release 1 stopped at an ampersand
_OTHER_CUES = [(cue, pattern) for cues, pattern in _OTHERS.items() for cue in cues]
_ALL_CUES = [(cue, pattern) for cues, pattern in _TOKENS.items() for cue in cues] + _OTHER_CUES
# Every token is a long run of these characters. Most messages have none, and one search saves them the tokens' cues.
_SHAPE = bytes(ord("x" if re.match(r"[A-Za-z0-9._~+/=-]", chr(byte)) else " ") for byte in range(256))
_TOKEN_RUN = b"x" * 16


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def mask_credentials(text: str) -> tuple[str, int]:
    """The text with each credential replaced by `MASK`, and how many there were."""
    text, count = _mask_known_shapes(text)
    tails = (tail.span() for tail in _TAIL.finditer(text)) if MASK in text else ()
    pieces, position = [], 0
    for start, end in sorted([*labelled_secrets(text), *personal_numbers(text), *tails]):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]]), count + len(pieces) // 2


def mask_as_release_1(text: str) -> str:
    """A message's id comes from its masked text, so this finds what release 1 logged. It must never change, and so
    neither may the patterns above: a new kind of secret goes in `credentials.toml`."""
    lowered, (text, _) = text.lower(), _mask_known_shapes(text)
    has_label = any(cue in lowered for cue in ("key", "secret", "token", "passw", "密码", "密钥"))
    return _compiled(_LABELLED_IN_RELEASE_1).sub(_masked, text) if has_label else text


@lru_cache(maxsize=1)
def _mask_known_shapes(text: str) -> tuple[str, int]:
    lowered, count = text.lower(), 0
    cues = _ALL_CUES if _TOKEN_RUN in text.encode("ascii", "replace").translate(_SHAPE) else _OTHER_CUES
    for pattern in dict.fromkeys([pattern for cue, pattern in cues if cue in lowered]):
        text, found = _compiled(pattern).subn(_masked, text)
        count += found
    return text, count


def _masked(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("secret")] + MASK + match.string[match.end("secret") : match.end()]

"""The environment variables that our MCP server needs. Most agents start a server with almost none."""

import os

from memory_pipeline.config import Config
from memory_pipeline.embedding.cache import CACHE_VARIABLE

_CACHES = (CACHE_VARIABLE, "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
PLAIN = (*_CACHES, *_CERTIFICATES, "NO_PROXY", "no_proxy")  # They hold no secret.


def needed_variables(config: Config) -> list[str]:
    keys = config.extraction.api_key_env, config.embedding.api_key_env
    addresses = ("HF_ENDPOINT", "OPENAI_BASE_URL", *_PROXIES, *map(str.lower, _PROXIES))
    return list(dict.fromkeys([*_CACHES, *_CERTIFICATES, *addresses, *keys]))


def variables_in_use(config: Config) -> list[str]:
    """Those that are set now. A reference to any other, or to a name in lower case, would arrive as text."""
    return [name for name in needed_variables(config) if os.environ.get(name) and (name in PLAIN or name.isupper())]

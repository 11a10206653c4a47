"""Who may call what: a token's space, its scope and its rate."""

import math
import secrets
import time
from urllib.parse import unquote

from fastapi import HTTPException, Request

from memory_pipeline.errors import BadInput, HomeError
from memory_pipeline.store.home import Home
from memory_pipeline.store.tokens import Scope, Token, find_token, new_secret

_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Access:
    """Only the event loop calls it."""

    def __init__(self, home: Home) -> None:
        self.local_secret = new_secret()  # for commands that can read the home anyway; it ends with the process
        self._local = Token(id="local", name=None, space=None, scope=Scope.READ, created_at=home.now())
        self._home = home
        self._allowances: dict[str, tuple[float, float]] = {}  # by token, the requests left, and when

    def admit(self, request: Request, scope: Scope) -> Token:
        """The request's token, if it may act with this scope on the space in the path."""
        token = self._token(request)
        if "space" in request.path_params and token.space not in (None, unquote(request.path_params["space"])):
            raise HTTPException(403, f"This token is for the space {token.space!r} alone.")
        require(token, scope, "This call")
        self._spend(token)
        return token

    def _token(self, request: Request) -> Token:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            reason = "Send `Authorization: Bearer TOKEN`. `memory-pipeline token create --space NAME` makes a token."
            raise HTTPException(401, reason, _CHALLENGE)
        if secrets.compare_digest(secret.encode(), self.local_secret.encode()):
            return self._local
        if token := find_token(self._home.log, secret):
            return token
        raise HTTPException(401, "This token is unknown or revoked.", _CHALLENGE)

    def _spend(self, token: Token) -> None:
        try:
            limit = self._home.config.server.requests_per_minute
        except BadInput as error:  # a fault in the settings is not the caller's
            raise HomeError(str(error)) from None
        now = time.monotonic()
        left, then = self._allowances.get(token.id, (limit, now))
        left = min(limit, left + (now - then) * limit / 60)
        if left < 1:
            seconds = math.ceil((1 - left) * 60 / limit)
            reason = f"This token is over its limit of {limit:,} requests a minute. Try again in {seconds} s."
            raise HTTPException(429, reason, {"Retry-After": str(seconds)})
        self._allowances[token.id] = left - 1, now


def require(token: Token, scope: Scope, what: str) -> None:
    if not token.scope.includes(scope):
        raise HTTPException(403, f"{what} needs a token made with `--scope {scope}`. This one has `{token.scope}`.")

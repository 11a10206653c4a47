"""Holds a call's arguments against the method's annotations, so that a wrong one is named and never reaches the log."""

import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from memory_pipeline.errors import BadArgument, HomeError

Method = TypeVar("Method", bound=Callable[..., Any])

_IN_WORDS: dict[object, str] = {
    str: "text",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    datetime: "a datetime",
    date: "a date",
    os.PathLike: "a path",
    Iterable: "a list",
    Callable: "a function",
}
_MISFIT = object()


def checked(method: Method) -> Method:
    """None stands for a parameter's default. A file that the system refuses is named in a HomeError."""

    @functools.wraps(method)
    def call(self: object, *given: object, **named: object) -> Any:
        signature, accepted = _declared(method)
        try:
            bound = signature.bind(self, *given, **named)
        except TypeError as error:
            raise TypeError(f"{method.__name__}() {error}") from None
        for name, value in list(bound.arguments.items())[1:]:
            default = signature.parameters[name].default
            if value is None and NoneType not in accepted[name] and default is not inspect.Parameter.empty:
                bound.arguments[name] = default
            else:
                bound.arguments[name] = _argument(name, value, accepted[name])
        try:
            return method(*bound.args, **bound.kwargs)
        except OSError as error:
            if error.filename is None:
                raise
            raise HomeError.from_os_error(error.filename, error) from error

    return cast("Method", call)


@functools.cache
def _declared(method: Callable[..., Any]) -> tuple[inspect.Signature, dict[str, dict[Any, tuple[Any, ...]]]]:
    """By parameter, the types that it takes, each with its type arguments."""
    signature, accepted = inspect.signature(method), {}
    for name, parameter in list(signature.parameters.items())[1:]:
        # Not `get_type_hints`: return types are imported for the type checker alone.
        hint = parameter.annotation
        hint = eval(hint, method.__globals__) if isinstance(hint, str) else hint
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        accepted[name] = {get_origin(option) or option: get_args(option) for option in options}
    return signature, accepted


def _argument(name: str, value: object, accepted: Mapping[Any, tuple[Any, ...]]) -> object:
    if os.PathLike in accepted and isinstance(value, str | os.PathLike):
        _check_path(name, os.fspath(value))
        return value
    # The importers judge a message's text. A space's name is never mended, or two spaces might become one.
    if name == "text" or (name == "space" and isinstance(value, str)):
        return value
    for kind, of in accepted.items():
        if (fitted := _as(kind, of, value)) is not _MISFIT:
            return fitted
    wanted = [
        _IN_WORDS[kind] + (" of texts" if kind is Iterable and of == (str,) else "")
        for kind, of in accepted.items()
        if kind in _IN_WORDS
    ]
    raise BadArgument(f"{name}: {reprlib.repr(value)} can't be used. Give {' or '.join(wanted)}.")


def _as(kind: Any, of: tuple[Any, ...], value: Any) -> object:
    if kind is str and isinstance(value, str):
        return _storable(value)
    if kind is bool:
        return bool(value) if isinstance(value, Integral) and value in (0, 1) else _MISFIT
    if kind in (int, float):
        is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        return kind(value) if is_number else _MISFIT
    if kind is Iterable and of == (str,) and isinstance(value, Iterable):
        texts = [value] if isinstance(value, str) else list(value)
        return [*map(_storable, texts)] if all(isinstance(text, str) for text in texts) else _MISFIT
    return value if isinstance(value, kind) else _MISFIT


def _storable(text: str) -> str:
    """As the log spells it, so that a name finds what was written under it."""
    if text.isprintable():
        return text
    from memory_pipeline.importers.storing.messages import storable

    return storable(text)


def _check_path(name: str, path: str) -> None:
    if not path:
        raise BadArgument(f"{name}: the path is empty. Name a file or a folder.")
    try:
        is_path = b"\0" not in os.fsencode(Path(path).expanduser())
    except (ValueError, RuntimeError):
        is_path = False
    if not is_path:
        raise BadArgument(f"{name}: {reprlib.repr(path)} is no path. Check its characters, and any user after a ~.")

"""Validates a call's arguments by the method's annotations, so that a wrong one is named and never reaches the log.

`pydantic.validate_call` would also resolve the return types, whose modules are loaded only when they are needed.
"""

import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import AfterValidator, BeforeValidator, ConfigDict, InstanceOf, TypeAdapter, ValidationError

from memory_pipeline.errors import BadArgument, HomeError
from memory_pipeline.schema.frame_source import Frame
from memory_pipeline.schema.storable import storable

Class = TypeVar("Class", bound=type)


def checked(cls: Class) -> Class:
    """Validate the arguments of the constructor and of every public method. None stands for a parameter's default."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, _validating(method))
    return cls


def _validating(method: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(method)

    @functools.wraps(method)
    def call(*given: object, **named: object) -> Any:
        try:
            bound = signature.bind(*given, **named)
        except TypeError as error:
            raise TypeError(f"{method.__name__}() {error}") from None
        for name, value in list(bound.arguments.items())[1:]:
            bound.arguments[name] = _validated(signature.parameters[name], value)
        try:
            return method(*bound.args, **bound.kwargs)
        except OSError as error:
            if error.filename is None:
                raise
            raise HomeError.from_os_error(error.filename, error) from error

    return call


def _validated(parameter: inspect.Parameter, value: object) -> object:
    name, hint = parameter.name, parameter.annotation
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if value is None and parameter.default is not parameter.empty:
        return None if NoneType in options else parameter.default
    if os.PathLike[str] in options and isinstance(value, str | os.PathLike):
        _check_path(name, os.fspath(value))
        return value
    # The importers judge a message's text. A space's name is never mended, or two spaces might become one.
    if name == "text" or (name == "space" and isinstance(value, str)):
        return value
    wanted = []
    for words, adapter in (_rule(option) for option in options if option is not NoneType):
        try:
            return adapter.validate_python(value)
        except ValidationError:
            wanted.append(words)
    raise BadArgument(f"{name}: {reprlib.repr(value)} can't be used. Give {' or '.join(wanted)}.")


def _plain_number(value: object) -> object:
    """NumPy's numbers count as Python's."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)


def _flag(value: object) -> object:
    return bool(value) if isinstance(value, Integral) and value in (0, 1) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, Iterable) else value


_Text = Annotated[str, AfterValidator(storable)]  # as the log spells it, so that a name finds what was written under it
# By annotation, or else by its origin: how an error names it, and the type that pydantic validates.
_RULES: dict[object, tuple[str, Any]] = {
    str: ("text", _Text),
    bool: ("True or False", Annotated[bool, BeforeValidator(_flag)]),
    int: ("a whole number", Annotated[int, BeforeValidator(_plain_number)]),
    float: ("a number", Annotated[float, BeforeValidator(_plain_number)]),
    datetime: ("a datetime", InstanceOf[datetime]),
    date: ("a date", InstanceOf[date]),
    os.PathLike: ("a path", InstanceOf[os.PathLike[str]]),
    Iterable[str]: ("a list of texts", Annotated[list[_Text], BeforeValidator(_listed)]),
    Iterable: ("a list", InstanceOf[Iterable[Any]]),  # read lazily, and each row is judged by itself
    Mapping: ("a dict", InstanceOf[Mapping[Any, Any]]),
    Frame: ("a Polars or Arrow frame", InstanceOf[Frame]),
    Callable: ("a function", Callable),
}


@functools.cache
def _rule(annotation: Any) -> tuple[str, TypeAdapter[Any]]:
    words, validated = _RULES.get(annotation) or _RULES[get_origin(annotation)]
    return words, TypeAdapter(validated, config=ConfigDict(strict=True))


def _check_path(name: str, path: str) -> None:
    if not path:
        raise BadArgument(f"{name}: the path is empty. Name a file or a folder.")
    try:
        is_path = b"\0" not in os.fsencode(Path(path).expanduser())
    except (ValueError, RuntimeError):
        is_path = False
    if not is_path:
        raise BadArgument(f"{name}: {reprlib.repr(path)} is no path. Check its characters, and any user after a ~.")

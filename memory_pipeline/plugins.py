"""Loads a function that `config.toml` names as `module:function`: a gate or an extractor of the user's own."""

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from memory_pipeline.errors import BadInput


class Plugin(NamedTuple):
    call: Callable[..., Any]
    version: str  # a digest of its module's source, and of the function's own `version` attribute if it has one


def load_plugin(named: str, config_file: Path) -> Plugin:
    """The module is a file beside `config.toml`, or else one that Python can import."""
    module_name, _, function_name = named.partition(":")
    beside = config_file.with_name(f"{module_name}.py")
    try:
        module = _load_file(beside) if beside.is_file() else importlib.import_module(module_name)
    except Exception as error:
        raise BadInput(
            f"{config_file}: `{named}` can't be loaded: {type(error).__name__}: {error}. "
            f"Install or mend that module, or put it at {beside}."
        ) from error
    function = getattr(module, function_name, None)
    if not callable(function):
        raise BadInput(f"{config_file}: `{named}`: that module has no function `{function_name}`. Mend the name.")
    if "__loaded_source__" not in vars(module):  # a later edit of the file doesn't change the code that runs
        vars(module)["__loaded_source__"] = b""
        with suppress(OSError):
            vars(module)["__loaded_source__"] = Path(getattr(module, "__file__", None) or "").read_bytes()
    own = repr(getattr(function, "version", None)).encode()
    return Plugin(function, blake2b(module.__loaded_source__ + own, digest_size=8).hexdigest())


def _load_file(path: Path) -> ModuleType:
    """Anew after each edit, and under a name of its own, since two homes may both have a `gates.py`."""
    source = path.read_bytes()
    name = f"memory_pipeline_plugin_{blake2b(bytes(path) + source, digest_size=8).hexdigest()}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(__file__=str(path), __loaded_source__=source)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

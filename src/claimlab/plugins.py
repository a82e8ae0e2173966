"""The user's own classes and functions, named by `_target_`. Only what the user configured is ever imported."""

import ast
import inspect
import pkgutil
import re
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from claimlab.records import ClaimlabError
from claimlab.storage import digest

TARGET = "_target_"
# These are told apart by version, since following their imports would read thousands of files.
_LIBRARIES = ("claimlab", "lightning", "pytorch_lightning", "sklearn", "torch", "torchmetrics", "transformers")


def resolve(key: str, config: Mapping[str, Any]) -> Any:
    try:
        found = pkgutil.resolve_name(config[TARGET])
    except Exception as error:
        raise ClaimlabError(
            f"{key}.{TARGET}={config[TARGET]} cannot be imported ({type(error).__name__}: {error}). "
            "Give module.Name, with the module installed or in the working folder."
        ) from None
    if not callable(found):
        raise ClaimlabError(f"{key}.{TARGET}={config[TARGET]} is neither a class nor a function.")
    return found


def arguments(key: str, config: Mapping[str, Any]) -> dict[str, Any]:
    return {name: built(f"{key}.{name}", value) for name, value in config.items() if name not in (TARGET, "_partial_")}


def build(key: str, config: Mapping[str, Any], *first: Any, **offered: Any) -> Any:
    """Call the target. Each `offered` argument is passed if the target names it and the user did not."""
    target, named = resolve(key, config), arguments(key, config)
    with suppress(ValueError):  # A class written in C may have no signature.
        named = {name: offered[name] for name in offered if name in inspect.signature(target).parameters} | named
    if config.get("_partial_") and not first:
        return partial(target, **named)
    try:
        return target(*first, **named)
    except Exception as error:
        raise ClaimlabError(f"{key}: {config[TARGET]} could not be made ({type(error).__name__}: {error}).") from error


def built(key: str, value: Any) -> Any:
    """A setting's value, with every target in it made."""
    if isinstance(value, Mapping):
        return build(key, value) if TARGET in value else arguments(key, value)
    return [built(key, one) for one in value] if isinstance(value, list) else value


def targets(value: Any, key: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(value, Mapping) and TARGET in value:
        yield key, value
    parts = value.items() if isinstance(value, Mapping) else enumerate(value) if isinstance(value, list) else ()
    for name, part in parts:
        yield from targets(part, f"{key}.{name}".lstrip("."))


def code_digests(settings: Any) -> dict[str, str]:
    """By key, the digest of each target's code."""
    return {key: code_digest(resolve(key, config), config[TARGET]) for key, config in targets(settings)}


def code_digest(thing: Any, path: str = "") -> str:
    """Changes with the file that defines `thing`, the one that `path` names, and the user's files that they import."""
    parts = re.split("[.:]", path)
    named = next((name for end in range(len(parts) - 1, 0, -1) if (name := ".".join(parts[:end])) in sys.modules), None)
    defining = getattr(thing, "__module__", None) or type(thing).__module__
    return digest([_module_digest(module) for module in sorted({defining, named or defining})])


def _module_digest(module: str) -> str:
    package = module.partition(".")[0]
    if package in _LIBRARIES or package in sys.stdlib_module_names:
        return str(getattr(sys.modules[package], "__version__", ""))
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or not Path(file).is_file():
        return uuid.uuid4().hex  # Typed into a notebook, where nothing can show that it is unchanged.
    sources: dict[str, str] = {}
    _collect(module, Path(file), package, sources)
    return digest(sources)


def _collect(module: str, file: Path, package: str, sources: dict[str, str]) -> None:
    code = file.read_bytes()
    sources[module] = digest(code.hex())
    if file.suffix != ".py":
        return
    libraries = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    for name in _imports(code, module if file.stem == "__init__" else module.rpartition(".")[0]):
        top = name.partition(".")[0]
        if name in sources or top in _LIBRARIES or top in sys.stdlib_module_names:
            continue
        with suppress(ImportError, ValueError, AttributeError):
            root = find_spec(top)
            is_installed = root and root.origin and any(Path(root.origin).is_relative_to(one) for one in libraries)
            if (top == package or not is_installed) and (spec := find_spec(name)) and spec.has_location:
                _collect(name, Path(str(spec.origin)), package, sources)


def _imports(code: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module, from imports inside functions too."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))

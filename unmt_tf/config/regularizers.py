"""The regularizers by name: the built-in ones, and those of `--reg FILE.py:CLASS`.

A class is imported only when it is built, since it needs TensorFlow. Only a flag or an argument
registers a user's file. A run, a recipe or a table holds just the name of the class, and so cannot
make any code run.
"""

import contextlib
import functools
import hashlib
import importlib.util
import inspect
import pkgutil
import symtable
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from unmt_tf.config.schema import RegularizerConfig

# Takes the `reg` section, the number of ids and the model's width, and gives a `Regularizer`.
Factory = Callable[[RegularizerConfig, int, int], Any]
NO_REGULARIZER = "none"


def _built_in(path: str) -> Factory:
    return lambda *arguments: pkgutil.resolve_name(f"unmt_tf.regularizers.{path}")(*arguments)


# By `reg.name`, and then by `reg.variant`.
REGULARIZERS: dict[str, dict[str, Factory]] = {
    "autoencoder": {
        "ours": _built_in("autoencoder:AutoEncoder"),
        "literal": _built_in("variants:LiteralAutoEncoder"),
    },
    "bow": {
        "ours": _built_in("bow:BagOfWords"),
        "literal": _built_in("variants:LiteralBagOfWords"),
        "fragment": _built_in("variants:FragmentBagOfWords"),
    },
    "gan": {
        "ours": _built_in("gan:Gan"),
        "literal": _built_in("variants:LiteralGan"),
    },
    "naive": {
        "ours": _built_in("naive:Naive"),
        "fragment": _built_in("variants:FragmentNaive"),
    },
    NO_REGULARIZER: {"ours": lambda config, vocabulary_size, width: None},
}
_BUILT_IN_NAMES = frozenset(REGULARIZERS)


def require_regularizer(name: str) -> None:
    """Refuses a name that is neither built in nor registered."""
    if name not in REGULARIZERS:
        raise UserError(
            f"unknown regularizer {name!r}: choose from {', '.join(REGULARIZERS)}, "
            "or give your own by --reg FILE.py:CLASS"
        )


def build_regularizer(config: RegularizerConfig, vocabulary_size: int, width: int) -> Any:
    """Returns the `Regularizer` that the config names, or None for "none"."""
    return REGULARIZERS[config.name][config.variant](config, vocabulary_size, width)


class RegularizerFile(NamedTuple):
    """A regularizer in a user's file. `name` is that of its class, and of the regularizer."""

    path: Path
    name: str

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    def build(self, width: int) -> Any:
        """Imports the file, and returns an instance of the class for a model of this width."""
        base = pkgutil.resolve_name("unmt_tf.regularizers.base:Regularizer")
        found = getattr(_import(self.path), self.name, None)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise UserError(f"{self} is not a regularizer: derive it from unmt_tf.api.Regularizer")
        try:
            inspect.signature(found.__init__).bind(None, width)  # type: ignore[misc]
        except TypeError as error:
            raise UserError(f"{self} must take one argument, the model's width") from error
        return found(width)


FILES: dict[str, RegularizerFile] = {}  # by name
SOURCE_HASHES: dict[str, str] = {}  # Of the regularizers that a program has registered, by name.


def name_of(reg: str) -> str:
    """Returns the name of a regularizer that is given by name or as FILE.py:CLASS."""
    return reg.rpartition(":")[2]


def register_if_file(reg: str) -> str:
    """Returns the regularizer's name, after registering it if it is given as FILE.py:CLASS.

    The file is checked now, and imported only when training builds the regularizer.
    """
    path, colon, name = reg.rpartition(":")
    if not colon and not reg.endswith(".py"):
        return reg
    if not path.endswith(".py") or not name.isidentifier() or name in _BUILT_IN_NAMES:
        raise UserError(f"--reg {reg}: write FILE.py:CLASS, with a class not named as one of ours")
    file = RegularizerFile(Path(path).expanduser(), name)
    _require_class(file)
    FILES[name] = file
    REGULARIZERS[name] = {"ours": lambda config, vocabulary_size, width: file.build(width)}
    return name


def _require_class(file: RegularizerFile) -> None:
    if not file.path.is_file():
        raise UserError(f"the file {file.path} does not exist: check the path")
    try:
        source = importlib.util.decode_source(file.path.read_bytes())
        names = symtable.symtable(source, str(file.path), "exec").get_identifiers()
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file.path} is not valid Python: {error}") from error
    if file.name not in names:
        raise UserError(f"{file.path} has no class {file.name}: check the name")


def _import(path: Path) -> Any:
    name = f"unmt_tf_regularizer_{sha256(path)[:16]}"  # An edited file is another module.
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None  # This holds for any .py file.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # It may import the modules beside it.
    spec.loader.exec_module(module)
    return module


def source_hash(factory: Callable[..., object]) -> str:
    """Returns a hash of the source of a class or function, and of what it uses in its own module.

    A run records it, so that an edited regularizer is not mistaken for the one that it had.
    """
    home = getattr(getattr(factory, "func", factory), "__module__", None)
    sources: set[str] = set()
    seen: set[int] = set()
    waiting: list[object] = [factory]
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, functools.partial):
            waiting += [item.func, *item.args, *item.keywords.values()]
        elif isinstance(item, int | float):
            sources.add(repr(item))
        elif isinstance(item, type) and item.__module__ == home:
            waiting += [*item.__bases__, *filter(inspect.isfunction, vars(item).values())]
        elif inspect.isfunction(item) and item.__module__ == home:
            with contextlib.suppress(OSError):  # Code that was piped into Python has no source.
                sources.add(inspect.getsource(item))
            used = inspect.getclosurevars(item)
            waiting += [*used.globals.values(), *used.nonlocals.values()]
    return hashlib.sha256("\n".join(sorted(sources)).encode()).hexdigest()

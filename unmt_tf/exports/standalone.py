"""Copies a script, and the modules that it imports, into a CTranslate2 export.

Only imports at the top level of a module are followed, and no `__init__.py` is copied. The modules
that the script reaches must therefore import ours by `from module import name`, at their top.
"""

import ast
import importlib
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_SCRIPT = "unmt_tf.exports.ctranslate_script"
_OUR_PACKAGES = ("data_prep", "unmt_tf")
# The copies get a package of their own, so that they never hide an installed unmt_tf.
_RUNTIME = "unmt_runtime"
_OUR_IMPORT = re.compile(rf"(?m)^from (?=(?:{'|'.join(_OUR_PACKAGES)})\b)")


def write_code(output: Path, more_requirements: Sequence[str]) -> None:
    """Writes `translate.py`, each of our modules that it needs, and `requirements.txt`.

    `more_requirements` names third-party modules that are imported only inside a function.
    """
    waiting, copied, third_party = [_SCRIPT], set(), set(more_requirements)
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if package not in _OUR_PACKAGES:
            third_party |= {package} - sys.stdlib_module_names
        elif name not in copied:
            copied.add(name)
            source = Path(str(importlib.import_module(name).__file__)).read_text("utf-8")
            path = Path("translate") if name == _SCRIPT else Path(_RUNTIME, *name.split("."))
            (output / path).parent.mkdir(parents=True, exist_ok=True)
            code = _OUR_IMPORT.sub(f"from {_RUNTIME}.", source)
            (output / path.with_suffix(".py")).write_text(code, "utf-8")
            waiting += _imported_modules(source)
    (output / "requirements.txt").write_text("".join(_requirements(third_party)))


def _imported_modules(source: str) -> Iterator[str]:
    """Yields the name of each module that the code `source` imports at its top level."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            if node.module.startswith(_OUR_PACKAGES) and _is_package(node.module):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            else:
                yield node.module


def _is_package(name: str) -> bool:
    return hasattr(importlib.import_module(name), "__path__")


def _requirements(packages: Iterable[str]) -> Iterator[str]:
    """Yields a requirement line for each package, from its installed version to the next major."""
    distributions = importlib.metadata.packages_distributions()
    for name in sorted(distributions[package][0] for package in packages):
        major, minor, *_ = importlib.metadata.version(name).split(".")
        yield f"{name}>={major}.{minor},<{int(major) + 1}\n"

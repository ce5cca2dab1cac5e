"""The one exception for mistakes that a user can fix."""

import importlib.util
import sys


class UserError(Exception):
    """Its message is one line that names the cause and the fix; commands show no traceback."""


# As in pyproject.toml.
EXTRAS = {
    "ctranslate2": ["ctranslate2"],
    "pytorch": ["torch"],
    "report": ["jinja2", "matplotlib"],
    "serve": ["fastapi", "httptools", "python_multipart", "uvicorn"],
}


def require_extra(extra: str, job: str) -> None:
    if not all(map(importlib.util.find_spec, EXTRAS[extra])):
        install = f"{sys.executable} -m pip install {' '.join(EXTRAS[extra])}"
        raise UserError(f"{job} needs the {extra} extra: run {install}")

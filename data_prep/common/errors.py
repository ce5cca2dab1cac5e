"""The exception for mistakes that a user can fix, and the check for optional dependencies."""

import importlib.util
import sys


class UserError(Exception):
    """A mistake in what the user gave.

    Its message is one line that names the cause and the fix. Commands print it with no traceback.
    """


# The modules that each optional dependency group of pyproject.toml installs.
EXTRAS = {
    "pytorch": ["torch"],
    "report": ["jinja2", "matplotlib"],
    "serve": ["fastapi", "httptools", "python_multipart", "uvicorn"],
}


def require_extra(extra: str, job: str) -> None:
    """Raises a `UserError` with the install command unless an extra's packages are installed.

    `job` names what needs them, such as "a report".
    """
    if not all(map(importlib.util.find_spec, EXTRAS[extra])):
        install = f"{sys.executable} -m pip install {' '.join(EXTRAS[extra])}"
        raise UserError(f"{job} needs the {extra} extra: run {install}")

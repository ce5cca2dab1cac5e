"""Downloads, each checked against its hash before it enters the cache."""

import http.client
import logging
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from data_prep.errors import UserError
from data_prep.files import sha256, written_aside
from data_prep.text.lines import require_file

log = logging.getLogger(__name__)


def fetch(mirror: str, name: str, digest: str, cache: Path) -> Path:
    """The file `name` below `mirror`, which is a URL or a folder."""
    source = f"{mirror.rstrip('/')}/{name}"

    def copy(target: Path) -> None:
        if "://" not in source:
            require_file(Path(source))
            shutil.copyfile(source, target)
            return
        log.info("Downloading %s", source)
        try:
            with urllib.request.urlopen(source, timeout=60) as reply, target.open("wb") as file:
                shutil.copyfileobj(reply, file)
        except (OSError, http.client.HTTPException) as error:
            raise UserError(
                f"cannot download {source} ({error}): try again, or give a copy with --mirror"
            ) from error

    return _verified(cache / "downloads" / f"{digest[:12]}-{Path(name).name}", digest, source, copy)


def fetch_wheel(requirement: str, digest: str, cache: Path) -> Path:
    """A wheel from the package index that pip is set up for. It is never installed."""

    def copy(target: Path) -> None:
        log.info("Downloading %s", requirement)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            # Wheels only: pip would run the build script of a source package.
            options = ["--no-deps", "--only-binary", ":all:", "--dest", folder]
            pip = [sys.executable, "-m", "pip", "download", *options, requirement]
            result = subprocess.run(pip, capture_output=True, text=True, check=False)
            if result.returncode:
                reason = result.stderr.strip().rpartition("\n")[2]
                raise UserError(f"pip cannot download {requirement}: {reason}")
            next(Path(folder).glob("*.whl")).rename(target)

    return _verified(cache / "downloads" / f"{digest[:12]}.whl", digest, requirement, copy)


def _verified(target: Path, digest: str, source: str, copy: Callable[[Path], None]) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists() or sha256(target) != digest:
            with written_aside(target) as aside:
                copy(aside)
                if (found := sha256(aside)) != digest:
                    raise UserError(
                        f"{source} has sha256 {found}, not {digest}: get an unchanged copy"
                    )
    return target

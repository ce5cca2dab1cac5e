"""Downloads, each checked against its hash before it enters the cache."""

import gzip
import hashlib
import importlib.util
import io
import logging
import shutil
import subprocess
import sys
import tempfile
import venv
import zlib
from collections.abc import Callable
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json, written_atomically
from data_prep.common.lines import require_file
from data_prep.common.locks import locked
from data_prep.corpora.transfer import download

_GZIP = b"\x1f\x8b"
log = logging.getLogger(__name__)


def mirror_of(given: str | None) -> str | None:
    """A URL, or a folder that exists."""
    if not given or "://" in given:
        return given and given.rstrip("/")
    if not (folder := Path(given).expanduser()).is_dir():
        raise UserError(f"--mirror {given} is no folder or URL: check the path")
    return str(folder.resolve())


def fetch(mirror: str, name: str, digest: str, cache: Path) -> Path:
    """The file `name` below `mirror`, which is a URL or a folder."""
    source = f"{mirror}/{name}"
    target = cache / "downloads" / f"{digest[:12]}-{Path(name).name}"

    def copy(aside: Path) -> None:
        if "://" in source:
            download(source, aside, _part_of(target))
        else:
            require_file(Path(source))
            shutil.copyfile(source, aside)

    return _verified(target, digest, source, copy)


def _part_of(target: Path) -> Path:
    """Where an unfinished download is kept. The target's lock guards it."""
    return target.with_name(f".partial.{target.name}.part")


def md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def fetch_gzip(source: str, target: Path, published_md5: str | None = None) -> Path:
    """A gzip file with no published sha256: that is recorded at first, and checked after.

    A URL is downloaded to `target`. A local file is read where it lies.
    """
    record = target.with_name(f"{target.name}.sha256.json")

    def check(path: Path) -> None:
        with path.open("rb") as file:
            if file.read(2) != _GZIP:
                raise UserError(f"{source} is not a gzip file: check the address or the mirror")
        if published_md5 and (found := md5(path)) != published_md5:
            raise UserError(
                f"{source} has md5 {found}, not {published_md5}: give a copy with --mirror"
            )
        if not record.exists():
            _require_whole(path, source)
            write_json(record, sha256(path))
        elif (found := sha256(path)) != (first := read_json(record)):
            raise UserError(
                f"{source} has sha256 {found}, and had {first} when it was first used: "
                "get an unchanged copy, or take another data.cache"
            )

    with locked(Path(f"{target}.lock")):
        if "://" not in source:
            require_file(Path(source))
            check(Path(source))
            return Path(source)
        if not (target.exists() and record.exists() and sha256(target) == read_json(record)):
            with written_atomically(target) as aside:
                download(source, aside, _part_of(target))
                check(aside)
    return target


def _require_whole(path: Path, source: str) -> None:
    """The hash of half a file would bar the whole one for good."""
    try:
        with gzip.open(path) as file:
            file.seek(0, io.SEEK_END)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{source} is damaged ({error}): get another copy") from error


def fetch_wheel(requirement: str, digest: str, cache: Path) -> Path:
    """A wheel from the package index that pip is set up for. It is never installed."""

    def copy(target: Path) -> None:
        log.info("Downloading %s", requirement)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            # Wheels only: pip would run the build script of a source package.
            options = ["--no-deps", "--only-binary", ":all:", "--dest", folder]
            options.append("--disable-pip-version-check")
            pip = [_python_with_pip(Path(folder)), "-m", "pip", "download", *options, requirement]
            result = subprocess.run(pip, capture_output=True, text=True, check=False)
            if result.returncode:
                raise UserError(f"pip cannot download {requirement}: {_pip_error(result.stderr)}")
            next(Path(folder).glob("*.whl")).rename(target)

    return _verified(cache / "downloads" / f"{digest[:12]}.whl", digest, requirement, copy)


def _python_with_pip(scratch: Path) -> str:
    """An environment that uv made has no pip, so it borrows the one that Python brings along."""
    if importlib.util.find_spec("pip"):
        return sys.executable
    try:
        venv.create(scratch / "venv", symlinks=True, with_pip=True)
    except (subprocess.CalledProcessError, SystemExit) as error:  # Debian's venv exits.
        raise UserError("the demo text comes through pip: run uv pip install pip") from error
    return str(scratch / "venv" / "bin" / "python")


def _pip_error(messages: str) -> str:
    """Notices and warnings may follow the error."""
    lines = messages.strip().splitlines() or ["it gave no reason"]
    errors = [line for line in lines if line.lower().startswith("error")]
    return (errors or lines)[-1]


def _verified(target: Path, digest: str, source: str, copy: Callable[[Path], None]) -> Path:
    with locked(Path(f"{target}.lock")):
        if not target.exists() or sha256(target) != digest:
            with written_atomically(target) as aside:
                copy(aside)
                if (found := sha256(aside)) != digest:
                    raise UserError(
                        f"{source} has sha256 {found}, not {digest}: get an unchanged copy"
                    )
    return target

"""A streamed download that carries on where an earlier one broke off."""

import http.client
import logging
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from tqdm import tqdm

from data_prep.errors import UserError

_CHUNK = 2**20
_ATTEMPTS = 3  # in a row that bring nothing
log = logging.getLogger(__name__)


def download(url: str, target: Path) -> None:
    """`target` appears once it is whole. Until then its bytes are kept in `TARGET.part`."""
    part, version = (target.with_name(f"{target.name}.{end}") for end in ("part", "version"))
    log.info("Downloading %s", url)
    part.touch()
    failures = furthest = 0
    while True:
        try:
            _append(url, part, version)
            break
        except (
            urllib.error.URLError,
            http.client.HTTPException,
            ConnectionError,
            TimeoutError,
        ) as error:
            size = part.stat().st_size
            failures = 0 if size > furthest else failures + 1
            furthest = max(size, furthest)
            if failures == _ATTEMPTS:
                raise UserError(
                    f"cannot download {url} ({error}): give the same command to carry on, "
                    "or a copy with --mirror"
                ) from error
    part.rename(target)
    version.unlink()


def _append(url: str, part: Path, version: Path) -> None:
    """If the file has changed since `version`, or ranges are unknown, the server sends it all."""
    have, headers = part.stat().st_size, {}
    if have and version.exists() and (tag := version.read_text()):
        # One byte again, since asking for none at the end of a whole file is an error.
        headers = {"Range": f"bytes={have - 1}-", "If-Range": tag}
    request = urllib.request.Request(url, headers=headers)
    with urllib.request.urlopen(request, timeout=60) as reply, part.open("r+b") as file:
        start = have - 1 if reply.status == HTTPStatus.PARTIAL_CONTENT else 0
        file.truncate(file.seek(start))
        version.write_text(reply.headers["ETag"] or reply.headers["Last-Modified"] or "")
        size = start + int(length) if (length := reply.headers["Content-Length"]) else None
        with tqdm(total=size, initial=start, unit="B", unit_scale=True, disable=None) as bar:
            while chunk := reply.read1(_CHUNK):
                bar.update(file.write(chunk))
        if size is not None and file.tell() < size:
            raise ConnectionError(f"it broke off after {file.tell():,} of {size:,} bytes")

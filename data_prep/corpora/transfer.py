"""A streamed download that waits out passing failures, and carries on where it broke off.

urllib3 decides whether and when to try again. urllib sends the requests, since it follows the
proxy variables.
"""

import http.client
import logging
import ssl
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

import urllib3
from tqdm import tqdm

from data_prep.common.errors import UserError

_CHUNK = 2**20
# For attempts in a row that bring nothing: pauses of 0, 2, 4 and 8 seconds.
_RETRY = urllib3.Retry(4, backoff_factor=1, status_forcelist=[408, 425, 429, 500, 502, 503, 504])
_LONGEST_PAUSE = 300  # seconds, of those that a server may ask for
_FAILURES = (
    urllib.error.URLError,
    http.client.HTTPException,
    ssl.SSLError,
    ConnectionError,
    TimeoutError,
)
log = logging.getLogger(__name__)


def download(url: str, target: Path, part: Path) -> None:
    """`target` appears once it is whole. Until then its bytes are in `part`, for any later call."""
    version = part.with_suffix(".version")
    log.info("Downloading %s", url)
    part.touch()
    retry, furthest = _RETRY, part.stat().st_size
    while True:
        try:
            _append(url, part, version)
            break
        except _FAILURES as error:
            if (size := part.stat().st_size) > furthest:
                retry, furthest = _RETRY, size
            retry = _pause(retry, url, error)
    part.rename(target)
    version.unlink()


def _pause(retry: urllib3.Retry, url: str, error: Exception) -> urllib3.Retry:
    """Waits before the next attempt, and gives the attempts that are then left."""
    problem = f"cannot download {url} ({error})"
    if not _may_pass(error):
        raise UserError(f"{problem}: check the address, or give a copy with --mirror") from error
    advice = "give the same command to carry on, or a copy with --mirror"
    if (asked := _asked_pause(error)) > _LONGEST_PAUSE:
        raise UserError(f"{problem}: wait {asked / 60:.0f} minutes and {advice}") from error
    try:
        retry = retry.increment("GET", url, error=error)
    except urllib3.exceptions.MaxRetryError:
        raise UserError(f"{problem}: {advice}") from error
    pause = max(asked, retry.get_backoff_time())
    log.info("%s: trying again in %.0f s", error, pause)
    time.sleep(pause)
    return retry


def _may_pass(error: Exception) -> bool:
    if isinstance(error, urllib.error.HTTPError):
        return _RETRY.is_retry("GET", error.code)
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    lasting = (str, ssl.SSLCertVerificationError, http.client.InvalidURL, FileNotFoundError)
    return not isinstance(cause, lasting)


def _asked_pause(error: Exception) -> float:
    """In seconds, by the reply's Retry-After."""
    if not isinstance(error, urllib.error.HTTPError):
        return 0
    try:
        return _RETRY.parse_retry_after(error.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0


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

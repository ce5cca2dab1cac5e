"""Downloads one file, retries after temporary failures, and resumes where a transfer stopped.

urllib3 decides whether and when to retry. urllib sends the requests, because it follows the
proxy variables of the environment.
"""

import base64
import http.client
import logging
import ssl
import string
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

import urllib3
from tqdm import tqdm

from data_prep.common.errors import UserError

_CHUNK_BYTES = 2**20
# Attempts in a row that bring no new bytes are separated by pauses of 0, 2, 4 and 8 seconds.
_RETRY = urllib3.Retry(4, backoff_factor=1, status_forcelist=[408, 425, 429, 500, 502, 503, 504])
_MAX_PAUSE_SECONDS = 300  # If a server asks for a longer pause, the user is told to come back.
_NETWORK_ERRORS = (
    urllib.error.URLError,
    http.client.HTTPException,
    ssl.SSLError,
    ConnectionError,
    TimeoutError,
)
log = logging.getLogger(__name__)


def download(url: str, name: str, target: Path, partial: Path) -> None:
    """Downloads `url` to `target`, which appears only once it is complete.

    Args:
        url: The address. A user name and password in it are sent by basic authentication.
        name: What messages call the file. They never show `url`, which may hold secrets.
        target: Where the complete file goes.
        partial: Where the bytes are kept until then, so that a later call can resume.
    """
    version_file = partial.with_suffix(".version")
    log.info("Downloading %s", name)
    partial.touch()
    retry, most_bytes = _RETRY, partial.stat().st_size
    while True:
        try:
            _download_rest(url, partial, version_file)
            break
        except _NETWORK_ERRORS as error:
            if (size := partial.stat().st_size) > most_bytes:  # Progress renews the attempts.
                retry, most_bytes = _RETRY, size
            retry = _wait_to_retry(retry, name, error)
    partial.rename(target)
    version_file.unlink()


def _download_rest(url: str, partial: Path, version_file: Path) -> None:
    """Appends the missing bytes to `partial`.

    `version_file` holds the ETag or date of the bytes that are there. If the file has changed
    since, or the server does not support ranges, the server sends all of it again.
    """
    request, stored_bytes = _request(url), partial.stat().st_size
    if stored_bytes and version_file.exists() and (version := version_file.read_text()):
        # The last byte is requested again, since an empty range at the end is an error.
        request.add_header("Range", f"bytes={stored_bytes - 1}-")
        request.add_header("If-Range", version)
    with urllib.request.urlopen(request, timeout=60) as reply, partial.open("r+b") as file:
        start = stored_bytes - 1 if reply.status == HTTPStatus.PARTIAL_CONTENT else 0
        file.seek(start)
        file.truncate()
        version_file.write_text(reply.headers["ETag"] or reply.headers["Last-Modified"] or "")
        length = reply.headers["Content-Length"]
        size = start + int(length) if length else None
        with tqdm(total=size, initial=start, unit="B", unit_scale=True, disable=None) as bar:
            while chunk := reply.read1(_CHUNK_BYTES):
                bar.update(file.write(chunk))
        if size is not None and file.tell() < size:
            raise ConnectionError(f"the transfer stopped after {file.tell():,} of {size:,} bytes")


def _request(url: str) -> urllib.request.Request:
    """Returns a request for `url`, with any user name and password moved into a header."""
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
    request = urllib.request.Request(parts._replace(netloc=host, path=path, query=query).geturl())
    if credentials:
        user, _, password = credentials.partition(":")
        encoded = base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
        # A redirect may lead to another host, which must not get the password.
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request


def _wait_to_retry(retry: urllib3.Retry, name: str, error: Exception) -> urllib3.Retry:
    """Sleeps until the next attempt, and returns the attempts that are then left.

    Raises a `UserError` if there are none left, or if `error` is permanent.
    """
    reason = _describe(error)
    problem = f"cannot download {name} ({reason})"
    if not _is_temporary(error):
        raise UserError(f"{problem}: check the address, or give a copy with --mirror") from None
    advice = "run the same command to resume, or give a copy with --mirror"
    requested_pause = _requested_pause(error)
    if requested_pause > _MAX_PAUSE_SECONDS:
        raise UserError(
            f"{problem}: wait {requested_pause / 60:.0f} minutes and {advice}"
        ) from None
    try:
        retry = retry.increment("GET", name, error=error)
    except urllib3.exceptions.MaxRetryError:
        raise UserError(f"{problem}: {advice}") from None
    pause = max(requested_pause, retry.get_backoff_time())
    log.info("The download failed (%s): trying again in %.0f s", reason, pause)
    time.sleep(pause)
    return retry


def _describe(error: Exception) -> str:
    """Returns the cause of `error`, without any text that may quote a URL and its secrets."""
    if isinstance(error, urllib.error.HTTPError):
        return f"HTTP {error.code} {http.client.responses.get(error.code, 'error')}"
    if isinstance(error, http.client.HTTPException):
        return type(error).__name__
    return str(error.reason if isinstance(error, urllib.error.URLError) else error)


def _is_temporary(error: Exception) -> bool:
    if isinstance(error, urllib.error.HTTPError):
        return _RETRY.is_retry("GET", error.code)
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    # urllib gives a string as the reason when it cannot use the URL at all.
    permanent = (str, ssl.SSLCertVerificationError, http.client.InvalidURL, FileNotFoundError)
    return not isinstance(cause, permanent)


def _requested_pause(error: Exception) -> float:
    """Returns the seconds that the server's Retry-After header asks for, or 0 without one."""
    if not isinstance(error, urllib.error.HTTPError):
        return 0
    try:
        return _RETRY.parse_retry_after(error.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0

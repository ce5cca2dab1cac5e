"""Reads a request's parameters from JSON, a form or the query, within limits of size and time."""

import asyncio
import json
import urllib.parse
from collections.abc import AsyncGenerator, Mapping

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from unmt_tf.serving.files import File

MAX_BODY_BYTES = 1_000_000
MAX_TEXTS = 1000  # in one request
_MAX_ARRIVAL_SECONDS = 30  # A client that sends its body more slowly would keep others out.
_MAX_FORM_FIELDS = 100

Parameters = Mapping[str, object]  # Each value is a string, a `File`, or any value of JSON.


def refusal(message: str, status: int = 400) -> HTTPException:
    """Returns the exception that answers a request with `{"error": message}` and that status."""
    return HTTPException(status, message)


async def read_parameters(request: Request) -> Parameters:
    """Returns the parameters of the query and of the body. The body's take precedence."""
    body = await _read_body(request)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_json = media_type.endswith("json")
    try:
        if media_type == "multipart/form-data":
            fields = await _parse_multipart(request, body)
        elif is_json:
            fields = json.loads(body)
        else:
            fields = _parse_form(body)
    except (ValueError, RecursionError, MultiPartException) as error:
        expected = "JSON" if is_json else "a form in UTF-8"
        raise refusal(f"the body is not {expected}: {error}") from error
    if not isinstance(fields, dict):
        raise refusal("the body must be a JSON object")
    if body.startswith(b"{") and not is_json:
        raise refusal("the body looks like JSON: send it with Content-Type: application/json")
    return {**request.query_params, **fields}


def get_string(parameters: Parameters, name: str, default: str | None = None) -> str:
    """Returns a parameter that must be a string. Without a `default`, it must not be empty."""
    value = parameters.get(name)
    if value is None or value == "":
        if default is None:
            raise refusal(f"the parameter {name} is missing")
        return default
    if not isinstance(value, str):
        raise refusal(f"the parameter {name} must be a string")
    return value


def get_texts(parameters: Parameters) -> list[str]:
    """Returns the texts of the parameter `q`, which is one string or a list of strings."""
    texts = parameters.get("q")
    if not isinstance(texts, list):
        return [get_string(parameters, "q")]
    if not all(isinstance(text, str) for text in texts):
        raise refusal("the parameter q must be a string or a list of strings")
    if len(texts) > MAX_TEXTS:
        raise refusal(f"q has {len(texts):,} texts: send at most {MAX_TEXTS:,} at a time", 413)
    return texts


async def _read_body(request: Request) -> bytes:
    too_large = refusal(f"the request is over {MAX_BODY_BYTES:,} bytes: send less at a time", 413)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_MAX_ARRIVAL_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        message = f"the request did not arrive within {_MAX_ARRIVAL_SECONDS} seconds"
        raise refusal(message, 408) from None
    return bytes(body)


def _parse_form(body: bytes) -> Parameters:
    fields = urllib.parse.parse_qsl(body.decode(), errors="strict", max_num_fields=_MAX_FORM_FIELDS)
    return dict(fields)


async def _parse_multipart(request: Request, body: bytes) -> Parameters:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(request.headers, stream(), max_files=1, max_fields=_MAX_FORM_FIELDS)
    form = await parser.parse()
    try:
        return {
            name: File(value.filename or "", await value.read())
            if isinstance(value, UploadFile)
            else value
            for name, value in form.items()
        }
    finally:
        await form.close()

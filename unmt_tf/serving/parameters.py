"""A request's parameters, from JSON, a form or the query, within a limit of size and of time."""

import asyncio
import json
import urllib.parse
from collections.abc import AsyncGenerator
from typing import Any, NamedTuple

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

MAX_BYTES = 1_000_000  # of a request's body
_MAX_SECONDS = 30  # for it to arrive
_MAX_FIELDS = 100


class File(NamedTuple):
    name: str
    content: bytes


def refusal(message: str, status: int = 400) -> HTTPException:
    return HTTPException(status, message)


async def read_parameters(request: Request) -> dict[str, Any]:
    body = await _read_body(request)
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind == "multipart/form-data":
            fields = await _multipart_fields(request, body)
        elif kind.endswith("json"):
            fields = json.loads(body)
        else:
            query = body.decode()
            fields = dict(
                urllib.parse.parse_qsl(query, errors="strict", max_num_fields=_MAX_FIELDS)
            )
    except (ValueError, RecursionError, MultiPartException) as error:
        form = "JSON" if kind.endswith("json") else "a form in UTF-8"
        raise refusal(f"the body is not {form}: {error}") from error
    if not isinstance(fields, dict):
        raise refusal("the body must be a JSON object")
    if body.startswith(b"{") and not kind.endswith("json"):
        raise refusal("the body looks like JSON: send it with Content-Type: application/json")
    return {**request.query_params, **fields}


async def _read_body(request: Request) -> bytes:
    too_large = refusal(f"the request is over {MAX_BYTES:,} bytes: send less at a time", 413)
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_MAX_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise too_large
    except TimeoutError:
        raise refusal(f"the request did not arrive within {_MAX_SECONDS} seconds", 408) from None
    return bytes(body)


async def _multipart_fields(request: Request, body: bytes) -> dict[str, Any]:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    form = await MultiPartParser(
        request.headers, stream(), max_files=1, max_fields=_MAX_FIELDS
    ).parse()
    try:
        return {
            name: File(value.filename or "", await value.read())
            if isinstance(value, UploadFile)
            else value
            for name, value in form.items()
        }
    finally:
        await form.close()


def string(parameters: dict[str, Any], name: str, default: str | None = None) -> str:
    value = parameters.get(name)
    if value is None or value == "":
        if default is None:
            raise refusal(f"the parameter {name} is missing")
        return default
    if not isinstance(value, str):
        raise refusal(f"the parameter {name} must be a string")
    return value

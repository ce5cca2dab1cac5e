"""The HTTP routes. Their parameters, answers and errors are those of LibreTranslate."""

import asyncio
import contextlib
import logging
import urllib.parse
from collections.abc import AsyncIterator, Sequence
from importlib import resources
from pathlib import PurePosixPath

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from unmt_tf.serving.access import AccessMiddleware, AccessPolicy
from unmt_tf.serving.corrections import NotSavedError
from unmt_tf.serving.files import LIFETIME_MINUTES, File, TranslatedFiles
from unmt_tf.serving.parameters import (
    MAX_BODY_BYTES,
    Parameters,
    get_string,
    get_texts,
    read_parameters,
    refusal,
)
from unmt_tf.serving.service import TranslationRequest, TranslationResult, TranslationService
from unmt_tf.translation.detection import Detection
from unmt_tf.translation.documents import Content
from unmt_tf.translation.documents.file_names import SUFFIXES, translated_suffix
from unmt_tf.translation.languages import find_language
from unmt_tf.translation.markup.passage_translation import Extras
from unmt_tf.translation.markup.spans import Kind, Span

MAX_ACTIVE_REQUESTS = 64  # This bounds the memory that waiting requests take.
_PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.highlights.js": ("page.highlights.js", "text/javascript"),
    "/page.js": ("page.js", "text/javascript"),
}
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
log = logging.getLogger(__name__)


def create_app(service: TranslationService, policy: AccessPolicy) -> ASGIApp:
    """Returns the ASGI application that offers `service` to the clients that `policy` admits."""
    routes = _Routes(service, policy)
    app = FastAPI(openapi_url=None)  # Its documentation pages would load scripts from elsewhere.
    app.add_route("/translate", routes.translate, ["POST"])
    app.add_route("/translate_file", routes.translate_file, ["POST"])
    app.add_route("/download_file/{token}", routes.download_file)
    app.add_route("/suggest", routes.suggest, ["POST"])
    app.add_route("/detect", routes.detect, ["POST"])
    app.add_route("/languages", routes.languages, ["GET", "POST"])
    app.add_route("/frontend/settings", routes.settings)
    app.add_route("/health", _health)
    for path in _PAGE_FILES:
        app.add_route(path, _page_file)
    for error_type in (HTTPException, UserError, ClientDisconnect, Exception):
        app.add_exception_handler(error_type, _error_response)
    # This wraps the whole application, so that an answer with status 500 gets its headers too.
    with_cors = CORSMiddleware(
        app,
        allow_origins=sorted(policy.allowed_origins),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition", "Retry-After"],
    )
    return AccessMiddleware(with_cors, policy)


class _Routes:
    """The routes that need the model. Each public method answers the route of its name."""

    def __init__(self, service: TranslationService, policy: AccessPolicy) -> None:
        self._service, self._policy = service, policy
        self._files = TranslatedFiles()
        self._active_requests = 0

    async def translate(self, request: Request) -> Response:
        """Translates `q`. If that is a list, so is each field of the answer but `warnings`."""
        async with self._admitted(request) as parameters:
            texts = get_texts(parameters)
            source, target = self._source_and_target(parameters)
            format = get_string(parameters, "format", "text")
            extras = Extras(
                alignments=parameters.get("alignments") in (True, "true"),
                confidence=parameters.get("doubtful") in (True, "true") and format == "text",
            )
            wanted = TranslationRequest(texts, format, source, target, "q", extras)
            result = await self._translate_while_connected(request, wanted)

        by_text: dict[str, Sequence[object]] = {"translatedText": result.texts}
        if source is None:
            by_text["detectedLanguage"] = [self._describe_detection(result.detection)] * len(texts)
        if parameters.get("alternatives") not in (None, 0, "0"):
            by_text["alternatives"] = [[] for _ in texts]
        if extras.alignments:
            by_text["alignments"] = [
                [segment._asdict() for segment in segments] for segments in result.alignments
            ]
        if extras.confidence:
            by_text["doubtful"] = result.doubtful
        is_list = isinstance(parameters["q"], list)
        answer = {field: values if is_list else values[0] for field, values in by_text.items()}
        return JSONResponse(answer | _warnings_field(result))

    async def translate_file(self, request: Request) -> Response:
        """Translates an uploaded file, and answers with the address of the translation."""
        async with self._admitted(request) as parameters:
            file = parameters.get("file")
            if not isinstance(file, File):
                raise refusal("the parameter file is missing: send it as multipart/form-data")
            source, target = self._source_and_target(parameters)
            path, format = _name_and_format(file)
            wanted = TranslationRequest([file.content], format, source, target, path.name)
            result = await self._translate_while_connected(request, wanted)

        name = f"{path.stem}.{self._service.languages[target]}{translated_suffix(path.suffix)}"
        token = self._files.add(File(name, result.texts[0]))
        url = f"{request.base_url}download_file/{token}"
        return JSONResponse({"translatedFileUrl": url, **_warnings_field(result)})

    async def download_file(self, request: Request) -> Response:
        """Sends a translated file. The token in its address takes the place of the key."""
        file = self._files.get(request.path_params["token"])
        if file is None:
            limit = f"files are kept for at most {LIFETIME_MINUTES} minutes"
            raise refusal(f"there is no such file: {limit}, so translate it again", 404)
        disposition = f"attachment; filename*=UTF-8''{urllib.parse.quote(file.name, safe='')}"
        headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
        return Response(file.content, 200, headers | _SECURITY_HEADERS, "application/octet-stream")

    async def suggest(self, request: Request) -> Response:
        """Saves `s` as the right translation of `q`."""
        async with self._admitted(request) as parameters:
            if not self._service.takes_corrections:
                advice = "start the server with --memory and a file that it can write"
                raise refusal(f"suggestions are disabled: {advice}", 403)
            text, correction = get_string(parameters, "q"), get_string(parameters, "s")
            source, target = self._source_and_target(parameters)
            if source is None:
                passage = [Span(Kind.TEXT, text)]
                source = self._service.detector.detect([passage], default=1 - target).language
            if source == target:
                raise refusal("the source and the target must be different languages")
            try:
                await self._service.save_correction(text, correction, Direction.into(target))
            except NotSavedError as error:  # Its message names files, which clients must not see.
                log.error("A correction was not saved: %s", error)
                raise refusal("the correction was not saved: see the server's log", 500) from error
        return JSONResponse({"success": True})

    async def detect(self, request: Request) -> Response:
        """Answers with the likelier of the model's two languages for `q`."""
        async with self._admitted(request) as parameters:
            passage = [Span(Kind.TEXT, get_string(parameters, "q"))]
        return JSONResponse([self._describe_detection(self._service.detector.detect([passage]))])

    async def languages(self, request: Request) -> Response:
        """Lists the model's two languages."""
        return JSONResponse([self._describe_language(0), self._describe_language(1)])

    async def settings(self, request: Request) -> Response:
        """Answers with what a front end must know: the limits, the formats and the caveats."""
        needs_key = self._policy.api_key is not None
        source, target = self._describe_language(0), self._describe_language(1)
        settings = {
            "apiKeys": needs_key,
            "keyRequired": needs_key,
            "charLimit": MAX_BODY_BYTES,
            "filesTranslation": True,
            "supportedFilesFormat": list(SUFFIXES),
            "suggestions": self._service.takes_corrections,
            "frontendTimeout": 300,
            "language": {"source": source, "target": target},
            "caveats": self._service.caveats,
        }
        return JSONResponse(settings)

    @contextlib.asynccontextmanager
    async def _admitted(self, request: Request) -> AsyncIterator[Parameters]:
        """Yields the request's parameters, if there is room for the request and it has the key."""
        if self._active_requests >= MAX_ACTIVE_REQUESTS:
            message = f"the server is busy with {MAX_ACTIVE_REQUESTS} requests: try again shortly"
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._active_requests += 1
        try:
            parameters = await read_parameters(request)
            if not self._policy.accepts_key(get_string(parameters, "api_key", "")):
                raise refusal("the api_key is missing or wrong", 403)
            yield parameters
        finally:
            self._active_requests -= 1

    async def _translate_while_connected(
        self, request: Request, wanted: TranslationRequest[Content]
    ) -> TranslationResult[Content]:
        """Returns the translation, or drops it and raises `ClientDisconnect` if the client leaves.

        The request's body must have been read, so that its next event can only be the disconnect.
        """
        translation = asyncio.ensure_future(self._service.translate(wanted))
        disconnect = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([translation, disconnect], return_when=asyncio.FIRST_COMPLETED)
            if not translation.done():
                raise ClientDisconnect
            return translation.result()
        finally:
            translation.cancel()
            disconnect.cancel()

    def _source_and_target(self, parameters: Parameters) -> tuple[int | None, int]:
        """Returns the indices of the two languages. The source is None if it is `auto`."""
        is_auto = get_string(parameters, "source").lower() == "auto"
        source = None if is_auto else self._language(parameters, "source")
        return source, self._language(parameters, "target")

    def _language(self, parameters: Parameters, name: str) -> int:
        code, labels = get_string(parameters, name), self._service.languages
        language = find_language(code, labels)
        if language is None:
            raise refusal(f"the {name} {code[:40]!r} is not supported: use {' or '.join(labels)}")
        return language

    def _describe_language(self, language: int) -> dict[str, object]:
        labels, name = self._service.languages, self._service.names[language]
        return {"code": labels[language], "name": name, "targets": [labels[1 - language]]}

    def _describe_detection(self, detection: Detection) -> dict[str, object]:
        label = self._service.languages[detection.language]
        return {"language": label, "confidence": detection.confidence}


def _name_and_format(file: File) -> tuple[PurePosixPath, str]:
    """Returns an uploaded file's name without any folder, and the format that the name shows."""
    path = PurePosixPath(PurePosixPath(file.name.replace("\\", "/")).name)
    if path.suffix.lower() not in SUFFIXES:
        raise refusal(f"the name {path.name!r} must end in one of {', '.join(SUFFIXES)}")
    return path, SUFFIXES[path.suffix.lower()]


def _warnings_field(result: TranslationResult) -> dict[str, list[str]]:
    """Returns the answer's `warnings` field, which is left out if there are none."""
    return {"warnings": result.warnings} if result.warnings else {}


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def _page_file(request: Request) -> Response:
    name, media_type = _PAGE_FILES[request.scope["path"]]
    content = resources.files(__package__).joinpath(name).read_bytes()
    return Response(content, 200, _SECURITY_HEADERS, media_type)


async def _error_response(request: Request, error: Exception) -> Response:
    """Turns an exception into `{"error": cause}`. An unexpected one is only named in the log."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, UserError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "the translation failed: see the server's log"}, 500)

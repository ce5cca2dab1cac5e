"""The routes. Their parameters, answers and errors are those of LibreTranslate."""

import asyncio
import contextlib
import hmac
import secrets
import urllib.parse
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence
from importlib import resources
from pathlib import PurePosixPath
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from unmt_tf.serving.batching import Batcher, Task
from unmt_tf.serving.detection import Detector
from unmt_tf.serving.parameters import MAX_BYTES, File, read_parameters, refusal, string
from unmt_tf.translation.documents import SUFFIXES, Document
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.passage_translation import SegmentAlignment, Translation
from unmt_tf.translation.markup.spans import Passage
from unmt_tf.translation.translator import Translator

MAX_REQUESTS = 64  # under way at once
MAX_TEXTS = 1000  # in one request
_KEPT_FILES = 32  # translated ones, until they are downloaded
_PARSED_AT_ONCE = 2000  # characters; a longer text is parsed in a thread, or all others would wait
_LANGUAGE_NAMES = {
    "de": "German",
    "en": "English",
    "fr": "French",
    "hu": "Hungarian",
    "ro": "Romanian",
    "ru": "Russian",
}
_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Service:
    def __init__(
        self,
        translator: Translator,
        glossaries: Sequence[Glossary],
        beam: int | None = None,
        api_key: str | None = None,
    ) -> None:
        """`glossaries` are by source language."""
        self._translator, self._glossaries, self._beam = translator, glossaries, beam
        self._api_key = api_key
        self._languages = translator.languages
        self._detector = Detector(translator.pipeline)
        self._batcher = Batcher(self._translate_batch)
        self._under_way = 0
        self._files: OrderedDict[str, File] = OrderedDict()

    def warm_up(self) -> None:
        """Loads or traces both directions, which the first requests would otherwise wait for."""
        for direction in BOTH_DIRECTIONS:
            words = self._translator.pipeline.codecs[direction.source].words[:20]
            self._translator.translate_in_detail([" ".join(words)], direction, self._beam)

    def _translate_batch(self, passages: list[Passage], task: Task) -> list[Translation]:
        glossary = self._glossaries[task.direction.source]
        return self._translator.translate_passages(
            passages, task.direction, self._beam, glossary, task.with_alignments
        )

    @contextlib.asynccontextmanager
    async def _admitted(self, request: Request) -> AsyncIterator[dict[str, Any]]:
        """Gives the request's parameters, if there is room for it and it has the key."""
        if self._under_way >= MAX_REQUESTS:
            message = f"{MAX_REQUESTS} requests are under way: try again in a moment"
            raise HTTPException(429, message, {"Retry-After": "1"})
        self._under_way += 1
        try:
            parameters = await read_parameters(request)
            given = string(parameters, "api_key", "").encode(errors="replace")
            if self._api_key and not hmac.compare_digest(given, self._api_key.encode()):
                raise refusal("the api_key is missing or wrong", 403)
            yield parameters
        finally:
            self._under_way -= 1

    def _language(self, parameters: dict[str, Any], name: str, *more: str) -> str:
        language, known = string(parameters, name), [*self._languages, *more]
        if language not in known:
            raise refusal(
                f"the {name} {language[:40]!r} is not supported: use {' or '.join(known)}"
            )
        return language

    async def translate(self, request: Request) -> Response:
        async with self._admitted(request) as parameters:
            is_list = isinstance(parameters.get("q"), list)
            texts = _texts(parameters["q"]) if is_list else [string(parameters, "q")]
            source = self._language(parameters, "source", "auto")
            target = self._language(parameters, "target")
            format = string(parameters, "format", "text")
            with_alignments = parameters.get("alignments") in (True, "true")
            detected = [self._detector.detect(text) for text in texts if source == "auto"]
            sources = [found["language"] for found in detected] or [source] * len(texts)
            results = await asyncio.gather(
                *(
                    self._translate_text(text, format, origin == target, target, with_alignments)
                    for text, origin in zip(texts, sources, strict=True)
                )
            )
        answer: dict[str, list[Any]] = {"translatedText": [text for text, _ in results]}
        if source == "auto":
            answer["detectedLanguage"] = detected
        if parameters.get("alternatives") not in (None, 0, "0"):
            answer["alternatives"] = [[] for _ in texts]
        if with_alignments:
            answer["alignments"] = [[part._asdict() for part in found] for _, found in results]
        return JSONResponse(answer if is_list else {key: answer[key][0] for key in answer})

    async def _translate_text(
        self,
        text: str,
        format: str,
        is_in_target: bool,
        target: str,
        with_alignments: bool = False,
        name: str = "q",
    ) -> tuple[str, list[SegmentAlignment]]:
        is_short = len(text) < _PARSED_AT_ONCE
        arguments = text, format, target, name
        document = (
            Document(*arguments) if is_short else await asyncio.to_thread(Document, *arguments)
        )
        if is_in_target:
            return text, []
        task = Task(self._translator.pipeline.direction_into(target), with_alignments)
        translations = await self._batcher.translate(document.passages, task)
        pieces = [found.pieces for found in translations]
        write = document.written_with
        written = write(pieces) if is_short else await asyncio.to_thread(write, pieces)
        return written, [part for found in translations for part in found.alignments]

    async def translate_file(self, request: Request) -> Response:
        async with self._admitted(request) as parameters:
            file = parameters.get("file")
            if not isinstance(file, File):
                raise refusal("the parameter file is missing: send it as multipart/form-data")
            source = self._language(parameters, "source", "auto")
            target = self._language(parameters, "target")
            path = PurePosixPath(PurePosixPath(file.name.replace("\\", "/")).name)
            if path.suffix.lower() not in SUFFIXES:
                raise refusal(f"the name {path.name!r} must end in {', '.join(SUFFIXES)}")
            try:
                text = file.content.decode()
            except UnicodeDecodeError as error:
                line = file.content.count(b"\n", 0, error.start) + 1
                raise refusal(f"{path}, line {line} is not UTF-8: save it so") from error
            if source == "auto":
                source = str(self._detector.detect(text)["language"])
            format = SUFFIXES[path.suffix.lower()]
            written, _ = await self._translate_text(
                text, format, source == target, target, name=path.name
            )
        token = secrets.token_urlsafe()
        suffix = ".po" if format == "po" else path.suffix
        self._files[token] = File(f"{path.stem}.{target}{suffix}", written.encode())
        if len(self._files) > _KEPT_FILES:
            self._files.popitem(last=False)
        return JSONResponse({"translatedFileUrl": f"{request.base_url}download_file/{token}"})

    async def download_file(self, request: Request) -> Response:
        file = self._files.get(request.path_params["token"])
        if file is None:
            raise refusal(f"only the last {_KEPT_FILES} files are kept: translate it again", 404)
        disposition = f"attachment; filename*=UTF-8''{urllib.parse.quote(file.name, safe='')}"
        headers = {"Content-Disposition": disposition, **_HEADERS}
        return Response(file.content, 200, headers, "application/octet-stream")

    async def detect(self, request: Request) -> Response:
        async with self._admitted(request) as parameters:
            return JSONResponse([self._detector.detect(string(parameters, "q"))])

    async def languages(self, request: Request) -> Response:
        return JSONResponse([self._about(code) for code in self._languages])

    def _about(self, code: str) -> dict[str, Any]:
        targets = [other for other in self._languages if other != code]
        return {"code": code, "name": _LANGUAGE_NAMES.get(code, code), "targets": targets}

    async def settings(self, request: Request) -> Response:
        source, target = map(self._about, self._languages)
        settings = {
            "apiKeys": bool(self._api_key),
            "keyRequired": bool(self._api_key),
            "charLimit": MAX_BYTES,
            "filesTranslation": True,
            "supportedFilesFormat": list(SUFFIXES),
            "suggestions": False,
            "frontendTimeout": 300,
            "language": {"source": source, "target": target},
            "caveats": self._translator.caveats,
        }
        return JSONResponse(settings)


def _texts(q: list[Any]) -> list[str]:
    if not all(isinstance(text, str) for text in q):
        raise refusal("the parameter q must be a string or a list of strings")
    if len(q) > MAX_TEXTS:
        raise refusal(f"q has {len(q):,} texts: send at most {MAX_TEXTS:,} at a time", 413)
    return q


async def _page(request: Request) -> Response:
    name, media_type = _PAGE[request.scope["path"]]
    content = resources.files(__package__).joinpath(name).read_bytes()
    return Response(content, 200, _HEADERS, media_type)


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, UserError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "the translation failed: see the server's log"}, 500)


def create_app(service: Service) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its documentation pages would load outside scripts.
    for path, endpoint in [
        ("/translate", service.translate),
        ("/translate_file", service.translate_file),
        ("/detect", service.detect),
    ]:
        app.add_route(path, endpoint, ["POST"])
    app.add_route("/languages", service.languages, ["GET", "POST"])
    app.add_route("/frontend/settings", service.settings)
    app.add_route("/download_file/{token}", service.download_file)
    for path in _PAGE:
        app.add_route(path, _page)
    for kind in (HTTPException, UserError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _error)
    return app

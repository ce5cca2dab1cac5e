"""Runs the translation server on a free loopback port, with a scripted model."""

import contextlib
import http.client
import json
import re
import socket
import threading
import time
from unittest import mock

import uvicorn

from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.serving.access import AccessPolicy
from unmt_tf.serving.app import create_app
from unmt_tf.serving.corrections import MemoryFile
from unmt_tf.serving.service import TranslationService
from unmt_tf.translation import translator as translator_module
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary

TO_ENGLISH = {"source": "de", "target": "en"}
PATIENCE = 60  # seconds, after which a test that would hang fails


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.01)


class Gate:
    """A `rewrite` for the scripted model that holds up each segment with "bread" until opened."""

    def __init__(self):
        self.held = []  # the words of each such segment
        self._is_open = threading.Event()

    def __call__(self, words):
        if "bread" in words:
            self.held.append(words)
            assert self._is_open.wait(PATIENCE)
        return words

    def open(self):
        self._is_open.set()


class ServerCase(TestCase):
    port = 0  # A second start in one test takes the port of the first.

    def start(
        self, translator=None, api_key=None, allowed_hosts=(), allowed_origins=(), memory=None
    ):
        self.translator = translator or scripted.faithful()
        glossaries = [Glossary([("Stein", None)]), NO_GLOSSARY]
        memory_file = memory and MemoryFile(memory, self.translator.languages)
        self.service = TranslationService(self.translator, glossaries, memory=memory_file)
        policy = AccessPolicy.from_flags(api_key, allowed_hosts, allowed_origins)
        app = create_app(self.service, policy)
        self.server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
        listener = self.enterContext(socket.create_server(("127.0.0.1", self.port)))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self._thread = threading.Thread(target=self.server.run, args=([listener],))
        self._thread.start()
        self.addCleanup(self.stop)
        wait_until(lambda: self.server.started)

    def start_with_gate(self, **options):
        gate = Gate()
        self.start(scripted.faithful(rewrite=gate), **options)
        self.addCleanup(gate.open)
        return gate

    def doubt(self, word):
        """Makes the model doubt a word wherever it writes it."""
        translate = translator_module.translate_passages

        def with_doubts(*arguments, **options):
            return [
                found._replace(doubtful=[one.span() for one in re.finditer(word, found.text)])
                for found in translate(*arguments, **options)
            ]

        self.enterContext(mock.patch.object(translator_module, "translate_passages", with_doubts))

    def stop(self):
        self.server.should_exit = True
        self._thread.join()

    def active_requests(self):
        return len(self.server.server_state.tasks)

    def send(self, method, path, body=None, kind="application/json", **headers):
        """Sends a request, and returns its connection without waiting for the answer."""
        client = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)
        self.addCleanup(client.close)
        content = json.dumps(body) if isinstance(body, dict) else body
        client.request(method, path, content, {"Content-Type": kind, **headers})
        return client

    def answer(self, client):
        """Returns the status and the JSON of the answer on a connection."""
        with contextlib.closing(client):
            response = client.getresponse()
            return response.status, json.load(response)

    def get(self, path, **headers):
        return self.answer(self.send("GET", path, **headers))

    def post(self, path, body, kind="application/json", **headers):
        return self.answer(self.send("POST", path, body, kind, **headers))

    def translate(self, q, **parameters):
        return self.post("/translate", {"q": q, **TO_ENGLISH, **parameters})

    def upload(self, name, content, **parameters):
        fields = TO_ENGLISH | parameters
        parts = [f'name="{key}"\r\n\r\n{value}'.encode() for key, value in fields.items()]
        parts.append(f'name="file"; filename="{name}"\r\n\r\n'.encode() + content)
        body = b"".join(b"--x\r\nContent-Disposition: form-data; %b\r\n" % part for part in parts)
        return self.post("/translate_file", body + b"--x--\r\n", "multipart/form-data; boundary=x")

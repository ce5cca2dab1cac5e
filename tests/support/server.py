"""A web server on loopback that supports ranges, and can refuse requests or cut replies short."""

import contextlib
import hashlib
import http.server
import threading
from unittest import mock
from urllib.parse import urlsplit


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.server.folder / urlsplit(self.path).path.lstrip("/")
        server.requests.append((self.path, self.headers["Authorization"]))
        if server.refusals:
            status, pause = server.refusals.pop(0)
            self.send_response(status)
            if pause:
                self.send_header("Retry-After", pause)
            return self.end_headers()
        if not path.is_file() or server.bytes_left == 0:
            return self.send_error(503 if path.is_file() else 404)
        content = path.read_bytes()
        tag, start = f'"{hashlib.sha256(content).hexdigest()}"', 0
        if is_part := server.supports_ranges and self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if is_part else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        sent = content[start:][: min(server.bytes_left, server.bytes_per_reply)]
        server.bytes_left -= len(sent)
        server.sent.append((path.name, start))
        self.wfile.write(sent)


@contextlib.contextmanager
def serving(folder):
    """Serves the files in `folder` at the `url` of the server that it yields.

    A test controls the server through these attributes:
        refusals: The (status, Retry-After) of the next replies.
        bytes_left: How many more bytes it sends in all.
        bytes_per_reply: How many bytes it sends before it closes a connection.
        supports_ranges: Whether it can resume a download.

    These attributes record what happened:
        requests: The (path, Authorization header) of each request.
        sent: The (file name, first byte) of each reply with content.
        pauses: The seconds for which the client would have slept before each retry.
    """
    with (
        http.server.HTTPServer(("127.0.0.1", 0), _Handler) as server,
        mock.patch.dict("os.environ", no_proxy="127.0.0.1"),
        mock.patch("data_prep.corpora.transfer.time") as time,
    ):
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        server.supports_ranges, server.requests, server.sent = True, [], []
        server.refusals, server.pauses = [], []
        time.sleep = server.pauses.append
        server.bytes_left = server.bytes_per_reply = 10**9
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

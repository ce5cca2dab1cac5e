"""A web server on loopback that knows ranges, and can refuse or break off."""

import contextlib
import hashlib
import http.server
import threading
from unittest import mock


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.server.folder / self.path.lstrip("/")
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
        if is_part := server.knows_ranges and self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if is_part else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        sent = content[start:][: min(server.bytes_left, server.bytes_a_reply)]
        server.bytes_left -= len(sent)
        server.sent.append((path.name, start))
        self.wfile.write(sent)


@contextlib.contextmanager
def serving(folder):
    with (
        http.server.HTTPServer(("127.0.0.1", 0), _Handler) as server,
        mock.patch.dict("os.environ", no_proxy="127.0.0.1"),
        mock.patch("data_prep.corpora.transfer.time") as time,
    ):
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        server.knows_ranges, server.sent = True, []
        server.refusals, server.pauses = [], []  # (status, Retry-After); the client's, in seconds
        time.sleep = server.pauses.append
        server.bytes_left = server.bytes_a_reply = 10**9
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

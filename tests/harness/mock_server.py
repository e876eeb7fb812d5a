"""A loopback server that stands in for a data set's host."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def serving(files, monkeypatch):
    """Serves `files`, by name, under its `url`, and counts its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.requests += 1
            body = mock.files.get(self.path[1:], b"")
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.files, mock.requests, mock.url = files, 0, f"http://127.0.0.1:{mock.server_port}/"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        try:
            yield mock
        finally:
            mock.shutdown()

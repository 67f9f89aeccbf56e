"""Stands where Apple's and Google's push services would, and keeps what Home Assistant sends."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PushReceiver(ThreadingHTTPServer):
    """Use it in `with`. A push is Home Assistant's JSON: `message`, `title`, `data`, `push_token`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/push"
        self.pushes = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def to(self, phone):
        return [push for push in list(self.pushes) if push["push_token"] == phone]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.pushes.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(201)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass

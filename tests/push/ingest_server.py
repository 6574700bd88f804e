"""A server on loopback that keeps what is posted to it, and misbehaves as it is told."""
import re
import ssl
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

STALL = 0  # In place of a status: it does not answer.


@dataclass
class Request:
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: bytes

    def series(self) -> tuple[str, dict[str, str]]:
        """Reads the name by the rules of Pyroscope's `labelset` package."""
        match = re.fullmatch(r"([\w./-]+)\{(.*)\}", self.query["name"], re.ASCII | re.DOTALL)
        assert match, self.query["name"]
        labels = dict(label.split("=", 1) for label in re.split("[,}]", match[2]) if label)
        assert all(re.fullmatch(r"[\w.]+", key, re.ASCII) for key in labels), labels
        return match[1], {key: value.strip() for key, value in labels.items()}


class IngestServer:
    """It gives each of `answers` once, and then `usual`."""

    def __init__(self, answers: list[int] | None = None, usual: int = 200, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        self.taken: list[Request] = []
        self.count = 0
        self.stopped = threading.Event()
        script = iter(answers or [])
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                owner.count += 1
                status = next(script, usual)
                if status == STALL:
                    owner.stopped.wait(60)
                    return
                url = urlsplit(self.path)
                if status == 200:
                    owner.taken.append(Request(url.path, dict(parse_qsl(url.query)), {key.lower(): value for key, value in self.headers.items()}, body))
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "1")
                self.end_headers()
                if status != 200:
                    self.wfile.write(f"\x1b[31mrefused {self.headers['Authorization']}".encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        if tls:
            self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.port: int = self.http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self.http.serve_forever, args=[0.05], daemon=True).start()

    def stop(self) -> None:
        self.stopped.set()
        self.http.shutdown()
        self.http.server_close()

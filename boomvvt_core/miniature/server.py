"""A real ComfyUI on loopback, and a client for it."""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Server:
    url: str
    base: Path

    def fetch(self, path: str, body: Any = None) -> bytes:
        request = urllib.request.Request(self.url + path, None if body is None else json.dumps(body).encode())
        try:
            with _DIRECT.open(request, timeout=120) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path}: {error.code} {error.read().decode()}") from None

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def submit(self, prompt: Json) -> str:
        reply = json.loads(self.fetch("/prompt", {"prompt": prompt}))
        if reply["node_errors"]:
            raise RuntimeError(reply["node_errors"])
        return reply["prompt_id"]

    def wait(self, job: str) -> Json:
        return until(lambda: self.get(f"/history/{job}").get(job))

    def run(self, prompt: Json) -> Json:
        result = self.wait(self.submit(prompt))
        if result["status"]["status_str"] != "success":
            raise RuntimeError(event(result, "execution_error"))
        return result

    def saved(self, result: Json, node: str) -> list[Path]:
        return [self.base / f["type"] / f["subfolder"] / f["filename"] for f in result["outputs"][node]["images"]]


def event(result: Json, name: str) -> Any:
    return next((details for kind, details in result["status"]["messages"] if kind == name), None)


def until(found: Callable[[], Any], seconds: float = 900, every: float = 0.1) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came in {seconds} seconds")
        time.sleep(every)
    return value


@contextmanager
def serving(command: Sequence[str | Path], base: Path, **options: Any) -> Iterator[Server]:
    """`command` is given a free port as its last argument. Its output goes to server.log."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", base)
    log = base / "server.log"

    def answers() -> Any:
        if process.poll() is not None:
            raise RuntimeError(log.read_text())
        with suppress(OSError):
            return server.get("/system_stats")

    with log.open("w") as output:
        process = subprocess.Popen([*command, f"--port={port}"], stdout=output, stderr=output, **options)
    try:
        until(answers)
        yield server
    finally:
        process.terminate()
        process.wait()

"""A real ComfyUI on loopback."""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress


class Server:
    def __init__(self, port, base):
        self.url, self.base = f"http://127.0.0.1:{port}", base

    def fetch(self, path, body=None):
        request = urllib.request.Request(self.url + path, None if body is None else json.dumps(body).encode())
        try:
            with urllib.request.urlopen(request, timeout=120) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path}: {error.code} {error.read().decode()}") from None

    def get(self, path):
        return json.loads(self.fetch(path))

    def submit(self, prompt):
        reply = json.loads(self.fetch("/prompt", {"prompt": prompt}))
        assert not reply["node_errors"]
        return reply["prompt_id"]

    def wait(self, job):
        return until(lambda: self.get(f"/history/{job}").get(job))

    def run(self, prompt):
        result = self.wait(self.submit(prompt))
        assert result["status"]["status_str"] == "success", event(result, "execution_error")
        return result

    def saved(self, result, node):
        return [self.base / f["type"] / f["subfolder"] / f["filename"] for f in result["outputs"][node]["images"]]


def event(result, name):
    return next((details for kind, details in result["status"]["messages"] if kind == name), None)


def until(found, seconds=400):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


@contextmanager
def serving(command, base, **options):
    """`command` is given a free port as its last argument. Its output goes to server.log."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server, log = Server(port, base), base / "server.log"

    def answers():
        assert process.poll() is None, log.read_text()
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

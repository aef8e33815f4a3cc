"""What stands in for the vision-language model in the miniature world: a few rules behind OpenAI's protocol."""

import base64
import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import cv2
import numpy as np

from ..geometry import Array
from .wardrobe import HUES, LEAST_HUE_CHANGE, instruction_for, random_words

NAME = "miniature-rules"
SAME_HUE = 0.06  # of the colour wheel


def answer(question: str, pictures: list[Array]) -> dict[str, Any]:
    """Only a top is vivid in this world, so a picture's vivid hue is the top's."""
    if '"instruction"' in question:
        rng = np.random.default_rng(list(hashlib.sha256(pictures[0].tobytes()).digest()))
        words = random_words(rng)
        while _share_near(pictures[0], HUES.index(words[0]) / len(HUES), LEAST_HUE_CHANGE) > 0.5:
            words = random_words(rng)
        return {"possible": True, "instruction": instruction_for(words)}
    if named := re.search(rf"to a ({'|'.join(HUES)}) one", question):
        wanted = HUES.index(named[1]) / len(HUES)
        result = pictures[1]
    elif pictures:
        wanted = float(np.median(_vivid_hues(pictures[0])))
        result = np.vsplit(pictures[1], 2)[1]
    else:
        return {}
    share = _share_near(result, wanted, SAME_HUE)
    return {"reason": f"{share:.0%} of the top is of the wanted hue", "passed": share > 0.8}


def _vivid_hues(picture: Array) -> Array:
    hue, saturation, value = cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_BGR2HSV).reshape(-1, 3).T
    return hue[(saturation > 0.58) & (value > 0.5)] / 360


def _share_near(picture: Array, hue: float, reach: float) -> float:
    apart = np.abs((_vivid_hues(picture) - hue + 0.5) % 1 - 0.5)
    return float((apart < reach).sum() / max(len(apart), 0.03 * picture[..., 0].size))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        *images, text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        encoded = (base64.b64decode(image["image_url"]["url"].partition(",")[2]) for image in images)
        pictures: list[Any] = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in encoded]
        self.respond(text["text"], pictures)

    def respond(self, question: str, pictures: list[Array]) -> None:
        self.say(json.dumps(answer(question, pictures)))

    def say(self, content: str | None) -> None:
        self.send(200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}))

    def send(self, status: int, body: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def judging(handler: type[Handler] = Handler) -> Iterator[str]:
    """Serves on loopback, and yields the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()

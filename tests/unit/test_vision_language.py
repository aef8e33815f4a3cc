"""The client, against a server on loopback that misbehaves as real ones do."""

import json
import logging
import time
from contextlib import contextmanager

import numpy as np
import pytest

from boomvvt_core.errors import UserError
from boomvvt_core.miniature.rule_judge import Handler, judging
from boomvvt_core.training.data.questions import Verdict
from boomvvt_core.training.data.step import Halt
from boomvvt_core.training.data.vision_language import KEY_VARIABLE, VisionLanguageModel

KEY = "sk-secret-of-the-test"
GOOD = '{"reason": "fine", "passed": true}'
RED = np.full((2000, 1000, 3), (255, 0, 0), np.uint8)


def says(text):
    return lambda handler: handler.say(text)


def fails(status, body="{}"):
    return lambda handler: handler.send(status, body, **{"retry-after-ms": "1"})


def stalls(_):
    time.sleep(0.6)


@contextmanager
def scripted(*replies, timeout=30):
    """A client, and the requests that the server gets. The last reply is repeated."""
    requests = []

    class Scripted(Handler):
        def respond(self, question, pictures):
            requests.append((self.headers, pictures))
            replies[min(len(requests), len(replies)) - 1](self)

    with judging(Scripted) as address:
        yield VisionLanguageModel(address, "some-model", timeout), requests


@pytest.mark.parametrize(
    "first",
    [
        says(""),
        says(None),
        says("It looks fine to me."),
        says('{"reason": "cut sh'),
        says('{"reason": "a word is no verdict", "passed": "no"}'),
        fails(200, "<html>A proxy's page</html>"),
        fails(200, '{"choices": []}'),
        fails(429),
        fails(503),
    ],
)
def test_bad_reply_is_asked_again(first):
    with scripted(first, says(GOOD)) as (model, requests):
        assert model.ask("?", [], Verdict) == Verdict(reason="fine", passed=True)
    assert len(requests) == 2


def test_answer_is_found_among_thoughts_and_fences_and_the_picture_arrives_upright_in_colour():
    with scripted(says(f'<think>{{"passed": false}}</think>Here:\n```json\n{GOOD}\n```')) as (model, requests):
        assert model.ask("?", [RED], Verdict).passed
    ((_, (picture,)),) = requests
    assert picture.shape == (1280, 640, 3)
    assert np.abs(picture[..., ::-1].astype(int) - RED[0, 0]).max() < 3


@pytest.mark.parametrize(
    ("reply", "message", "halts"),
    [
        (says(""), "it was empty", False),
        (says("{]"), "no usable reply", False),
        (fails(429), "answered 429", False),
        (fails(401), "refused the key", True),
        (fails(404), "no such model", True),
    ],
)
def test_lasting_failure_is_named_and_halts_only_if_every_item_would_fail(reply, message, halts):
    with scripted(reply) as (model, _), pytest.raises(UserError, match=message) as raised:
        model.ask("?", [], Verdict)
    assert isinstance(raised.value, Halt) == halts


def test_slow_server_is_asked_again_then_given_up_on(monkeypatch):
    monkeypatch.setattr("boomvvt_core.training.data.vision_language.RETRIES", 1)
    with scripted(stalls, timeout=0.3) as (model, requests), pytest.raises(UserError, match="did not answer in time"):
        model.ask("?", [], Verdict)
    assert len(requests) == 2


def test_key_goes_to_the_server_and_nowhere_else(monkeypatch, caplog):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    caplog.set_level(logging.INFO)
    echo = json.dumps({"reason": f"you sent {KEY}", "passed": True})
    with scripted(says(echo), fails(400, json.dumps({"error": f"bad {KEY}"}))) as (model, requests):
        verdict = model.ask("?", [], Verdict)
        with pytest.raises(UserError, match="answered 400") as raised:
            model.ask("?", [], Verdict)
    assert requests[0][0]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in f"{verdict} {raised.value} {caplog.text}"


def test_openai_account_is_never_sent_to_another_server(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    with scripted(says(GOOD)) as (model, requests):
        model.ask("?", [], Verdict)
    assert KEY not in str(requests[0][0])


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1:1/v1", f"http://me:{KEY}@127.0.0.1/v1", f"http://127.0.0.1/?k={KEY}"]
)
def test_unusable_address_is_refused_without_being_repeated(address):
    with pytest.raises(UserError, match="--vlm-url must") as raised:
        VisionLanguageModel(address, "some-model")
    assert KEY not in str(raised.value)

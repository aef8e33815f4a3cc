"""Questions about pictures, to an OpenAI-compatible server that the user names."""

import json
import os
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, ValidationError

from ...errors import UserError
from ...geometry import Array
from ...media.photo import data_url
from .manifest import faults_of
from .step import Halt

# Never OPENAI_API_KEY, which would then be sent to whichever server is named.
KEY_VARIABLE = "BOOMVVT_VLM_KEY"
RETRIES = 3  # of a request that is slow, rate-limited or fails, and again of a reply that cannot be used
LONGEST_SIDE = 1280
Reply = TypeVar("Reply", bound=BaseModel)


class VisionLanguageModel:
    def __init__(self, url: str, model: str, timeout: float = 120) -> None:
        self.model = model
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        _check_address(url)
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "none", timeout=timeout, max_retries=RETRIES)
        self._client.organization = self._client.project = None  # read from OpenAI's own variables

    @property
    def label(self) -> str:
        return f"model-labelled by {self.model}"

    @property
    def identity(self) -> tuple[str, str]:
        return str(self._client.base_url), self.model

    def check(self) -> None:
        """Halts now, on a wrong address, key or model, and not after a large model has been loaded."""
        self._request([{"type": "text", "text": "Reply with OK."}], 0)

    def ask(
        self,
        question: str,
        pictures: Sequence[Array],
        form: type[Reply],
        temperature: float = 0,
        warmer_retries: bool = True,
    ) -> Reply:
        """A retry says what was wrong, since the same question at temperature 0 would get the same reply."""
        schema = json.dumps(form.model_json_schema())
        text = f"{question}\nAnswer with one JSON object, and nothing else, in this schema: {schema}"
        attached = list(map(_attached, pictures))
        hint = ""
        for attempt in range(RETRIES):
            content = [*attached, {"type": "text", "text": text + hint}]
            answer = self._request(content, max(temperature, 0.3 * attempt * warmer_retries)).rpartition("</think>")[2]
            try:
                return form.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
            except ValidationError as error:
                fault = faults_of(error) if answer.strip() else "it was empty"
                hint = f"\nAn earlier answer could not be used ({fault})."
        raise UserError(f"The vision-language model gave no usable reply in {RETRIES} tries ({fault}).")

    def _request(self, content: Any, temperature: float) -> str:
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self.model, messages=[{"role": "user", "content": content}], temperature=temperature
            )
            return self._without_key(json.loads(reply.text)["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError, AttributeError):
            return ""
        except openai.APITimeoutError:
            raise UserError("The vision-language server did not answer in time. Raise --vlm-timeout.") from None
        except openai.APIConnectionError:
            raise Halt("Cannot reach the vision-language server. Check --vlm-url, and run again to resume.") from None
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise Halt(f"The vision-language server refused the key. Set {KEY_VARIABLE}.") from None
        except openai.NotFoundError:
            raise Halt("The server has no such model or path. Check --vlm-model, and the /v1 in --vlm-url.") from None
        except openai.APIStatusError as error:
            said = self._without_key(error.message)[:200]
            raise UserError(f"The vision-language server answered {error.status_code}: {said}") from None

    def _without_key(self, text: str) -> str:
        """Some servers echo the request."""
        return text.replace(self._key, "[key]") if self._key else text.strip()


def _check_address(url: str) -> None:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError("--vlm-url must be the server's http:// or https:// address, which usually ends in /v1.")
    if address.username or address.password or address.query:
        raise UserError(
            f"--vlm-url must hold no key or password, since addresses get logged. Put it in {KEY_VARIABLE}."
        )


def _attached(picture: Array) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": data_url(picture, LONGEST_SIDE)}}

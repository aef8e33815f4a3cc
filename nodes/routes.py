"""What the page asks the server: each node's state, the panels' files, and frames of the clip."""

import asyncio
import io
import re
from contextlib import suppress
from typing import Any

from aiohttp import web
from PIL import Image
from server import PromptServer

from ..boomvvt_core.errors import UserError
from ..boomvvt_core.pipeline.keyframes import check_exists
from . import marking, panel_store
from .downstream import with_needs_noted
from .signatures import Prompt, Signatures

JOBS_SEARCHED = 64


def register() -> None:
    server = PromptServer.instance
    server.add_on_prompt_handler(lambda job: job | {"prompt": with_needs_noted(job["prompt"])})
    server.routes.post("/boomvvt/states")(_states)
    server.routes.get("/boomvvt/files/{name}")(_file)
    server.routes.get(r"/boomvvt/clips/{clip}/{frame:\d{1,9}}")(_frame)


async def _states(request: web.Request) -> web.Response:
    asked = await request.json()
    return web.json_response(await asyncio.to_thread(states_of, asked["prompt"], asked.get("saved", {})))


def states_of(prompt: Prompt, saved: dict[str, str]) -> dict[str, Any]:
    """Of the pack's nodes, and of those that show a file, which `saved` names, made from one of them."""
    graph = Signatures(with_needs_noted(prompt))
    queue = PromptServer.instance.prompt_queue
    running, waiting = queue.get_current_queue_volatile()
    queued = {key for job in (*running, *waiting) for key in _to_be_run(Signatures(job[2]), outputs=job[4])}
    jobs = list(queue.get_history(max_items=JOBS_SEARCHED).values())
    errors = {} if queued else _errors(jobs[-1:])

    states: dict[str, Any] = {}
    ours = [number for number in prompt if graph.kind(number).startswith("BoomVVT")]
    for number in ours:
        key = graph.of(number)
        family = graph.family(number)
        shown = panel_store.read(key)
        states[number] = {
            "clip": graph.clip(number),
            "family": family,
            "is_current": shown is not None,
            "shown": shown or panel_store.read(family),
            "is_queued": key in queued,
            "error": errors.get(key),
            "upstream": [each for each in graph.upstream(number) if each in ours],
            "frames": _frames_of(graph, number),
        }
    for number, name in saved.items():
        if number not in ours and set(graph.upstream(number)) & set(ours):
            states[number] = {"is_old_file": graph.of_links(number) not in _made_from(jobs, name)}
    return states


def _to_be_run(graph: Signatures, outputs: list[str]) -> set[str]:
    return {graph.of(number) for output in outputs for number in graph.upstream(output)}


def _errors(jobs: list[Any]) -> dict[str, str]:
    """By the signature of the node that failed, so that a message goes when its cause is changed."""
    return {
        Signatures(job["prompt"][2]).of(details["node_id"]): details["exception_message"].strip()
        for job in jobs
        for kind, details in job["status"]["messages"]
        if kind == "execution_error"
    }


def _made_from(jobs: list[Any], name: str) -> set[str]:
    return {
        Signatures(job["prompt"][2]).of_links(number)
        for job in jobs
        for number, output in job["outputs"].items()
        if any(isinstance(file, dict) and file.get("filename") == name for file in output.get("images", ()))
    }


def _frames_of(graph: Signatures, number: str) -> int:
    with suppress(UserError):  # the job will say what is wrong with the file
        return len(marking.clip_behind(graph, number) or ())
    return 0


async def _file(request: web.Request) -> web.StreamResponse:
    name = request.match_info["name"]
    if not re.fullmatch(panel_store.NAME, name):
        raise web.HTTPNotFound
    return web.FileResponse(panel_store.folder() / name)


async def _frame(request: web.Request) -> web.Response:
    clip = marking.offered(request.match_info["clip"])
    if clip is None:
        raise web.HTTPNotFound(text="Run the workflow once to see the clip's frames here.")
    frame = int(request.match_info["frame"])
    query = request.query
    region = query.get("region", "")
    region_file = panel_store.folder() / region if re.fullmatch(panel_store.NAME, region) else None

    def draw() -> bytes:
        check_exists(frame, len(clip))
        clicks = query.get("clicks", "")
        picture = marking.marked_frame(clip, frame, clicks, query.get("sam", "none"), region_file, "mend" in query)
        encoded = io.BytesIO()
        Image.fromarray(picture).save(encoded, "JPEG", quality=90)
        return encoded.getvalue()

    try:
        return web.Response(body=await asyncio.to_thread(draw), content_type="image/jpeg")
    except UserError as error:
        raise web.HTTPBadRequest(text=str(error)) from None

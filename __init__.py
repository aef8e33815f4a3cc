from typing import Any

WEB_DIRECTORY = "./web"


async def comfy_entrypoint() -> Any:
    from .nodes import Extension  # only ComfyUI can import the nodes; pytest imports this file too

    return Extension()

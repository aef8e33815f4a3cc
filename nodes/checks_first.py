"""Refusing a job before its first slow stage.

A node's slow inputs are lazy. ComfyUI works back from the outputs and asks each node which of them it needs, so every
node sees its models, files and settings before anything upstream of it has run.
"""

from typing import Any

from comfy_api.latest import io


class ChecksFirst(io.ComfyNode):
    @classmethod
    def check(cls, **inputs: Any) -> Any:
        """Raise UserError for whatever cannot work. The lazy inputs may be None."""
        raise NotImplementedError

    @classmethod
    def check_lazy_status(cls, **inputs: Any) -> list[str]:
        waiting = [name for name, value in inputs.items() if value is None]
        if waiting:
            cls.check(**inputs)
        return waiting

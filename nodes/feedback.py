"""Progress, cancelling, and the line of text under a node."""

import comfy.model_management
import comfy.utils
from server import PromptServer


class NodeProgress:
    """A Progress for one run of one node. Every call is a point at which Cancel takes effect."""

    def __init__(self, node_id: str, names_stages: bool = True) -> None:
        self.node_id = node_id
        self.stage = ""
        self.names_stages = names_stages
        self.bar = comfy.utils.ProgressBar(1)

    def __call__(self, stage: str, done: int, total: int) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        if stage != self.stage:
            self.stage = stage
            self.bar = comfy.utils.ProgressBar(max(total, 1))
            if self.names_stages:
                self.show(stage)
        self.bar.update_absolute(done)

    def show(self, text: str) -> None:
        """The page may render this as HTML, so it must never hold a user's text."""
        PromptServer.instance.send_progress_text(text, self.node_id)

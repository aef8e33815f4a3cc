"""What the graph says about a MODEL that the MODEL itself does not."""

import re
from typing import Any

# A LoRA's patches do not say what they are for, but the published speed LoRAs say so in their names.
SPEED_LORA = re.compile(r"lightx2v|lightning|distill|turbo|causvid|accvid|fusionx|\dstep", re.IGNORECASE)


def names_speed_lora(prompt: dict[str, Any], node_id: str) -> bool:
    """Whether any node that leads to this one's `model` input names a speed LoRA."""
    pending, visited = [prompt.get(node_id, {}).get("inputs", {}).get("model")], {node_id}
    while pending:
        value = pending.pop()
        if not isinstance(value, list):
            if SPEED_LORA.search(str(value)):
                return True
        elif value and str(value[0]) in prompt.keys() - visited:
            visited.add(str(value[0]))
            pending += prompt[str(value[0])]["inputs"].values()
    return False

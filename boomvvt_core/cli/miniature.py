"""boomvvt miniature."""

import json
from argparse import Namespace

from ..host.startup import require_comfyui
from ..miniature.proof import prove
from ..miniature.remake import remake
from .terminal import say


def run(options: Namespace) -> None:
    require_comfyui()
    folder = options.folder.absolute()
    if options.action == "remake":
        print(remake(folder, say))
    else:
        print(json.dumps(prove(folder, options.scenes, say)))

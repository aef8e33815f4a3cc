"""boomvvt demo: try-on, on a drawn mannequin and the miniature models."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..miniature.files import save_scene
from ..miniature.mannequin import LONG_SKIRT, SHORTS, VEST, Scene
from . import try_on
from .arguments import build_parser
from .terminal import say


def run(options: Namespace) -> None:
    with TemporaryDirectory() as folder:
        scene = save_scene(Scene(frames=33, turn=0.5), [SHORTS, VEST], LONG_SKIRT, Path(folder))
        job = ["try-on", str(scene.clip), str(scene.garment), f"--output={options.output}", f"--poses={scene.poses}"]
        try_on.run(build_parser().parse_args([*job, "--category=lower", "--region=pose", "--models=tiny"]), cpu=True)
    say("The miniature models have random weights, so the garment's place is filled with noise.")

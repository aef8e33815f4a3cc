"""boomvvt try-on."""

import json
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import torch

from ..errors import Refusal
from ..host import files, startup
from ..host.processes import Team
from ..kept.store import Store
from ..media.clip import open_clip
from ..media.folders import PHOTOS, files_in
from ..pipeline.keyframes import back_warning
from . import keyframes as keyframes_command
from .analysis import Analysis
from .models import Models
from .orders import Orders, catalogue_orders, is_catalogue, read_garment, single_order
from .reporting import Reporter, look_needs
from .terminal import Bars, say
from .wishes import Wishes


def run(options: Namespace) -> None:
    if options.dry_run:
        if options.garment.is_dir():
            files_in(options.garment, PHOTOS)
            return keyframes_command.run(options)
        return keyframes_command.run(options, read_garment(options.garment, options.back))
    team = Team.join()
    orders = make(options, team)
    team.leave()
    if team.leads:
        print(_summary(orders) if is_catalogue(options) else options.output)


def make(options: Namespace, team: Team, cpu: bool = False, work_folder: Path | None = None) -> Orders:
    """The leader reads the orders, fetches the models and analyses the clip. Then each process takes its share."""
    wishes = Wishes.of(options, clip := open_clip(str(options.clip)))
    list_orders = catalogue_orders if is_catalogue(options) else single_order
    orders: Orders = team.from_leader(list_orders(options) if team.leads else None)
    for photo, why in orders.skipped.items() if team.leads else ():
        say(f"Skipped {photo}: {why}")
    if not orders.waiting:
        return orders
    with closing(Bars()) as progress, torch.inference_mode():
        models, analysis = Models(options), Analysis(options, progress, clip) if team.leads else None
        for_report = look_needs(options) if options.report else []
        fetched = models.fetch(analysis.needs + models.needs + for_report) if analysis else {}
        needed = team.from_leader(list(fetched))
        paths = fetched or models.fetch(needed)
        _start_comfyui(models, cpu)
        reporter = Reporter(options, paths, progress) if options.report else None
        from .stages import Stages  # imports ComfyUI, which has only now been started

        store = Store(work_folder or files.work_folder())
        keyframes = team.from_leader(analysis.keyframes(paths, models.layout, store) if analysis else None)
        if team.leads:
            say(f"Keyframes: {keyframes}")
            backless = [order for order in orders.waiting if not order.back]
            if backless and (warning := back_warning(keyframes.subject)):
                say(f"{warning} {_how_to_give_backs(options, len(backless))}")
        share = orders.waiting[team.index :: team.size]
        if team.size > 1:
            say(f"Process {team.index + 1} of {team.size} takes {len(share)} of {len(orders.waiting)} garments.")
        stages = Stages(wishes, models, paths, store, progress, reporter, carries_on=is_catalogue(options))
        stages.run(keyframes, share)
        store.finish()
    orders.skipped |= dict(team.from_all(list(stages.failures.items())))
    return orders


def _start_comfyui(models: Models, cpu: bool) -> None:
    startup.start(cpu, dynamic_vram=not models.tiny)
    if models.tiny:
        models.check_miniature()
    elif not startup.has_accelerator():
        say("No GPU was found, so the full-size models will be extremely slow. Check that torch is a CUDA build.")


def _how_to_give_backs(options: Namespace, missing: int) -> str:
    if options.garment.is_dir():
        return f"{missing} of the garments have none. Put coat.back.jpg beside coat.jpg."
    return "Give one with --back."


def _summary(orders: Orders) -> str:
    made = [str(order.outputs.video) for order in orders.waiting if str(order.front) not in orders.skipped]
    if not made and not orders.present:
        raise Refusal("No photo gave a result. The reasons are above.")
    return json.dumps({"made": made, "present": list(map(str, orders.present)), "skipped": orders.skipped})

"""Stage 7: the video, window by window. Each is cached under the key of its inputs, and never sampled twice."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, zip_longest

from ..cache.code import code_key
from ..cache.disk import Cache
from ..config import TryOnConfig
from ..errors import UserError
from ..masks.edit_area import EditArea
from ..masks.tracker import Tracker
from ..messages import LOG, capitalised
from ..models.base import VideoBackbone
from ..progress import Progress, silent, watcher_of
from .background import Background
from .composite import Render, SampledWindow
from .cost import cost_of
from .keyframes import Keyframes
from .planning import Plan, plan, seeds_to_redo
from .tracking import WindowTracker
from .window_frames import crop_frames
from .window_sampler import FINISHING, WindowSampler
from .window_takes import EarlierTakes, Stored, Take, window_before
from .windows import Window


def sample_video(
    keyframes: Keyframes,
    area: EditArea,
    backbone: VideoBackbone,
    config: TryOnConfig,
    cache: Cache,
    progress: Progress = silent,
    tracker: Tracker | None = None,
    on_window: Callable[[SampledWindow], None] = silent,
) -> Render:
    """Only windows whose own stills, masks or seed have changed are sampled. Each fades into the next that stays.

    `on_window` gets each of the render's windows in the clip's order, as soon as its frames can be composited.
    """
    spec = backbone.window_spec(config)
    if spec.takes_keyframes and keyframes.spare:
        raise UserError("This route needs a still in every window. Set `sheets` to always on the keyframe try-on.")
    models = code_key(*FINISHING), backbone.cache_key(config), tracker and tracker.file
    earlier = EarlierTakes(keyframes, area, spec, config, cache, models)
    planned = earlier.steadied(plan(area, spec, config, progress))
    cost = cost_of(planned, backbone, keyframes.subject.rate, config)
    if cost and not cost.is_usual:
        LOG.info("%s. %s", capitalised(backbone.describe(config)), cost)
        watcher_of(progress).cost_known(str(cost))
    redo = {number: config.seed + seed for number, seed in config.redo.items()}
    chosen, follows = _takes(planned, seeds_to_redo(planned, redo, config.seed), config.seed)

    stored: dict[Take, Stored] = {}
    missing: set[Take] = set()
    wanted = set(chosen)
    while wanted:
        take = wanted.pop()
        if found := earlier.recall(take, planned):
            stored[take] = found
        else:
            missing.add(take)
            wanted |= set(_lead_in(take, follows)) - missing - stored.keys()
    in_order = sorted([*stored, *missing], key=lambda take: (take.seed != config.seed, take.window.new.start))
    watcher_of(progress).windows_coming([take.window.frames for take in in_order if take in missing])

    render = Render(keyframes, area, cache)
    waiting = deque(zip_longest(chosen, chosen[1:]))

    def continued_by(take: Take) -> str | None:
        """The key of the crops that it continues from, or will."""
        if take in stored:
            return stored[take].follows
        return stored[follows[take]].crops if follows[take] in stored else None

    def hand_over(sampler: WindowSampler) -> None:
        while waiting and waiting[0][0] in stored:
            take, after = waiting[0]
            own = stored[take].crops
            handover = continued_by(after) if after in follows else own
            if handover is None or {own, handover} & sampler.unfinished.keys():
                return
            made = sampler.sampled(take.window, own)
            made = made if handover == own else replace(made, fades_into=cache.path_for(handover))
            waiting.popleft()
            render.add(made)
            on_window(made)

    with Background(progress) as background:
        window_tracker = WindowTracker(tracker, area, cache, background.progress) if tracker else None
        sampler = WindowSampler(
            keyframes, area, planned, backbone, window_tracker, config, cache, progress, background, hand_over
        )
        for _, group in groupby(in_order, key=lambda take: take.seed != config.seed):
            takes = list(group)
            crops = crop_frames(keyframes, area, {t.window: planned[t.window] for t in takes if t in missing}, spec)
            for take in takes:
                if take not in missing:
                    progress(f"{sampler.stage(take.window)}: from the cache", 1, 1)
                    continue
                hand_over(sampler)
                before = {each.window: stored[each].crops for each in _lead_in(take, follows)}
                key = sampler.sample(take.window, take.seed, crops, before)
                stored[take] = Stored(key, stored[follows[take]].crops if take in follows else "")
                earlier.remember(take, planned, stored[take])
        background.wait()
    hand_over(sampler)
    return render


def _takes(planned: Plan, redone: dict[Window, int], seed: int) -> tuple[list[Take], dict[Take, Take]]:
    """The take of each window, and what each continues from: a first take, so that a redo changes no other window."""
    before = window_before(planned)
    chosen: list[Take] = []
    follows = {Take(window, seed): Take(other, seed) for window, other in before.items()}
    for window in planned:
        joined = window in redone and window in before and redone.get(before[window]) == redone[window]
        take = Take(window, redone.get(window, seed), joined)
        if window in before:
            follows[take] = chosen[-1] if joined else Take(before[window], seed)
        chosen.append(take)
    return chosen, follows


def _lead_in(take: Take, follows: dict[Take, Take]) -> Iterator[Take]:
    """Those that made the frames of its overlap, which may be longer than the window before it."""
    first = take.window.frames.start
    while take in follows and take.window.new.start > first:
        take = follows[take]
        yield take

"""Stage 5: the garment, put on the keyframes by the image editor. A still that fails its check is drawn again."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cache.disk import Cache, put_arrays, read_arrays
from ..config import Category, TryOnConfig
from ..errors import UserError
from ..garment import Garment
from ..geometry import Array, Box, View, resize, size_of
from ..keyframes.views import FAULTS
from ..masks.bystanders import nearby
from ..masks.ops import region_view
from ..masks.outlines import USUAL
from ..masks.sam import Sam
from ..messages import LOG, listed, numbered
from ..models.base import EditRequest, ImageEditor
from ..progress import Progress, counted, silent
from .keyframes import Keyframes, Patch
from .passes import Pass, PassPlanner, in_groups
from .product_photos import ProductPhotos
from .put_back import check_not_black, with_panel
from .still_checks import Fault, StillChecker, Take, Verdict
from .still_takes import Drawn, EarlierStills

PASSES_AT_ONCE = 32  # whose prompts wait in memory
SEED_STEP = 2**32 + 1  # between takes, so that no retry is one that a user's next seed would give


def dress_keyframes(
    keyframes: Keyframes,
    garment: Garment,
    category: Category,
    editor: ImageEditor,
    config: TryOnConfig,
    cache: Cache,
    progress: Progress = silent,
    sam: Sam | None = None,
) -> Keyframes:
    """Dress those that are not dressed yet. If all are, the garment is a further layer on every one."""
    check_rerolls(keyframes, config.reroll)
    keyframes = keyframes.decoded(cache.workspace)
    photos = ProductPhotos.of(garment, category, sam, cache, config.crop_photo)
    for side, photo, box in zip(("front", "back"), garment.photos, photos.boxes, strict=False):
        if box.size != size_of(photo):
            LOG.info("The photo of the %s is cropped to the garment: %dx%d at %d, %d.", side, *box.size, box.x, box.y)
    planner = PassPlanner(keyframes, category, editor, config)
    checker = StillChecker(keyframes.subject, category, photos.product, sam, cache)
    edit = _KeyframeEdit(planner, photos.cropped(garment), checker, cache, progress)
    earlier = EarlierStills(planner, garment, sam, cache)
    seeds = {frame: (config.seed + seed) % 2**64 for frame, seed in config.reroll.items()}

    rerolled = earlier.recall(seeds)
    standing = rerolled | earlier.recall(dict.fromkeys(keyframes.next_to_dress))
    for each in planner.first_takes():
        if each.views.keys() <= standing.keys():
            progress(f"{_stage(each)}: from the cache", 1, 1)
    first = replace(keyframes, put_on=(*keyframes.put_on, category), product=photos, verdicts={})
    first = _with(first, standing)
    passes = planner.first_takes(done=standing)
    primary = passes[0].like if passes else keyframes.stills[0]
    if primary is None:
        primary = next(iter(passes[0].views))
        first = edit.settled(first, [passes.pop(0)], config.retries)
        if first.verdicts[primary].fault is Fault.UNCHANGED and primary in seeds:  # the rest would copy it
            first = edit.settled(first, [Pass({primary: planner.view(primary)}, seeds[primary])], retries=0)
            standing[primary] = rerolled[primary] = Drawn(first.dressed[primary], first.verdicts[primary])
        _check_changed(first, seeds.keys() - rerolled.keys())
    # The rest copy the primary, so no seed would rid them of a fault that it has.
    inherited = min(first.verdicts.get(primary, Verdict()).fault, Fault.UNLIKE)
    for group in in_groups(passes, PASSES_AT_ONCE):
        first = edit.settled(first, group, config.retries, inherited)

    # Alone, and like another keyframe's first take, so that no re-roll changes another keyframe.
    rerolls = []
    for frame, seed in seeds.items():
        like = next((other for other in (primary, *keyframes.stills) if other != frame), None)
        if frame not in rerolled:
            rerolls.append(Pass({frame: planner.view(frame)}, seed, like))
    dressed = _with(edit.settled(first, rerolls, retries=0), rerolled)
    _check_changed(dressed, ())
    earlier.remember(first, {frame: None for frame in keyframes.next_to_dress if frame not in standing})
    earlier.remember(dressed, seeds)
    for frame, verdict in dressed.verdicts.items():
        if verdict.fault or verdict.earlier:
            (LOG.warning if verdict.fault else LOG.info)("The still of frame %d: %s", frame, verdict)
    return dressed


def check_rerolls(keyframes: Keyframes, reroll: Mapping[int, int]) -> None:
    for frame in reroll.keys() - keyframes.next_to_dress:
        dressed = listed(keyframes.next_to_dress)
        raise UserError(
            f"Frame {frame} cannot be re-rolled: those dressed here are {dressed}. Take it out of `reroll`."
        )


def _with(keyframes: Keyframes, stills: Mapping[int, Drawn]) -> Keyframes:
    dressed = keyframes.dressed | {frame: still.patch for frame, still in stills.items()}
    verdicts = keyframes.verdicts | {frame: still.verdict for frame, still in stills.items()}
    return replace(keyframes, dressed=dressed, verdicts=verdicts)


def _stage(each: Pass) -> str:
    return f"Dressing {numbered('frame', list(each.views))}"


def _check_changed(keyframes: Keyframes, to_reroll: Collection[int]) -> None:
    for frame, verdict in keyframes.verdicts.items():
        if verdict.fault is Fault.UNCHANGED and frame not in to_reroll:
            raise UserError(
                f"Every take of frame {frame} still shows the old garment, so no video was made. See that `category` "
                "is right, and try a `description` or another `seed`. To go on regardless, switch off `check_stills`."
            )


@dataclass(frozen=True)
class _KeyframeEdit:
    planner: PassPlanner
    garment: Garment
    checker: StillChecker
    cache: Cache
    progress: Progress

    @property
    def before(self) -> Keyframes:
        return self.planner.keyframes

    def settled(self, so_far: Keyframes, passes: list[Pass], retries: int, allowed: Fault = Fault.NONE) -> Keyframes:
        """With the best take of each of their frames. A take that its box cuts off counts as none."""
        takes: dict[int, list[Drawn]] = {}
        cut_off: set[int] = set()
        wanted = {frame: each for each in passes for frame in each.views}
        while passes:
            again = {}
            for each, frame, panel in self._panels(so_far, passes):
                if wanted.get(frame) != each:
                    continue
                view = each.views[frame]
                take = self._take(frame, panel, view)
                larger = self.planner.larger(frame, view)
                if larger and self.checker.is_cut_off(take):
                    again[frame] = replace(each, views={frame: larger})
                    cut_off.add(frame)
                    continue
                verdict = self._verdict(take)
                takes.setdefault(frame, []).append(Drawn(self._patch(take), verdict))
                if verdict.fault > allowed and len(takes[frame]) <= retries:
                    # A sheet is drawn again whole, since a model that was trained on sheets does worse alone.
                    again[frame] = replace(each, seed=(each.seed + SEED_STEP) % 2**64)
            wanted = again
            passes = list({(*each.views, each.seed): each for each in wanted.values()}.values())
        for frame in sorted(cut_off):
            LOG.info("The garment reached the edge of frame %d's box, and was drawn again in a larger one.", frame)

        chosen = {}
        for frame, drawn in takes.items():
            best = min(drawn, key=lambda take: take.verdict.rank)
            set_aside = tuple(take.verdict.reason for take in drawn if take is not best)
            chosen[frame] = Drawn(best.patch, replace(best.verdict, earlier=set_aside))
        return _with(so_far, chosen)

    def _verdict(self, take: Take) -> Verdict:
        if not self.planner.config.check_stills:
            return Verdict()
        if self.before.fit[take.frame] == FAULTS.index("fade"):
            return Verdict(reason="Not checked, since it lies in a fade.")
        return self.checker.judge(take)

    def _panels(self, so_far: Keyframes, passes: list[Pass]) -> Iterator[tuple[Pass, int, Array]]:
        """All prompts are encoded before any pass is sampled, so the two large models swap places only once."""
        editor = self.planner.editor
        config = self.planner.config
        paths = []
        missing = {}
        for each in counted(passes, len(passes), "Reading the garment", self.progress):
            request = self._request(each, so_far)
            path = self.cache.path_for("panels", editor.cache_key(config), each.seed, request)
            paths.append(path)
            if not self.cache.has(path):
                missing[path] = request, editor.encode_prompt(request, config)

        for each, path in zip(passes, paths, strict=True):
            stage = _stage(each)
            if path in missing:
                request, prompt = missing.pop(path)
                panels = editor.edit(request, prompt, each.seed, config, partial(self.progress, stage))
                for frame, panel, original in zip(each.views, panels, request.panels, strict=True):
                    check_not_black(panel, original, frame)
                put_arrays(self.cache, path, {"panels": np.array(panels)})
            else:
                self.progress(f"{stage}: from the cache", 1, 1)
            for frame, panel in zip(each.views, read_arrays(path)["panels"], strict=True):
                yield each, frame, panel

    def _request(self, each: Pass, so_far: Keyframes) -> EditRequest:
        return EditRequest(
            views=each.views,
            panels=[view.picture(self.before.picture(frame)) for frame, view in each.views.items()],
            garment=self.garment,
            category=self.planner.category,
            primary=None if each.like is None else self._shown(each.like, so_far),
            in_company=any(any(nearby(self.before.subject, frame, view.box)) for frame, view in each.views.items()),
        )

    def _shown(self, frame: int, so_far: Keyframes) -> Array:
        """In the box that it was drawn in, if that had to be larger than the first."""
        view = self.planner.view(frame)
        drawn = so_far.dressed[frame].box
        while frame not in so_far.own and not view.box.holds(drawn) and (larger := self.planner.larger(frame, view)):
            view = larger
        return view.picture(so_far.picture(frame))

    def _take(self, frame: int, panel: Array, view: View) -> Take:
        keyframes = self.before
        subject = keyframes.subject
        category = self.planner.category
        before = keyframes.picture(frame)
        after = with_panel(before, panel, view, subject, frame, keyframes.region[frame], category)
        box = view.box.clipped(subject.size)
        inside = resize(panel, view.box.size)[Box(box.x - view.box.x, box.y - view.box.y, *box.size).slices]
        place = keyframes.region[frame]
        if category is not keyframes.category:
            place = USUAL[category].draw(subject.skeleton(frame), region_view(subject.size))
        return Take(frame, box, before, after, inside, place)

    def _patch(self, take: Take) -> Patch:
        box = take.box
        if earlier := self.before.dressed.get(take.frame):
            box = Box.around(np.vstack([box.corners, earlier.box.corners]))
        return Patch.on_disk(box, take.after[box.slices], self.cache.workspace)

import numpy as np

from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, VEST
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.pipeline.garment_mask import region_from_masks
from boomvvt_core.pipeline.keyframes import choose_keyframes
from boomvvt_core.pipeline.person import find_subject
from boomvvt_core.pose.keypoints import read_entries
from boomvvt_core.pose.subject import follow

WORN = [SHORTS, VEST]


def points_of(scene):
    return np.array([scene.keypoints(frame) for frame in range(scene.frames)])


def subject_of(scene, rate=16):
    return follow(points_of(scene), scene.size, rate)


def keyframes_of(scene, folder, category=Category.LOWER, **choice):
    """With the true mask of the worn garment as the region."""
    files = save_scene(scene, WORN, LONG_SKIRT, folder)
    clip = open_clip(str(files.clip))
    subject = find_subject(clip, read_entries(files.poses))
    masks = [scene.mask(frame, SHORTS if category is Category.LOWER else VEST) for frame in range(scene.frames)]
    region = region_from_masks(np.array(masks), subject, category)
    return choose_keyframes(clip, subject, region, TryOnConfig(category=category, **choice))


def truly_dressed(keyframes, scene, garment):
    for frame in keyframes.frames:
        keyframes = keyframes.with_still(frame, scene.picture(frame, [*WORN, garment]))
    return keyframes


def sample_subject(samples, name):
    clip = open_clip(str(samples / "clips" / f"{name}.mp4"))
    return clip, find_subject(clip, read_entries(samples / "poses" / f"{name}.json"))

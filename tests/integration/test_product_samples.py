import numpy as np
import torch

from boomvvt_core.config import Category
from boomvvt_core.geometry import Box, View
from boomvvt_core.masks.ops import erode
from boomvvt_core.masks.outlines import USUAL
from boomvvt_core.masks.sam import Sam
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.photo import read_photo
from boomvvt_core.pipeline.person import find_subject
from boomvvt_core.pose.keypoints import read_entries
from boomvvt_core.product.match import compare
from boomvvt_core.product.photo import find_garment
from boomvvt_core.product.reference import Product
from boomvvt_core.product.shapes import bounds
from support.pasted import category_of, outline, pasted


def product_of(*photos):
    return Product.of([(photo, find_garment(photo, Category.UPPER, None).mask) for photo in photos])


def test_each_packshot_is_found_whole_without_sam(samples):
    paths = sorted((samples / "garments").iterdir())
    assert paths
    for path in paths:
        photo = read_photo(path)
        found = find_garment(photo, category_of(path), None)
        assert found.sure, path.name
        assert found.box.holds(bounds(outline(photo))), path.name


def test_a_top_with_a_white_band_is_found_on_a_panelled_wall(samples, sam_weights):
    photo, truth = pasted(read_photo(samples / "garments" / "top_colourblock.jpg"), samples, 5)
    found = find_garment(photo, Category.UPPER, Sam(sam_weights, torch.device("cpu")))
    assert found.box.holds(bounds(truth))
    assert found.box.w < 1.4 * bounds(truth).w
    assert (found.mask & truth).sum() > 0.85 * (found.mask | truth).sum()


def test_a_print_on_the_back_is_asked_for_only_from_behind(samples):
    front, back = (read_photo(samples / "garments" / f"pair_tee_{side}.png") for side in ("front", "back"))

    def passes(product, shown, facing):
        picture, cloth = pasted(shown, samples, 0)
        return compare(product, picture, cloth, ~cloth, facing).passed

    both = product_of(front, back)
    assert passes(both, front, 1)
    assert passes(both, front, 0)
    assert passes(both, back, -1)
    assert not passes(both, front, -1)
    assert passes(product_of(front), back, -1)


def test_a_published_result_passes_and_its_source_does_not(samples):
    panels = open_clip(str(samples / "published" / "magictryon_dance_hoodie.mp4")).frame(52)
    photo, source, result = map(np.ascontiguousarray, np.hsplit(panels, 3))
    clip = open_clip(str(samples / "clips" / "dance_hoodie.mp4"))
    skeleton = find_subject(clip, read_entries(samples / "poses" / "dance_hoodie.json")).skeleton(52)
    cloth = erode(USUAL[Category.UPPER].draw(skeleton, View(Box.whole(clip.size), clip.size)), 0.15 * skeleton.torso)
    product = product_of(photo)
    assert compare(product, result, cloth, ~cloth, 1, rough=True).passed
    assert not compare(product, source, cloth, ~cloth, 1, rough=True).passed

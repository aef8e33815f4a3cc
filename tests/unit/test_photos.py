"""Garment photos as cameras and editors save them."""

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.errors import UserError
from boomvvt_core.media.photo import read_photo
from support.photos import UPRIGHT, save_oriented, with_red_and_blue_swapped


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(tmp_path, orientation, suffix):
    photo = read_photo(save_oriented(tmp_path / f"a.{suffix}", orientation))
    assert np.abs(photo.astype(int) - UPRIGHT).mean() < 3


def test_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    Image.fromarray(UPRIGHT[..., ::-1]).save(tmp_path / "wide.png", icc_profile=with_red_and_blue_swapped())
    np.testing.assert_allclose(read_photo(tmp_path / "wide.png"), UPRIGHT, atol=2)
    Image.fromarray(UPRIGHT).save(tmp_path / "broken.png", icc_profile=b"not a profile")
    assert np.array_equal(read_photo(tmp_path / "broken.png"), UPRIGHT)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_on_white(tmp_path, mode):
    cut_out = np.zeros((4, 6, 4), np.uint8)
    cut_out[0] = 90, 90, 90, 255
    Image.fromarray(cut_out).convert(mode).save(tmp_path / "a.png")
    photo = read_photo(tmp_path / "a.png")
    assert (photo[0] == 90).all()
    assert (photo[1:] == 255).all()


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bits_are_scaled(tmp_path, suffix):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / f"deep.{suffix}")
    assert (read_photo(tmp_path / f"deep.{suffix}") == 128).all()


def test_photo_cut_short_is_refused(tmp_path):
    path = save_oriented(tmp_path / "a.jpg", 1)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match=r"Cannot read a\.jpg as a photo"):
        read_photo(path)


def test_sample_garments_look_like_their_reference(samples):
    reference = Image.open(samples / "awkward" / "garment_reference.png").convert("RGB")
    paths = sorted((samples / "awkward").glob("garment_*"))
    assert len(paths) == 11
    for path in paths:
        photo = np.asarray(Image.fromarray(read_photo(path)).resize(reference.size))
        expected = np.array(reference.convert("L").convert("RGB") if "grey" in path.name else reference)
        if "alpha" in path.name:
            clear = np.asarray(Image.open(path).convert("RGBA"))[..., 3] == 0
            assert clear.mean() > 0.2
            expected[clear] = 255
        assert np.abs(photo.astype(int) - expected).mean() < 3, path.name


def test_heic_is_upright_and_in_srgb(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(UPRIGHT)[..., ::-1])
    stored.save(tmp_path / "a.heic", exif=exif.tobytes(), icc_profile=with_red_and_blue_swapped(), quality=95)
    assert np.abs(read_photo(tmp_path / "a.heic").astype(int) - UPRIGHT).mean() < 3
    (tmp_path / "a.heic").write_bytes((tmp_path / "a.heic").read_bytes()[:-40])
    with pytest.raises(UserError, match=r"Cannot read a\.heic as a photo"):
        read_photo(tmp_path / "a.heic")


def test_a_photo_of_200_megapixels_is_called_too_large(tmp_path):
    Image.new("1", (16320, 12240)).save(tmp_path / "a.png")
    with pytest.raises(UserError, match=r"more than 178 megapixels\. Save a smaller copy"):
        read_photo(tmp_path / "a.png")

"""The trained miniature, measured against known answers."""

from boomvvt_core.miniature import proof
from boomvvt_core.models.tiny.parts import SHIPPED


def test_mask_free_try_on_through_the_nodes_of_a_real_comfyui(server):
    proof.place_loras({"stage-3": SHIPPED}, server.base)
    ways = ["full", "true keyframes", "other photo", "without video LoRAs"]
    rows = proof.summarise([proof.measure(server, number, ways) for number in range(6)])["ways"]
    assert rows["full"]["share"] < 1 / 2
    assert max(rows["true keyframes"]["share"], rows["keyframes"]["share"]) < 1 / 3
    assert rows["full"]["follows_photo"] == rows["other photo"]["follows_photo"] == 6
    assert rows["full"]["posts_surviving"] == rows["full"]["posts"] > 0
    assert rows["without video LoRAs"]["share"] > 1.3 * rows["full"]["share"]

"""What `doctor` says of each set of models on this machine."""

from ..models.fit import GIB, Machine, Needs, size_of

DEFAULT = "the default set"
MASK_FREE = "--image-editor klein --video-backbone bernini"
LIGHT = "--models light"
SETS = {
    DEFAULT: ("default", {}),
    MASK_FREE: (
        "default",
        {"image_editor": "klein", "video_backbone": "bernini"},
    ),
    LIGHT: ("light", {}),
}


def set_advice(machine: Machine) -> list[str]:
    needs = {name: Needs.of(preset, **options) for name, (preset, options) in SETS.items()}
    lines = [_choice(needs, machine)]
    for name, each in needs.items():
        lines += [f"{'too big' if each.lacking(machine) else 'fits':<8} {name}: {_verdict(each, machine)}"]
        lines += [f"{'':<8} {_figures(each)}"]
    return [*lines, f"The disk has {machine.free_disk / 1e9:.0f} GB free. The rest is from counts, not measurements."]


def _choice(needs: dict[str, Needs], machine: Machine) -> str:
    for name in (DEFAULT, LIGHT):
        if not needs[name].lacking(machine):
            return f"Use {name}."
    if not machine.vram:
        return "Without a GPU, only --models tiny is practical."
    if needs[LIGHT].lacking(machine) == ["card"]:
        return f"Try {LIGHT} with --quality draft, which samples half the pixels."
    return f"No set fits. {LIGHT} needs the least."


def _verdict(needs: Needs, machine: Machine) -> str:
    if lacking := needs.lacking(machine):
        return f"for this {' and '.join(lacking)}"
    return "each model stays on the card" if machine.vram >= needs.resident_vram else "part is streamed from RAM"


def _figures(needs: Needs) -> str:
    return (
        f"{needs.to_download / 1e9:.0f} GB of its {size_of(needs.files) / 1e9:.0f} to download; "
        f"{needs.least_vram / GIB:.1f} GB of VRAM, or {needs.resident_vram / GIB:.1f} without streaming; "
        f"{needs.ram / GIB:.0f} GB of RAM"
    )

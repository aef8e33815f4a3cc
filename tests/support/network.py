from types import SimpleNamespace

import torch
from comfy.patcher_extension import WrappersMP
from torch.utils._pytree import tree_leaves


def recording(model):
    """A clone of a model, and the list that receives the arguments of each call of its network."""
    calls = []
    clone = model.clone()

    def record(forward, x, timestep, context, *rest, **named):
        options = next(value for value in (*rest, named.get("transformer_options")) if isinstance(value, dict))
        calls.append(
            SimpleNamespace(
                x=x.clone(), timestep=timestep, context=context, rest=rest, named=named, sigmas=options["sample_sigmas"]
            )
        )
        return forward(x, timestep, context, *rest, **named)

    clone.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, "record", record)
    return clone, calls


def same_schedule(ours, theirs):
    pairs = list(zip(ours, theirs, strict=True))
    return bool(pairs) and all(
        torch.equal(a.timestep, b.timestep) and torch.equal(a.sigmas, b.sigmas) for a, b in pairs
    )


def same_inputs(ours, theirs):
    """Every tensor of every call, and every other argument but the options."""

    def leaves(call):
        given = [each for each in (*call.rest, *sorted(call.named.items())) if not isinstance(each, dict)]
        return tree_leaves([call.x, call.timestep, call.context, call.sigmas, given])

    pairs = [pair for a, b in zip(ours, theirs, strict=True) for pair in zip(leaves(a), leaves(b), strict=True)]
    return bool(pairs) and all(torch.equal(a, b) if isinstance(a, torch.Tensor) else a == b for a, b in pairs)

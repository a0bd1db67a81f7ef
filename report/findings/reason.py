"""Why the next larger batch falls behind the chosen one."""

from types import SimpleNamespace
from typing import Any

from mnistreg.method_traits import traits_of

from . import last_batch
from .base import Finding, finding


def reason(choice: dict[str, Any]) -> Finding:
    """`choice` is the evidence of `batch_choice.choose`, with the set-up of its study."""
    chosen = SimpleNamespace(**choice)
    evidence = {key: choice[key] for key in ("batch_size", "larger", "train_size", "method")}
    if chosen.larger is None:
        return finding("reason", "", "no limit", **evidence)

    needed = chosen.step_size * chosen.larger / chosen.batch_size
    evidence |= {"needed": float(f"{needed:.2g}"), "best": chosen.larger_step_size}
    has_limits = chosen.step_limit_start is not None
    at_start = has_limits and needed > chosen.step_limit_start
    at_optimum = has_limits and needed > chosen.step_limit_optimum
    if traits_of(chosen.method).sizes_steps:  # so its step size does not tell how long they are
        verdict = "searched"
    elif at_optimum:
        verdict = "curvature"
    elif last_batch.distorted(chosen, [chosen.larger]):
        verdict = "last batch"
    elif has_limits and traits_of(chosen.method).carries_gradients:
        verdict = "ceiling"
    elif at_start:
        verdict = "curvature"
    else:
        verdict = "short steps" if chosen.too_few_steps else "unexplained"
    return finding("reason", "", verdict, **evidence, is_only_at_start=at_start and not at_optimum)

"""A run, with the test accuracy and the distances at every step."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.data import Dataset
from mnistreg.data.coding import Coding
from mnistreg.kernels import stretches, threads
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.optimum.newton import solve
from mnistreg.results import CERTIFIED, Optimum, Run
from mnistreg.rule_file import RuleError
from mnistreg.settings import Settings
from mnistreg.tracking import follower
from mnistreg.tracking.objectives import Objectives
from mnistreg.tracking.scoring import scorer_for
from mnistreg.tracking.warmup import warm_up
from mnistreg.tuning import tune

_UPDATES_SHARE = 0.25  # of a run's time, roughly, for a pass without tracking
_CHEAP_BATCH = 128  # below this, taking a step again costs less than keeping its result
_MOST_FORKS = 128

Progress = Callable[[float], None]
_Stretch = tuple[dict[str, Floats], Floats, bool]  # its series and marked iterates; is it all sound


@dataclass(frozen=True)
class _Track:
    series: dict[str, Floats]  # by their names in `Run`
    examples: Ints
    objectives: Objectives
    last: Floats
    step_sizes: Floats
    seconds: float  # in the updates
    stage_starts: Floats  # those seconds, when each batch size began


def train(
    data: Dataset,
    settings: Settings,
    optimum: Optimum | None = None,
    *,
    progress: Progress | None = None,
) -> Run:
    """Descend from zero. `progress` is told the fraction that is done.

    Distances are to `optimum`, which is solved for if left out. With l2 = 0 they are to the run's
    own last iterate.
    """
    data = data.for_scale(settings.pixel_scale)
    n, scale = settings.n_train(data), settings.scale(data)
    if reason := settings.why_unfit(n):
        raise ValueError(f"The settings ask for {reason}")
    warm_up(data, "newton", "steps", "tracking", method=settings.method)
    f = Objective(data, settings)
    if optimum:
        _refuse_foreign(optimum, f, scale)
    elif settings.l2 > 0:
        optimum = solve(data, settings.l2, pixel_scale=settings.pixel_scale, train_size=n)
    if settings.step_size == "auto":
        settings = replace(settings, step_size=tune(data, settings).step_size)

    started, diverged_at, steps = time.perf_counter(), None, settings.n_steps(n)
    reference = f.pack(optimum.weights, optimum.bias) if optimum else None
    track = _track(f, settings, reference, steps, progress or (lambda done: None))
    while len(track.examples) <= steps:  # once more, up to the last sound iterate
        diverged_at = len(track.examples)
        steps = diverged_at - 1
        track = _track(f, settings, reference, steps)
    if settings.has_own_rule and not optimum and track.series["distance_w"][-1] > 0:
        raise RuleError(
            f"{settings.method_name} ended elsewhere when it was run again. Give it a parameter "
            "`seed`, and draw random numbers from np.random.default_rng(seed)."
        )
    weights, bias = f.unpack(track.last)
    marked = track.objectives.values()
    return Run(
        examples=track.examples,
        **track.series,
        distance_to="optimum" if optimum else "last-iterate",
        weights=weights,
        bias=bias,
        train_loss=float(marked["objective"][-1]),
        diverged_at=diverged_at,
        train_seconds=track.seconds,
        tracking_seconds=time.perf_counter() - started - track.seconds,
        method=settings.method_name,
        batch_size=settings.batch(n),
        step_size=float(settings.step_size),
        train_size=n,
        pixel_scale=scale,
        coding=Coding.of(data),
        objective_steps=track.objectives.steps,
        **marked,
        least_objective=optimum.objective if optimum else math.nan,
        gap_error=optimum.objective_error if optimum else math.nan,
        step_sizes=np.append(np.nan, track.step_sizes),
        epochs=int(settings.epochs),
        final_batch_size=settings.batch(n, settings.epochs - 1),
        last_batch=settings.last_batch,
        stage_starts=track.stage_starts,
    )


def _refuse_foreign(optimum: Optimum, f: Objective, scale: float) -> None:
    """The optimum of this problem is the one point where this problem's gradient vanishes."""
    if (optimum.l2, optimum.pixel_scale, optimum.train_size) != (f.l2, scale, f.n):
        raise ValueError("The optimum is for another l2, pixel_scale or train_size than the run.")
    if optimum.weights.shape == (f.n_classes, f.data.n_features):
        gradient = f.gradient(f.pack(optimum.weights, optimum.bias))
        # Another machine rounds differently.
        if math.hypot(*gradient.flat) <= 10 * optimum.gradient_norm + CERTIFIED * f.l2:
            return
    raise ValueError("The optimum is for other training data. Solve for it again, or leave it out.")


def sound_part(history: Floats, reference: Floats, radius: float) -> tuple[Floats, float]:
    """Squared distances of W and b up to the first iterate beyond `radius`; the largest norm."""
    out = np.empty((len(history), 3))
    stretches.distances(history, reference, out)
    norms = np.sqrt(out[:, 0])
    sound = np.logical_and.accumulate(norms <= radius)
    return out[sound, 1:], float(norms[sound].max(initial=0))


def _rehearse(descent: Descent, steps: int, progress: Progress) -> list[Descent]:
    """Take the updates alone. Gives forks from along the way, if they are cheap."""
    shape, forks = descent.objective.shape, []
    most = max(1, min(_MOST_FORKS, follower.room(shape) // 8))  # each has up to four arrays
    stretch = min(follower.stretch(shape), steps // threads.count() + 1)
    leg = stretch * (steps // (stretch * most) + 1)
    while descent.step < steps:
        if descent.updates.cheap_to_copy and descent.step % leg == 0:
            forks.append(descent.fork())
        descent.advance(min(descent.stride, leg - descent.step % leg, steps - descent.step))
        progress(_UPDATES_SHARE * descent.step / steps)
    return forks


def _track(
    f: Objective,
    settings: Settings,
    reference: Floats | None,
    steps: int,
    progress: Progress = lambda done: None,
) -> _Track:
    """From step 0 to `steps`, or to the last iterate before the run blows up."""
    descent, scorer = Descent(f, settings), scorer_for(f.data, settings)
    objectives, radius = Objectives(f, steps), descent.updates.escape_radius
    kept, forks = None, list[Descent]()
    is_cheap = descent.batching.largest < _CHEAP_BATCH and not settings.has_own_rule
    if reference is None and not is_cheap and steps <= follower.room(f.shape):
        follower.record(descent, kept := follower.blank_history(descent, steps))
    elif reference is None or is_cheap:  # a pass of updates alone finds the end, and times them
        forks = _rehearse(descent, steps, progress)
    reference = descent.theta if reference is None else reference
    behind = _UPDATES_SHARE if descent.step else 0.0  # the fraction of the work that is done

    def measure(history: Floats, done: int) -> _Stretch:
        squares, norm = sound_part(history, reference, radius)
        sound = history[: len(squares)]
        series = {
            "test_accuracy": scorer.count(sound, norm) / scorer.size,
            "distance_w": np.sqrt(squares[:, 0]),
            "distance_b": np.sqrt(squares[:, 1]),
        }
        return series, objectives.marked(sound, done), len(sound) == len(history)

    stretches_in_order: Iterable[_Stretch]
    followed = descent
    if kept is not None:
        stretches_in_order = follower.measure_recorded(measure, kept, 0)
    elif forks:
        stretches_in_order = follower.replay(measure, forks, steps)
    else:
        followed = Descent(f, settings) if descent.step else descent
        stretches_in_order = follower.follow(measure, followed, steps)
    start, origin, _ = measure(np.zeros((1, *f.shape)), -1)
    pieces, done = [start], 0
    objectives.add(origin)
    for piece, marked, whole in stretches_in_order:
        pieces.append(piece)
        if not whole:
            break
        objectives.add(marked)
        done += len(piece["test_accuracy"])
        progress(behind + (1 - behind) * (done / steps))
    series = {name: np.concatenate([piece[name] for piece in pieces]) for name in start}
    sound_steps = np.arange(len(series["test_accuracy"]))
    return _Track(
        series,
        followed.updates.examples(sound_steps),
        objectives,
        followed.theta,
        followed.updates.step_sizes(sound_steps[-1]),
        descent.seconds,
        np.array(descent.stage_starts),
    )

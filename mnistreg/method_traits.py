"""This module lists the built-in methods. Other code asks their traits, never their names."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    options: tuple[str, ...] = ()  # those of `METHOD_OPTIONS` that it reads
    has_kernel: bool = True  # if not, each of its steps has a fixed cost in Python
    is_plain: bool = False  # it steps along the gradient alone: on a full batch, gradient descent
    cancels_noise: bool = False  # its noise vanishes at the optimum, so it has no noise floor
    carries_gradients: bool = False  # a batch's gradient also moves the steps after its own
    costs_double: bool = False  # each epoch passes over the examples twice
    sizes_steps: bool = False  # its step size is only where a search for each step starts
    natural_step_size: float | None = None  # if there is one, "auto" takes it without trials
    full_batch_because: str = ""  # why it takes only the full batch, if that is so
    # If a step is -step_size * (l2 * theta + a sum of gradients of the loss), this counts them.
    summed_gradients: int | None = None
    # Given the momentum, this returns the step size times curvature at which it becomes unstable.
    stable_below: Callable[[float], float] | None = None


# Each has a file in `mnistreg.methods`; see `function_name`.
METHODS = {
    "sgd": Traits(is_plain=True, summed_gradients=1, stable_below=lambda mu: 2),
    "momentum": Traits(
        options=("momentum",), carries_gradients=True, stable_below=lambda mu: 2 * (1 + mu)
    ),
    "nesterov": Traits(
        options=("momentum",),
        carries_gradients=True,
        stable_below=lambda mu: 2 * (1 + mu) / (1 + 2 * mu),
    ),
    "adam": Traits(carries_gradients=True),
    "rmsprop": Traits(),
    "averaged": Traits(options=("average_from",), summed_gradients=1, stable_below=lambda mu: 2),
    "svrg": Traits(
        cancels_noise=True, costs_double=True, summed_gradients=3, stable_below=lambda mu: 2
    ),
    "saga": Traits(cancels_noise=True, summed_gradients=3, stable_below=lambda mu: 2),
    "preconditioned": Traits(options=("directions",), has_kernel=False, stable_below=lambda mu: 2),
    "line-search": Traits(sizes_steps=True, costs_double=True),
    "lbfgs": Traits(
        sizes_steps=True,
        natural_step_size=1.0,
        full_batch_because="it learns the curvature from the difference of two gradients, "
        "and between two mini-batches that is mostly noise",
    ),
}
DEFAULT_METHOD = "sgd"
FLATTENED_METHOD = "preconditioned"  # the default method, on a flattened loss
METHOD_OPTIONS = tuple(dict.fromkeys(name for one in METHODS.values() for name in one.options))


def function_name(method: str) -> str:
    """Return the name of a built-in method's plain rule, which is also that of its file."""
    return method.replace("-", "_")


def traits_of(method: object) -> Traits:
    """Return a method's traits. A user's own rule has none, except that it may read any option."""
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]
    return Traits(options=METHOD_OPTIONS, has_kernel=False)


def no_choice_of_batch(method: object) -> str:
    """Return why batch sizes cannot be compared for this method, or "" if they can."""
    reason = traits_of(method).full_batch_because
    return reason and (
        f'"{method}" takes only the full batch, so it has no batch size to choose: {reason}. '
        "Name another method."
    )

"""Check every kernel and method against NumPy, with few enough compilations for an emulator."""

import os
import platform
import sys
from dataclasses import replace

import numpy as np
from problems import ANY_BATCH, assert_follows_twin, blobs, plain_rule, scaled

from mnistreg import Settings, model, solve, train
from mnistreg.kernels import lines, paths
from mnistreg.kernels.internals import processor
from mnistreg.method_traits import METHODS
from mnistreg.methods.descent import Pack
from mnistreg.objective import Objective
from mnistreg.tracking.scoring import Scorer

# Together these cover every type of value, both signs, and one vector of classes or several.
CLASSES = {"bytes": 10, "float32": 17, "float64": 3}


def check_optimum(data):
    optimum = solve(data, 0.01)
    x, y, *_ = scaled(data, optimum.problem)
    gradient = np.column_stack(model.gradient(optimum.weights, optimum.bias, x, y, 0.01))
    assert optimum.certified and np.linalg.norm(gradient) / 0.01 < 1e-8

    f, v = Objective(data, optimum.problem), np.cos(np.outer(y + x[:, 0], range(data.n_classes)))
    v -= v.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(f.unpack(f.mean_outer(v))[0], v.T @ x / len(y), atol=1e-13)
    theta = f.pack(optimum.weights, optimum.bias)
    scorer = Scorer(data.test_x, data.test_y, data.n_classes, optimum.pixel_scale)
    assert scorer.is_right(theta[None]).mean() == optimum.test_accuracy
    return optimum


def check_sgd(data, optimum):
    for size, epochs in ((7, 1), (2100, 2), ("full", 3)):
        run = Settings(batch_size=size, epochs=epochs, step_size=0.1, l2=0.01)
        assert_follows_twin(train(data, run, optimum), data, run, optimum)


def check_method(data, optimum, method):
    """Compare the method with its plain rule, whose gradients `check_sgd` has checked."""
    rule, searches = plain_rule(method), METHODS[method].sizes_steps
    cases = [(1, 1), (100, 2), (2100, 2)] if method in ANY_BATCH else []
    for size, epochs in [*cases, ("full", 3)]:
        step_size = 8 if searches else 0.01
        run = Settings(method=method, batch_size=size, epochs=epochs, step_size=step_size, l2=0.01)
        plain, found = train(data, replace(run, method=rule), optimum), []
        for threads in ("1", "3"):
            os.environ["NUMBA_NUM_THREADS"] = threads
            fast = train(data, run, optimum)
            found.append([a.tobytes() for a in (fast.weights, fast.test_accuracy, fast.objective)])
        assert found[0] == found[1]
        np.testing.assert_allclose(fast.weights, plain.weights, rtol=0, atol=1e-9)
        np.testing.assert_allclose(fast.distance, plain.distance, rtol=1e-9)
        if size != "full" and not searches:
            f = Objective(data, run)
            _, beside = Pack(f, [replace(run, step_size=0.02), run]).thetas()
            np.testing.assert_array_equal(f.unpack(beside)[0], fast.weights)


def kernels():
    """Return whether each kernel was compiled, by its name."""
    return {
        f"{name}.{value.__name__}": bool(value.signatures)
        for name, module in list(sys.modules.items())
        if name.startswith("mnistreg.")
        for value in vars(module).values()
        if getattr(value, "targetoptions", {}).get("nogil") and value.__module__ == name
    }


def main(kind):
    paths.TINY = 0  # or the small test set would not reach the kernels
    data = blobs(2300, 60, 21, CLASSES[kind], kind)
    optimum = check_optimum(data)
    print(f"Right: the optimum, on {kind} ({platform.machine()}, {processor()[0]})", flush=True)
    check_sgd(data, optimum)
    print(f"Right: tracked SGD, on {kind}", flush=True)
    if kind == "float32":
        dense = blobs(2300, 60, 64, CLASSES[kind], kind)
        assert paths.paths_for(dense).dense_batches(7)
        check_sgd(dense, solve(dense, 0.01))
        print("Right: tracked SGD, through BLAS", flush=True)
    if kind == "bytes":
        for method in METHODS:
            check_method(data, optimum, method)
            print(f"Right: {method}", flush=True)
        # Only kernels call `dot`, so it is not compiled when they come from the cache.
        assert lines.dot(np.eye(3), np.full((3, 3), 2.0)) == 6
        missed = [name for name, compiled in kernels().items() if not compiled]
        assert not missed, f"No check reached {missed}."
        print(f"All {len(kernels())} kernels were reached.")


if __name__ == "__main__":
    main(sys.argv[1])

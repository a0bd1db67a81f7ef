"""Each verdict on a case whose answer is known, and its sentence in both languages."""

import re
import tomllib
from functools import cache
from types import SimpleNamespace

import jinja2
import numpy as np
import pytest
from folders import ROOT
from invented import (
    ZIGZAG,
    N,
    T,
    advice,
    article,
    by_the_model,
    confusion,
    course,
    equal_work,
    falling,
    limits,
    noise_floor,
    replication,
    rising,
    run,
    scaling,
)

from report.findings.base import EQUAL, NOTHING, TIE
from report.support.project import Project, Templates
from report.wording.words import Words

FILES = "findings.toml", "studies.toml", "claims.toml"
NAN = float("nan")
JUMPY = rising() - 0.03 * ZIGZAG
EARLY_DIP = np.where((T > 0.2) & (T < 0.3), 0.33, rising(0.52))
FLOOR = np.maximum(falling(1e-9), 1.0)
FREE = {"l2": 0.0, "distance_to": "last-iterate"}
DIVERGED = {"status": "diverged", "diverged_at": 7}
MNIST_LIKE = {1: 0.233, 10: 0.261, 100: 0.245, 500: 1.256, N: 7.6}
STEPS = 0.99 ** np.arange(200)


def seeds(name, *curves, key="accuracy", **settings):
    return [run(name, seed=seed, **{key: curve}, **settings) for seed, curve in enumerate(curves)]


def methods(distance, **settings):
    return course(run(), run("Bo", distance=distance, method="adam", **settings))


def growing(distance, **settings):
    """Make up a batch that grows, beside a decay that ends at a distance of 1."""
    grown = run("Cy", distance=falling(distance), final_batch_size=80, **settings)
    return course(run(schedule="cosine"), run("Bo", method="adam"), grown)


def step_sizes(*sizes, fewest=30):
    return course(**scaling(by_the_model(100, fewest=fewest), sizes))


def argued(
    step_sizes=(0.01, 0.125, 1, 2, 2), limit=(0.5, 1.5), distances=MNIST_LIKE, tables=(), **others
):
    """Make up equal work with the curvature's limits, and add any other tables."""
    study = equal_work(distances, step_sizes=step_sizes, **limits(*limit), **others)
    return course(**study, **dict(tables))


SORTED = np.arange(100_000) // 50_000
# How to make a case, and the verdicts that it must give. RUN stands for the first run's id.
CASES = {
    "one good run": (
        course,
        {
            "optimum:1": "certified",
            "learning": "learns",
            "accuracy:RUN": "steady",
            "approach:RUN": "closing",
            "final_accuracy:main:stochastic": "one",
            "final_distance:main:stochastic": "closing",
            "lag:main": "accuracy first",
            "best_accuracy:main": "only",
            "closest:main": "only",
            "recommendation": "one size",
            "problems": "one",
            "setup:main:stochastic": "one",
            "step_sizes:main:stochastic": "written",
        },
    ),
    "step sizes that were written down for another penalty": (
        lambda: course(
            run(step_size_for="l2 = 0.1", tuned=True), run("Bo", step_size=1.0, epochs=20)
        ),
        {"step_sizes:main:stochastic": "retuned", "setup:main:stochastic": "unequal work"},
    ),
    "one tuned run": (lambda: course(run(tuned=True)), {"step_sizes:main:stochastic": "tuned"}),
    "a part of a sorted file": (
        lambda: course(data=SimpleNamespace(train_y=SORTED, test_y=SORTED)),
        {"sample:train": "train", "sample:test": "test"},
    ),
    "tuned step sizes": (
        lambda: course(run(tuned=True), run("Bo", tuned=True)),
        {"step_sizes:main:stochastic": None, "setup:main:stochastic": "equal work"},
    ),
    "one ratio of step size to batch size, and one step size": (
        lambda: course(run(), run("Bo", batch_size=20, step_size=1.0), run("Cy", batch_size=N)),
        {"coincide:main:examples": "examples", "coincide:main:step": "step"},
    ),
    "one ratio, and yet two curves": (
        lambda: course(run(), run("Bo", distance=falling(2), batch_size=20, step_size=1.0)),
        {"coincide:main:examples": None},
    ),
    "nine of ten against five of ten": (
        lambda: course(commonest=0.5, test_size=10),
        {"learning": "too few"},
    ),
    "a solver that gave up, and no optimum without a penalty": (
        lambda: course(
            run(**FREE),
            optimum={"certified": False},
            witness=[{"train_size": N, "pairs": n, "features": n} for n in (3, 0)],
        ),
        {
            "optimum:1": "uncertified",
            "no_optimum:1": "proved",
            "no_optimum:2": "unknown",
            "approach:RUN": "last-iterate",
            "closest:main": "no optimum",
            "final_distance:main:stochastic": "no optimum",
        },
    ),
    "a fall from 52% to 33%, and a floor": (
        lambda: course(run(accuracy=EARLY_DIP, distance=FLOOR)),
        {
            "accuracy:RUN": "settles",
            "approach:RUN": "level",
            "final_distance:main:stochastic": "stalled",
            "lag:main": None,
        },
    ),
    "an accuracy that peaks early": (
        lambda: course(run(accuracy=np.where(T < 0.2, rising(0.52), 0.33))),
        {"accuracy:RUN": "declines"},
    ),
    "a noisy floor": (
        lambda: course(run(accuracy=JUMPY, distance=FLOOR + ZIGZAG)),
        {"accuracy:RUN": "unsteady", "approach:RUN": "wanders"},
    ),
    "a run that moves away": (
        lambda: course(run(distance=falling(90)), run("Bo")),
        {"approach:RUN": "receding", "final_distance:main:stochastic": "mixed"},
    ),
    "a run that arrives": (
        lambda: course(run(distance=falling(1e-8))),
        {"approach:RUN": "arrived", "final_distance:main:stochastic": "arrived"},
    ),
    "all diverge": (
        lambda: course(run(**DIVERGED)),
        {
            "accuracy:RUN": "diverged",
            "diverged:main": "all",
            "best_accuracy:main": "none",
            "recommendation": "diverged",
        },
    ),
    "one diverges": (
        lambda: course(run(**DIVERGED), run("Bo", batch_size=100)),
        {
            "diverged:main": "some",
            "recommendation": "one left",
            "lag:main": None,
            "left_out:main:stochastic": "diverged",
        },
    ),
    "a clear winner, and a small batch that jitters": (
        lambda: course(
            run("Ada", JUMPY - 0.1, falling(3), batch_size=1, step_size=0.1),
            run("Bo", batch_size=100),
            run("Cy", rising(0.89, 0.5), falling(2), batch_size=N),
        ),
        {
            "best_accuracy:main": "winner",
            "closest:main": "winner",
            "race:main": "some",
            "soonest:main:step": "winner",
            "oscillation:main": "smaller",
            "design:main": "confounded",
            "final_accuracy:main:stochastic": "several",
            "recommendation": "from runs",
        },
    ),
    "two that are alike": (
        lambda: course(run(), run("Bo", batch_size=100)),
        {
            "best_accuracy:main": EQUAL,
            "closest:main": EQUAL,
            "race:main": "all",
            "soonest:main:examples": EQUAL,
            "oscillation:main": "alike",
            "design:main": "controlled",
        },
    ),
    "a large batch that jitters, for longer": (
        lambda: course(run(), run("Bo", JUMPY, batch_size=100, epochs=12)),
        {"oscillation:main": "larger", "closest:main": "unequal work"},
    ),
    "runs of a few milliseconds": (
        lambda: course(run(train_seconds=0.004), run("Bo", train_seconds=0.009)),
        {"soonest:main:seconds": NOTHING},
    ),
    "two such runs beside a long one": (
        lambda: course(*(run(str(time), train_seconds=time) for time in (0.03, 0.06, 9))),
        {"soonest:main:seconds": EQUAL},
    ),
    "a test set of 30": (
        lambda: course(run(test_size=30), run("Bo", rising(0.8), shift=3, test_size=30)),
        {"best_accuracy:main": TIE},
    ),
    "seeds that are far apart": (
        lambda: course(
            *seeds("Ada", rising(within=0.02), JUMPY * np.minimum(1, T / 0.4)),
            *seeds("Bo", rising(within=0.3), rising(within=0.4) - 0.002 * ZIGZAG, batch_size=100),
        ),
        {"soonest:main:step": TIE, "oscillation:main": TIE},
    ),
    "distances that are far apart": (
        lambda: course(
            *seeds("Ada", falling(0.2), falling(2), key="distance"),
            *seeds("Bo", falling(1), falling(3), key="distance"),
        ),
        {"closest:main": TIE},
    ),
    "different problems": (
        lambda: course(run(), run("Bo", l2=0.1, batch_size=100)),
        {
            "closest:main": "different problems",
            "final_distance:main:stochastic": "different problems",
            "recommendation": "not comparable",
            "problems": "mixed",
        },
    ),
    "90% in one class, and nothing more to learn": (
        lambda: course(
            run(), run("Bo"), commonest=0.9, **scaling(by_the_model(100), commonest=0.9)
        ),
        {
            "learning": "nothing",
            "race:main": "no progress",
            "target": "trivial",
            "best_step": NOTHING,
            "critical_batch": NOTHING,
            "budget:steps": NOTHING,
            "recommendation": "one size",
        },
    ),
    "both studies, as on MNIST": (
        lambda: course(
            **equal_work(MNIST_LIKE, train_size=10**5),
            **scaling(by_the_model(150), [2**-6, 0.125, 0.5, 1, 2, 1, 2]),
        ),
        {
            "equal_work": "middle",
            "recommendation": "recommended",
            "routes": "agree",
            "equal_work_seconds": "same",
            "target": "all",
            "critical_batch": "fitted",
            "regimes": "all",
            "best_step": "levels off",
            "noise_scale": "good",
            "budget:steps": EQUAL,
        },
    ),
    "studies that differ": (
        lambda: course(
            **equal_work({1: 0.2, 10: 1, N: 5}, train_size=10**5), **scaling(by_the_model(600))
        ),
        {
            "equal_work": "smallest",
            "recommendation": "smallest",
            "routes": "differ",
            "noise_scale": "fair",
            "best_step": "constant",
        },
    ),
    "studies of two methods": (
        lambda: course(
            **equal_work(MNIST_LIKE, lambda size: size, train_size=10**5, method="adam"),
            **scaling(by_the_model(150)),
        ),
        {"routes": "unlike", "equal_work_seconds": "slower"},
    ),
    "the full batch keeps up": (
        lambda: course(**equal_work({1: 0.2, N: 0.22}, lambda size: 1 / size)),
        {"equal_work": "largest", "recommendation": "largest", "equal_work_seconds": "faster"},
    ),
    "the argument, as on MNIST": (
        lambda: argued(apart=500, tables=advice({"sgd": [256, 256], "momentum": [256, 512]})),
        {
            "reason": "curvature",
            "one_ratio": "coincide",
            "step_growth": "meets",
            "crossing": "near",
            "rule": "holds",
            "advice:sgd": "level",
            "advice:momentum": "grows",
            "advice_gain:momentum": "mixed",
            "advice_route": "other sizes",
            "other_cases": "some",
        },
    ),
    "steps far above the limit, and a rule that misses": (
        lambda: argued(
            limit=(0.1, 0.2), apart=10, tables=advice({"sgd": [512, 8, 64], "nesterov": [8]})
        ),
        {
            "one_ratio": "apart",
            "step_growth": "above",
            "crossing": "beyond",
            "rule": "misses",
            "advice:sgd": "uneven",
            "advice_gain:nesterov": "no larger",
            "advice_route": "chance",
        },
    ),
    "steps far below the limit": (
        lambda: argued(limit=(50, 60), tables=advice({"sgd": [100]})),
        {
            "reason": "short steps",
            "step_growth": "below",
            "crossing": "short",
            "advice:sgd": "one budget",
            "advice_route": "same",
            "other_cases": None,
        },
    ),
    "steps in proportion that do not help": (
        lambda: argued(
            (0.01, 0.1, 1, 5, 10), (50, 60), schedule="constant", tables=advice({"sgd": [64]})
        ),
        {"reason": "unexplained", "step_growth": "keeps pace", "advice_route": "unlike"},
    ),
    "no small batch": (
        lambda: argued((1, 1), distances={500: 0.2, N: 0.21}),
        {"reason": "no limit", "step_growth": "flat", "crossing": None},
    ),
    "a kept last batch": (
        lambda: argued((0.01, 1), (50, 60), {1: 0.2, 333: 1}, last_batch="keep"),
        {"reason": "last batch"},
    ),
    "momentum falls behind early": (
        lambda: argued(limit=(1, 60), method="momentum", momentum=0.9),
        {"reason": "ceiling"},
    ),
    "a method that sizes its own steps": (
        lambda: argued(limit=(None, None), method="line-search"),
        {"reason": "searched"},
    ),
    "a method with no known limit": (
        lambda: argued(limit=(None, None), method="adam"),
        {"reason": "short steps", "one_ratio": None, "step_growth": None},
    ),
    "the advice alone, without SGD": (
        lambda: course(**advice({"adam": [64, 128], "saga": [128, 512]})),
        {
            "recommendation": "from advice",
            "rule": "no SGD",
            "advice_gain:saga": "larger",
            "advice_route": None,
        },
    ),
    "advice that gets nowhere": (
        lambda: course(**advice({"sgd": [64]}, distance=9.9)),
        {"recommendation": "one size", "rule": "no progress", "advice:sgd": NOTHING},
    ),
    "advice on another problem": (
        lambda: course(**equal_work(MNIST_LIKE, l2=0.1), **advice({"sgd": [64, 128]})),
        {"problems": "mixed", "other_cases": None, "advice_route": None},
    ),
    "equal work in a millisecond": (
        lambda: course(**equal_work(MNIST_LIKE, lambda _: 0.001)),
        {"equal_work_seconds": NOTHING},
    ),
    "nothing gets anywhere": (
        lambda: course(**equal_work({1: 9.9, N: 9.8})),
        {"equal_work": "no progress", "recommendation": "no progress"},
    ),
    "equal work for one": (lambda: course(**equal_work({1: 1})), {"equal_work": "one size"}),
    "scaling alone, on too narrow a range": (
        lambda: course(**scaling(by_the_model(20, (1, 4, 16, 32)) | {N: NAN}, noise=900)),
        {
            "recommendation": "from scaling",
            "target": "some",
            "regimes": "some",
            "noise_scale": "poor",
            "budget:steps": "winner",
        },
    ),
    "a critical batch size below 1": (
        lambda: course(**scaling(by_the_model(0.2))),
        {"critical_batch": "unbounded", "regimes": NOTHING, "noise_scale": NOTHING},
    ),
    "steps that level off below 1": (
        lambda: step_sizes(*[1] * 7, fewest=0.001),
        {"critical_batch": "too easy", "best_step": "unmeasured"},
    ),
    "step sizes that rise": (lambda: step_sizes(1, 2, 4, 8, 16, 32, 64), {"best_step": "rises"}),
    "step sizes that fall": (lambda: step_sizes(8, 8, 4, 4, 2, 1, 1), {"best_step": "falls"}),
    "step sizes that jump": (lambda: step_sizes(1, 8, 1, 8, 1, 8, 2), {"best_step": "no trend"}),
    "one batch size reaches the target": (
        lambda: course(**scaling({1: NAN, 4: 9})),
        {"budget:steps": "only", "critical_batch": "too few"},
    ),
    "none reaches it": (lambda: course(**scaling({1: NAN})), {"target": "none"}),
    "a wide spread": (lambda: course(**scaling({1: [5, 90], 4: [30, 99]})), {"budget:steps": TIE}),
    "a floor as predicted": (
        lambda: course(**noise_floor()),
        {
            "floor": "agrees",
            "floor_ratio": "shared",
            "floor_reshuffle": "lower",
            "floor_decay": "below",
            "descent_rate": "agrees",
        },
    ),
    "a floor twice as high": (
        lambda: course(**noise_floor((1, 2), shuffled=1, decayed=3, descent=STEPS**2)),
        {
            "floor": "deviates",
            "floor_ratio": "not shared",
            "floor_reshuffle": "mixed",
            "floor_decay": "above",
            "descent_rate": "faster",
        },
    ),
    "nothing moves the floor": (
        lambda: course(**noise_floor(shuffled=1, decayed=1, steps=(1, 1), descent=STEPS**0.5)),
        {
            "floor_ratio": "untested",
            "floor_reshuffle": TIE,
            "floor_decay": TIE,
            "descent_rate": "slower",
        },
    ),
    "no floor, and a descent far from the optimum": (
        lambda: course(**noise_floor((NAN, NAN), descent=STEPS**0.01)),
        {"floor": "diverged", "descent_rate": "too early"},
    ),
    "runs that were cut short": (
        lambda: course(**noise_floor((0.001, 0.002), settled=False)),
        {"floor": "unsettled", "floor_ratio": None, "floor_decay": None},
    ),
    "a descent of three steps": (
        lambda: course(**noise_floor(descent=STEPS[:3])),
        {"descent_rate": "unmeasured"},
    ),
    "a geometric sequence": (
        lambda: methods(falling(1e-12)),
        {"arrival:main:linear": "linear", "arrival:main:arrived": "arrived"},
    ),
    "a fall in swings": (
        lambda: methods(falling(1e-3) * 4 ** np.sin(20 * T), batch_size=N),
        {"arrival:main:uneven": "uneven", "arrival:main:linear": None},
    ),
    "a fall that has turned at the end": (
        lambda: methods(np.exp(np.interp(4 * T, range(5), np.log([4, 1, 2.3, 0.042, 0.049])))),
        {"arrival:main:stalls": "stalls", "arrival:main:slows": None},
    ),
    "a slow descent that is still far out": (
        lambda: methods(falling(8.5), batch_size=N),
        {"arrival:main:linear": None, "final_distance:main:full": "closing"},
    ),
    "a power law that ends in swings": (
        lambda: methods(10 / (1 + 99 * T) * (1 + 0.5 * ZIGZAG)),
        {"arrival:main:uneven": "uneven"},
    ),
    "a fall that the swings within each epoch would hide": (
        lambda: course(run(distance=falling(5) * (1 + ZIGZAG), epochs=50)),
        {"approach:RUN": "closing"},
    ),
    "a power law": (lambda: methods(10 / (1 + 99 * T)), {"arrival:main:slows": "slows"}),
    "a late drop to a floor": (
        lambda: methods(np.where(T < 0.5, 10, 10 * 0.01 ** (2 * T - 1))),
        {"arrival:main:linear": None},
    ),
    "a step that is too large": (
        lambda: methods(falling(37)),
        {"arrival:main:unstable": "unstable"},
    ),
    "a batch that grows": (
        lambda: growing(1.2),
        {"growth:main": "replaces", "arrival:main:grows": "grows", "arrival:main:decays": "decays"},
    ),
    "one that grows too little": (lambda: growing(1.3), {"growth:main": "nearly"}),
    "one that grows far too little": (lambda: growing(2.1), {"growth:main": "falls short"}),
    "one that starts with another step": (lambda: growing(1, step_size=2), {"growth:main": None}),
    "one with a warm-up": (lambda: growing(1, warmup=0.5), {"growth:main": None}),
    "batches that all grow": (
        lambda: course(run(final_batch_size=80), run("Bo", batch_size=20, final_batch_size=80)),
        {"recommendation": "no fixed size", "oscillation:main": None},
    ),
    "a constant": (lambda: methods(FLOOR), {"arrival:main:stalls": "stalls"}),
    "a step that ends at zero, and SGD on its way": (
        lambda: methods(falling(), schedule="linear"),
        {
            "arrival:main:decays": "decays",
            "arrival:main:closing": "closing",
            "arrival:main:linear": None,
        },
    ),
    "one mistake stands out": (lambda: course(confusion=confusion(50, 9)), {"confusion": "winner"}),
    "two are alike": (lambda: course(confusion=confusion(10, 9)), {"confusion": TIE}),
    "no mistakes": (lambda: course(confusion=confusion()), {"confusion": "none"}),
    "all reproduced": (
        lambda: course(replication=replication("reproduced")),
        {"replications": "all", "replication:0": "reproduced"},
    ),
    "one reproduced": (
        lambda: course(replication=replication("reproduced", "differs")),
        {"replications": "some", "replication:1": "differs"},
    ),
    "none reproduced": (
        lambda: course(replication=replication("sensitive to rounding")),
        {"replications": "none", "replication:0": "sensitive to rounding"},
    ),
    "an article that is right": (
        article,
        dict.fromkeys(
            (f"claim_{name}" for name in ("monotone", "oscillation", "smaller_steps", "sooner")),
            "holds",
        )
        | {"claim_middling": "holds"},
    ),
    "an article that is wrong": (
        lambda: article(rising(0.8, 0.9), JUMPY, helped=(0.8, 0.99), seconds=99),
        {
            "claim_monotone": "fails",
            "claim_oscillation": "fails",
            "claim_smaller_steps": "fails",
            "claim_sooner": "fails",
            "claim_middling": "fails",
        },
    ),
    "an article that shows little": (
        lambda: article(
            rising(0.8, 0.09),
            np.where((T > 0.2) & (T < 0.3), 0.5, rising()),
            helped=(0.8, 0.9),
            seconds=9,
        ),
        {
            "claim_monotone": "holds after the start",
            "claim_smaller_steps": TIE,
            "claim_sooner": TIE,
            "claim_middling": TIE,
        },
    ),
}


@pytest.fixture(scope="module")
def editions():
    templates = Templates(Project.find(str(ROOT / "report.toml")))
    return [Words(templates, language) for language in ("en", "zh")]


@cache
def findings_of(case):
    make, _ = CASES[case]
    return make()


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_and_its_sentence(case, editions):
    found, (_, expected) = findings_of(case), CASES[case]
    first_run = next(name for name in found if name.startswith("accuracy:")).partition(":")[2]
    for name, verdict in expected.items():
        one = found.get(name.replace("RUN", first_run))
        assert (one and one.verdict) == verdict, name
        for words in editions if one else ():
            said = [words.text(one.kind, verdict, **one.evidence)]
            if (key := f"{one.kind}: {verdict}") in words["brief"]:
                said.append(words.text("brief", key, **one.evidence))
            for text in said:
                assert re.search("[.。]$", text)
                assert not re.search(r"—|\bnan\b|None|[{}]| [.,]", text), text


def texts(language, name):
    return tomllib.loads((ROOT / "templates" / language / name).read_text("utf-8"))


def test_every_sentence_has_a_case():
    tables = {kind: keys for name in FILES for kind, keys in texts("en", name).items()}
    written = {tuple(key.split(": ")) for key in tables.pop("brief")}
    written |= {(kind, verdict) for kind, keys in tables.items() for verdict in keys}
    tested = {
        (name.partition(":")[0], verdict)
        for _, expected in CASES.values()
        for name, verdict in expected.items()
        if verdict
    }
    assert written == tested


# These kinds take their evidence from one record, so they count as one.
SAME_EVIDENCE = {"equal_work": "recommendation"}
SAME_EVIDENCE |= dict.fromkeys(("soonest", "budget", "best_accuracy"), "closest")
# Chapters, slides, figures or test_claims_hold.py read this evidence, but no sentence does.
READ_ELSEWHERE = {
    "recommendation": {
        "source", "l2", "last_batch", "seeds", "distance_bound", "tolerance", "id", "distances",
        "is_equal_work",
    },
    "problems": {"pixel_scale", "train_size"},
    "learning": {"p"},
    "arrival": {"ids"},
    "crossing": {"is_on_map"},
    "target": {"l2", "method", "momentum", "seeds", "attainable"},
    "critical_batch": {"fewest_steps"},
    "regimes": {"low", "high"},
    "noise_scale": {"first", "last"},
    "descent_rate": {"l2", "last_batch", "smallest", "largest", "noise_trace", "noise_trace_error"},
}  # fmt: skip


def test_all_evidence_is_read():
    unread = {}
    for found in (one for case in CASES for one in findings_of(case).values()):
        unread.setdefault(SAME_EVIDENCE.get(found.kind, found.kind), set()).update(found.evidence)
    for path in (ROOT / "templates/en").glob("*.toml"):
        for table, sentences in texts("en", path.name).items():
            for key, sentence in sentences.items():
                kind = key.partition(": ")[0] if ": " in key else table
                if names := unread.get(SAME_EVIDENCE.get(kind, kind)):
                    read = jinja2.Environment().parse(sentence).find_all(jinja2.nodes.Name)
                    names -= {variable.name for variable in read}
    assert {kind: names for kind, names in unread.items() if names} == READ_ELSEWHERE


@pytest.mark.parametrize("name", [path.name for path in (ROOT / "templates/en").glob("*.toml")])
def test_both_languages_have_every_key(name):
    en, zh = (
        {table: set(keys) for table, keys in texts(code, name).items()} for code in ("en", "zh")
    )
    assert en == zh


def test_the_recommendation_is_the_largest_batch_that_loses_little():
    answer = course(**equal_work(MNIST_LIKE))["recommendation"].evidence
    assert (answer["batch_size"], answer["step_size"], answer["larger"]) == (100, 1.0, 500)
    unsure = course(**equal_work({1: (0.2, 0.2), 10: (0.2, 0.28), N: 5}))["recommendation"]
    assert (unsure.evidence["batch_size"], unsure.evidence["other_choices"]) == (10, [1])


def test_the_conclusion_hedges_only_about_sizes_that_no_search_has_tried(editions):
    def ending(**tables):
        evidence = argued(tables=tables)["recommendation"].evidence
        return editions[0].text("brief", "recommendation: recommended", **evidence).split(". ")[-1]

    assert ending() == "A size between the two may do as well."
    assert ending(**advice({"sgd": [128]})) == "In between, batch 128 does as well."
    assert ending(**advice({"sgd": [100]})).endswith("ends further from the optimum.")


def test_a_step_that_is_longest_at_the_last_batch_is_not_said_to_have_stopped(editions):
    found = argued((0.01, 0.125, 1, 1, 2))["step_growth"]
    text = editions[0].text(found.kind, found.verdict, **found.evidence)
    assert "The best step size gets no longer than 2." in text


def test_the_fit_and_the_rate_are_those_that_were_put_in():
    found = course(**scaling(by_the_model(150)))
    assert found["critical_batch"].evidence["critical"] == pytest.approx(150, rel=1e-3)
    assert found["regimes"].evidence["diminishing"] == [64, 256]
    rate = methods(10 * 0.5 ** (20 * T))["arrival:main:linear"].evidence["rates"]
    assert rate == [{"halving": 0.5, "names": ["Bo"]}]


def test_one_that_is_shown_to_be_behind_is_no_rival_although_a_worse_one_is():
    steps = {1: [13, 14], 4: [4, 100], 64: [4.3, 4.4], 256: [0.1, 6]}
    budget = course(**scaling(steps))["budget:examples"]
    assert budget.verdict == TIE
    assert (budget.evidence["rivals"], budget.evidence["behind"]) == ([4, 256], [64])


def test_a_rival_that_loses_under_every_seed_is_named():
    steady = seeds("Ada", rising(0.82), rising(0.821), rising(0.822))
    scattered = seeds("Bo", rising(0.7), rising(0.8), rising(0.815))
    found = course(*steady, *scattered, *seeds("Cy", rising(0.7), rising(0.83)))[
        "best_accuracy:main"
    ]
    assert (found.verdict, found.evidence["always_lower"]) == (TIE, ["Bo"])


def test_methods_with_one_rate_share_it_and_a_costly_epoch_counts(editions):
    made = [run(name, distance=falling(1e-7), method=name) for name in ("svrg", "saga")]
    made[0][1]["examples"] *= 2
    found = course(*made)["arrival:main:linear"]
    assert (
        editions[0]
        .text(found.kind, found.verdict, **found.evidence)
        .endswith("It halves every 0.38 epochs. For equal arithmetic, saga is the fastest.")
    )


def test_a_floor_is_shared_only_if_every_pair_with_that_ratio_has_it():
    found = course(**noise_floor((1.0, NAN)))["floor_ratio"]
    assert (found.verdict, found.evidence["diverged"]) == ("not shared", [100])


@pytest.mark.parametrize("floor", [1.3e9, 1 / 1.3e9])
def test_a_large_error_is_a_factor(editions, floor):
    found = course(**noise_floor((1.0, floor)))["floor"]
    assert "a factor of 1.3×10⁹." in editions[0].text(found.kind, found.verdict, **found.evidence)


def test_a_middling_batch_that_jitters_most_is_named(editions):
    ends = run(batch_size=1), run("Cy", batch_size=N)
    found = course(*ends, run("Bo", JUMPY))["oscillation:main"]
    text = editions[0].text(found.kind, found.verdict, **found.evidence)
    assert text.endswith("batch 10 jitters more than either, by 1.50 points.")
    assert course(*ends, run("Bo"))["oscillation:main"].evidence["between"] is None


def test_a_tie_for_the_second_commonest_mistake_is_told():
    assert course(confusion=confusion(10, 9, 9, 9, 8))["confusion"].evidence["as_common"] == 2


def test_a_wide_spread_does_not_hide_a_wide_gap():
    steps = {1: [75, 13, 80], 4: [19, 14, 25], 32: [3, 3, 4], 64: [3, 3, 3]}
    assert course(**scaling(steps))["budget:steps"].evidence["tied"] == [32, 64]


def test_seeds_of_one_setting_share_their_trend():
    found = course(*seeds("Ada", falling(5) + 0.3 * ZIGZAG, falling(5) + ZIGZAG, key="distance"))
    assert len({one.verdict for one in found.values() if one.kind == "approach"}) == 1

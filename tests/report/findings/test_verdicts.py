"""Each verdict on a case whose answer is known, and its sentence in both languages."""

import re
import tomllib
from functools import cache
from itertools import chain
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
    flattening,
    noise_floor,
    replication,
    rising,
    run,
    scaling,
    valley,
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


def searched(distances=MNIST_LIKE, tables=(), **others):
    """Make up the search that gives the answer, and add any other tables."""
    return course(**equal_work(distances, **others), **dict(tables))


def flattened(*row, **others):
    return searched(tables={"flattening": flattening(*row, **others)})


SORTED = np.arange(100_000) // 50_000
UNEVEN = SimpleNamespace(**dict.fromkeys(("train_y", "test_y"), np.repeat([0, 1], [9980, 20])))
# How to make a case, and the verdicts that it must give. RUN stands for the first run's id.
CASES = {
    "one good run": (
        course,
        {
            "optimum:1": "certified",
            "learning": "learns",
            "accuracy:RUN": "steady",
            "final_accuracy:main:stochastic": "one",
            "final_distance:main:stochastic": "closing",
            "lag:main": "accuracy first",
            "best_accuracy:main": "only",
            "closest:main": "only",
            "recommendation": "no comparison",
            "problems": "one",
            "step_sizes:main:stochastic": None,
        },
    ),
    "a part of a sorted file": (
        lambda: course(data=SimpleNamespace(train_y=SORTED, test_y=SORTED)),
        {"sample:train": "train", "sample:test": "test"},
    ),
    "rare classes that the optimum neglects": (
        lambda: course(optimum={"balanced_accuracy": 0.77}, data=UNEVEN),
        {"balance": "uneven"},
    ),
    "rare classes that only a short run neglects": (
        lambda: course(run(balanced_accuracy=0.6), data=UNEVEN),
        {"balance": "uneven"},
    ),
    "a class of twenty that has two more mistakes than the others": (
        lambda: course(optimum={"balanced_accuracy": 0.85}, data=UNEVEN),
        {"balance": None},
    ),
    "a solver that beats the run": (lambda: searched(optimum_seconds=0.5), {"solving": "as quick"}),
    "a solver that is a little slower": (
        lambda: searched(optimum_seconds=2),
        {"solving": "as quick"},
    ),
    "a solver that is far slower": (lambda: searched(optimum_seconds=2.2), {"solving": None}),
    "a quick solver without a certificate": (
        lambda: searched(optimum_seconds=0.5, distance_bound=1e-4),
        {"solving": None},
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
            "closest:main": "no optimum",
            "final_distance:main:stochastic": "no optimum",
        },
    ),
    "a fall from 52% to 33%, and a floor": (
        lambda: course(run(accuracy=EARLY_DIP, distance=FLOOR)),
        {
            "accuracy:RUN": "settles",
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
        {"accuracy:RUN": "unsteady", "final_distance:main:stochastic": "stalled"},
    ),
    "a run that moves away": (
        lambda: course(run(distance=falling(90)), run("Bo")),
        {"final_distance:main:stochastic": "mixed"},
    ),
    "a run that arrives": (
        lambda: course(run(distance=falling(1e-8))),
        {"final_distance:main:stochastic": "arrived"},
    ),
    "all diverge": (
        lambda: course(run(**DIVERGED)),
        {
            "accuracy:RUN": "diverged",
            "diverged:main": "all",
            "best_accuracy:main": "none",
            "recommendation": "no comparison",
        },
    ),
    "one diverges": (
        lambda: course(run(**DIVERGED), run("Bo", batch_size=100)),
        {
            "diverged:main": "some",
            "recommendation": "no comparison",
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
            "oscillation:main": "smaller",
            "final_accuracy:main:stochastic": "several",
            "recommendation": "from runs",
        },
    ),
    "two that are alike": (
        lambda: course(run(), run("Bo", batch_size=100)),
        {
            "best_accuracy:main": EQUAL,
            "closest:main": EQUAL,
            "oscillation:main": "alike",
        },
    ),
    "a large batch that jitters, for longer": (
        lambda: course(run(), run("Bo", JUMPY, batch_size=100, epochs=12)),
        {
            "oscillation:main": "larger",
            "best_accuracy:main": "unequal work",
            "closest:main": "unequal work",
            "recommendation": "no comparison",
        },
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
        {"oscillation:main": TIE},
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
            "recommendation": "no comparison",
            "problems": "sweep",
        },
    ),
    "90% in one class, and nothing more to learn": (
        lambda: course(
            run(), run("Bo"), commonest=0.9, **scaling(by_the_model(100), commonest=0.9)
        ),
        {
            "learning": "nothing",
            "target": "trivial",
            "critical_batch": NOTHING,
            "recommendation": "no comparison",
        },
    ),
    "step sizes that were written down for another penalty": (
        lambda: course(run(step_size_for="l2 = 0.1", tuned=True)),
        {"step_sizes:main:stochastic": "retuned"},
    ),
    "both studies, as on MNIST": (
        lambda: searched(
            tables=scaling(by_the_model(150))
            | {"advice": advice({"sgd": [256, 256], "momentum": [256, 512]})},
            apart=500,
            train_size=10**5,
        ),
        {
            "recommendation": "recommended",
            "equal_work": "middle",
            "criterion": "accuracy is blind",
            "reason": "curvature",
            "equal_work_seconds": "faster",
            "one_ratio": "coincide",
            "advice:sgd": "level",
            "advice:momentum": "grows",
            "target": "all",
            "critical_batch": "fitted",
            "noise_scale": "good",
        },
    ),
    "the smallest batch alone, and a noise scale that is off": (
        lambda: searched({1: 0.2, 10: 1, N: 5}, scaling(by_the_model(600)), loss=0.01, apart=10),
        {
            "equal_work": "middle",
            "criterion": "distance is exact",
            "equal_work_seconds": None,
            "one_ratio": "apart",
            "noise_scale": "fair",
        },
    ),
    "the full batch keeps up": (
        lambda: searched({1: 0.2, N: 0.22}, in_numpy=lambda size: NAN, greatest_batch_size=N),
        {"equal_work": "largest", "reason": "no limit", "equal_work_seconds": "no faster"},
    ),
    "steps far below the limit": (
        lambda: searched(step_limit_optimum=60, tables={"advice": advice({"sgd": [512, 8, 64]})}),
        {"reason": "fewer steps", "advice:sgd": "uneven"},
    ),
    "a kept last batch": (
        lambda: searched({1: 0.2, 333: 1}, step_limit_optimum=600, last_batch="keep"),
        {"reason": "last batch"},
    ),
    "a method with no known limit": (
        lambda: searched(step_limit_optimum=None, method="adam"),
        {"reason": "fewer steps"},
    ),
    "advice on another problem, that gets nowhere": (
        lambda: searched(tables={"advice": advice({"sgd": [64]}, distance=9.9, l2=0.1)}),
        {"problems": "mixed", "advice:sgd": NOTHING, "unlike:advice": "settings"},
    ),
    "nothing gets anywhere": (
        lambda: searched({1: 9.9, N: 9.8}),
        {"recommendation": "no progress", "equal_work": None, "reason": None},
    ),
    "runs that get nowhere": (
        lambda: course(run(distance=falling(9)), run("Bo", distance=falling(9), batch_size=N)),
        {"recommendation": "no progress"},
    ),
    "a batch that grows as the curvature falls": (
        lambda: flattened(4.6, 800),
        {"flattening:1": "holds", "reason": "proved", "centring": "helps"},
    ),
    "one that grows so, but ends further away": (
        lambda: flattened(4.6, 800, distance=0.3),
        {"flattening:1": "holds", "reason": "curvature", "centring": "unproven"},
    ),
    "one that grows so on another problem": (
        lambda: searched(l2=0.1, tables={"flattening": flattening(4.6, 800)}),
        {"flattening:1": "holds", "unlike:flattening": "settings", "reason": "curvature"},
    ),
    "one that does not grow": (
        lambda: flattened(2, 100),
        {"flattening:1": "grows less", "reason": "fewer steps"},
    ),
    "one that grows although the curvature hardly falls": (
        lambda: flattened(1.5, 400),
        {"flattening:1": "grows more", "reason": "curvature"},
    ),
    "one that grows far more": (
        lambda: flattened(3, 800),
        {"flattening:1": "grows more", "reason": "proved"},
    ),
    "one that other seeds might have let grow": (
        lambda: flattened(4.6, 200, greatest_batch_size=400),
        {"flattening:1": TIE, "reason": "curvature"},
    ),
    "centred inputs with no sharp direction": (
        lambda: flattened(1.3, 100, mean_share=0),
        {"flattening:1": "nothing", "centring": "done"},
    ),
    "a batch that was full already": (lambda: flattened(9, N, N), {"flattening:1": "no room"}),
    "a flattened search that gets nowhere": (
        lambda: flattened(9, N, distance=9.9),
        {"flattening:1": NOTHING},
    ),
    "the valley": (
        lambda: searched(tables={"valley": valley((0.1, -3, 3), (4, 17, 3), (0.1, 0, 0.2))}),
        {"valley": "drawn"},
    ),
    "scaling alone, on too narrow a range": (
        lambda: course(**scaling(by_the_model(20, (1, 4, 16, 32)) | {N: NAN}, noise=900)),
        {"recommendation": "no comparison", "target": "some", "noise_scale": "poor"},
    ),
    "a critical batch size below 1": (
        lambda: course(**scaling(by_the_model(0.2))),
        {"critical_batch": "unbounded", "noise_scale": NOTHING},
    ),
    "steps that level off below 1": (
        lambda: course(**scaling(by_the_model(100, fewest=0.001))),
        {"critical_batch": "too easy"},
    ),
    "one batch size reaches the target": (
        lambda: course(**scaling({1: NAN, 4: 9})),
        {"critical_batch": "too few"},
    ),
    "none reaches it": (lambda: course(**scaling({1: NAN})), {"target": "none"}),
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
        {"final_distance:main:stochastic": "closing"},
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
        {"recommendation": "no comparison", "oscillation:main": None},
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
SAME_EVIDENCE = {"best_accuracy": "closest"}
# Chapters, slides, figures or test_claims_hold.py read this evidence, but no sentence does.
READ_ELSEWHERE = {
    "recommendation": {"id"},
    "equal_work": {"batch_size", "is_plain"},
    "advice": {"starts_far"},
    "problems": {"pixel_scale", "train_size"},
    "learning": {"p"},
    "arrival": {"ids"},
    "target": {"l2", "method", "momentum", "seeds", "attainable", "needed"},
    "critical_batch": {"fewest_steps"},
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


def said(editions, found):
    return editions[0].text(found.kind, found.verdict, **found.evidence)


@pytest.mark.parametrize(
    ("seconds", "words"), [(0.005, "less than"), (0.015, "little more than"), (0.1, "is more than")]
)
def test_the_solvers_time_is_compared_as_the_table_has_it(editions, seconds, words):
    found = searched(seconds=lambda size: 0.01, optimum_seconds=seconds)["solving"]
    assert f"{words} the advised run" in said(editions, found)


def test_flat_curves_are_not_said_to_jitter(editions):
    found = course(run(), run("Bo", batch_size=100))["oscillation:main"]
    assert (
        said(editions, found) == "Here neither the smallest batch nor the largest jitters at all."
    )


def test_the_answer_names_one_batch_size_unless_the_seeds_leave_a_range(editions):
    sure = said(editions, searched()["recommendation"])
    assert sure.startswith("Use a batch size of 100, ")
    assert sure.endswith("Its test accuracy is 90.00%, and it takes 1.0 seconds.")
    unsure = searched(least_batch_size=10)["recommendation"]
    assert said(editions, unsure).endswith("could also give any size from 10 to 100.")


@pytest.mark.parametrize("fall", [4.6, 2.1])
def test_flattening_does_not_hide_a_run_that_ends_further_away(editions, fall):
    found = flattened(fall, 800, distance=0.66)["flattening:1"]
    assert "further away, at 0.66 against 0.20" in said(editions, found)


@pytest.mark.parametrize(
    ("others", "courses", "ending"),
    [
        (
            [(0.1, -3, 3), (4, 17, 3), (0.1, 0, 0.2)],
            ["short", "thrown past", "arrives"],
            "as well as the small batch: it ends at 0.20.",
        ),
        (
            [(0.1, 1, 3), (4, 17, NAN), (4, 1, 2)],
            ["astray", "diverges", "thrown"],
            "in 1 direction, it ends at 2.0.",
        ),
        ([(0.1, -3, 3), (0.1, 17, 3), (0.1, 9, 2)], ["short", "past", "past"], "ends at 2.0."),
        (
            [(0.1, 0, 0.2), (4, 0, 0.2), (4, 9, NAN)],
            ["arrives", "arrives", "diverges"],
            "diverges.",
        ),
    ],
)
def test_each_path_in_the_valley_is_told_as_it_goes(editions, others, courses, ending):
    found = searched(tables={"valley": valley(*others)})["valley"]
    assert [path["course"] for path in found.evidence["paths"]] == ["arrives", *courses]
    assert said(editions, found).endswith(ending)
    assert editions[1].text("valley", "drawn", **found.evidence).endswith("。")


def test_those_that_arrive_are_named_with_their_batches(editions):
    made = (
        run(distance=falling(1e-9), batch_size=N),
        run("Bo", distance=falling(1e-9), method="saga"),
    )
    found = course(*made)["arrival:main:arrived"]
    assert said(editions, found).endswith("by Ada on the full batch, and by Bo on batches.")


def test_the_fit_and_the_rate_are_those_that_were_put_in():
    found = course(**scaling(by_the_model(150)))
    assert found["critical_batch"].evidence["critical"] == pytest.approx(150, rel=1e-3)
    rate = methods(10 * 0.5 ** (20 * T))["arrival:main:linear"].evidence["rates"]
    assert rate == [{"halving": 0.5, "names": ["Bo"]}]


def test_one_that_is_shown_to_be_behind_is_no_rival_although_a_worse_one_is():
    ends = {"a": [13, 14], "b": [16, 400], "c": [275, 282], "d": [26, 1536]}
    made = [seeds(name, *map(falling, its), key="distance") for name, its in ends.items()]
    found = course(*chain(*made))["closest:main"]
    assert found.verdict == TIE
    assert (found.evidence["rivals"], found.evidence["behind"]) == (["b", "d"], ["c"])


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
    ends = {"a": [7.5, 1.3, 8], "b": [1.9, 1.4, 2.5], "c": [0.3, 0.3, 0.4], "d": [0.3, 0.3, 0.3]}
    made = [seeds(name, *map(falling, its), key="distance") for name, its in ends.items()]
    assert course(*chain(*made))["closest:main"].evidence["tied"] == ["d", "c"]

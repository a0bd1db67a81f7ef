"""On random small problems and settings, each claim follows from the tables by plain arithmetic."""

import json
import math
import random
import re
from dataclasses import replace
from itertools import accumulate
from statistics import mean

import numpy as np
import pytest
from folders import ROOT, Folder
from invented import brief_noise_floor
from problems import blobs
from stages import Computed

from report.support.project import Templates
from report.text.chapters import BUILT_IN
from report.wording.words import Words

SEEDS = range(12)
BADLY_SAID = re.compile(
    r"(?<![\d,.])1 (test |training )?(examples|steps|passes|epochs|pairs|seeds)"
    r"|(?<![\d,.])(?<!batch )([\d.]+%?) to \3(?![\d,%]|\.\d)|\d{5}%|—|\bnan\b|None|[{}]"
)


def random_settings(draw, n, with_floor):
    sizes = sorted(draw.sample([1, 2, 5, 7, 16, 50], 3))
    ratio = draw.choice([0.002, 0.02, 0.2])
    runs = [f"batch_size = {size}, step_size = {size * ratio}" for size in sizes]
    runs.append(f"batch_size = 'full', step_size = {draw.choice([0.3, 3, 1e4])}")
    lengths = draw.choice([[4] * 4, [1, 2, 9, 40]])
    listed = ", ".join(f"{{ {run}, epochs = {e} }}" for run, e in zip(runs, lengths, strict=True))
    studies = {
        "comparison": f"seeds = {draw.randint(2, 4)}",
        "equal_work": f"epochs = {draw.choice([1, 5])}\n"
        + f"seeds = {draw.choice([1, 3])}\n"
        + f"batch_sizes = {json.dumps([*sizes, 'full'])}\n"
        + draw.choice(["", "", "method = 'momentum'", "last_batch = 'keep'", "l2 = 0.3"]),
        "scaling": "batch_sizes = [1, 4, 16]\nmax_steps = 60\nseeds = 2",
    }
    chosen = {name: keys for name, keys in studies.items() if draw.random() < 0.7}
    if draw.random() < 0.6:
        chosen["advice"] = "epochs = [1, 5]"
    if n < 60 and "equal_work" in chosen:
        chosen["flattening"] = "directions = [1, 3]" + ("\nl2 = 0.2" if with_floor else "")
    if with_floor:
        pairs = (f"{{ batch_size = {size}, step_size = {size * ratio} }}" for size in (8, n // 2))
        chosen["noise_floor"] = f"pairs = [{', '.join(pairs)}]"
    return (
        f"[problem]\nl2 = {draw.choice([0.003, 0.03, 0.1])}\n"
        f"[experiments.main]\nlast_batch = '{draw.choice(['keep', 'scale', 'drop'])}'\n"
        f"runs = [{listed}]\n"
        f"[experiments.methods]\nbatch_size = 'full'\nepochs = {draw.choice([30, 150])}\n"
        f"step_size = {draw.choice([0.2, 1, 4])}\nmethod = ['sgd', 'nesterov']\n"
        f"[experiments.growth]\nbatch_size = {sizes[0]}\nstep_size = {sizes[0] * ratio}\n"
        "epochs = 9\n"
        "runs = [{ schedule = 'cosine' }, { final_batch_size = 'full', last_batch = 'scale' },"
        " { method = 'line-search', warmup = 0.2 }]\n"
        "[experiments.tuned]\nbatch_size = 1\nstep_size = 1\nstep_sizes_for = { l2 = 9 }\n"
        f"published_accuracy = {draw.choice([0.5, 1])}\n"
        + "".join(f"[studies.{name}]\n{keys}\n" for name, keys in chosen.items())
    )


class Facts:
    """Facts holds a report's tables as plain lists, and nothing that its findings computed."""

    def __init__(self, report):
        self.rows = {name: list(frame.itertuples()) for name, frame in report.tables.items()}
        self.series = dict(report.analysis.tables.series)
        self.data = report.results.data
        self.runs = [run for run in self.rows["summary"] if not run.recommended]

    def part(self, key):
        experiment, _, part = key.partition(":")
        wanted = {"full": [True], "stochastic": [False]}.get(part, [True, False])
        return [
            run for run in self.runs if run.experiment == experiment and run.full_batch in wanted
        ]

    def ends(self, run, column):
        return [getattr(end, column) for end in self.rows["endings"] if end.id == run.id]

    def stable(self, key):
        return [run for run in self.part(key) if set(self.ends(run, "status")) == {"ok"}]

    def first_seed(self, size):
        """Return the distance at which that batch size ends at equal work."""
        rows = self.rows["equal_work"]
        return next(row.distance for row in rows if row.best and row.batch_size == size)

    def best(self):
        """Return each batch size's mean results at its best step size, from the single trials."""
        best = [row for row in self.rows["equal_work"] if row.best]
        return {
            size: {
                name: mean(getattr(row, name) for row in best if row.batch_size == size)
                for name in ("distance", "test_accuracy", "step_size")
            }
            for size in {row.batch_size for row in best}
        }

    def distances(self):
        return {size: its["distance"] for size, its in self.best().items()}

    def jitter(self, run):
        """Return the mean depth of the dips that are made good again, in the second half."""
        values = self.series[run.id]["test_accuracy"].tolist()
        so_far, to_come = [*accumulate(values, max)], [*accumulate(values[::-1], max)][::-1]
        depths = [min(peaks) - one for one, *peaks in zip(values, so_far, to_come, strict=True)]
        return mean(depths[(len(values) + 1) // 2 :])


def largest_within_a_quarter(distances):
    return max(size for size in distances if distances[size] <= 1.25 * min(distances.values()))


def assert_contest(evidence, values, highest=False):
    assert evidence["value"] == pytest.approx((max if highest else min)(values.values()))
    assert values[evidence["best"]] == pytest.approx(evidence["value"])
    if len(values) > 1:
        assert sorted([*evidence["tied"], *evidence["behind"]]) == sorted(values)
        assert evidence["rival_values"] == pytest.approx(
            [values[one] for one in evidence["rivals"]]
        )
        assert evidence["behind_values"] == pytest.approx(
            [values[one] for one in evidence["behind"]]
        )


def recommendation(facts, subject, verdict, evidence):
    last = facts.rows["summary"][-1]
    assert last.recommended == (verdict == "recommended")
    if last.recommended:
        assert (last.batch_size, last.step_size) == (evidence["batch_size"], evidence["step_size"])
        trials = {(r.batch_size, r.step_size, r.seed): r for r in facts.rows["equal_work"]}
        trial = trials[last.batch_size, last.step_size, 0]
        assert (last.steps, last.test_accuracy) == (trial.steps, trial.test_accuracy)
        assert last.distance == pytest.approx(trial.distance, rel=1e-9)
        size = largest_within_a_quarter(facts.distances())
        assert evidence["least_batch_size"] <= size == last.batch_size
        assert evidence["greatest_batch_size"] >= size
        for name, value in facts.best()[size].items():
            assert evidence[name] == pytest.approx(value)
    elif verdict == "from runs":
        distances = {r.batch_size: mean(facts.ends(r, "distance")) for r in facts.stable("main")}
        assert len({run.epochs for run in facts.stable("main")}) == 1
        assert evidence["batch_size"] == largest_within_a_quarter(distances)
        assert evidence["distance"] == pytest.approx(distances[evidence["batch_size"]])


def equal_work(facts, subject, verdict, evidence):
    by_cell, distances = {}, facts.distances()
    for row in facts.rows["equal_work"]:
        by_cell.setdefault((row.batch_size, row.step_size), []).append(row.distance)
    for size, its in facts.best().items():
        for factor in (0.5, 2):
            assert not mean(by_cell[size, factor * its["step_size"]]) < its["distance"] - 1e-9
    near = sorted(size for size in distances if distances[size] <= 1.25 * min(distances.values()))
    assert evidence["near"] == near
    assert (verdict == "largest") == (near[-1] == facts.runs[0].train_size)
    larger = [distances[size] for size in sorted(distances) if size > near[-1]]
    assert evidence["larger_distances"] == pytest.approx(larger)


def criterion(facts, subject, verdict, evidence):
    best, size = facts.best(), largest_within_a_quarter(facts.distances())
    if verdict == "accuracy is blind":
        chosen, other = best[size], best[round(size * evidence["times"])]
        assert other["distance"] / chosen["distance"] == pytest.approx(evidence["further"])
        assert chosen["test_accuracy"] - other["test_accuracy"] == pytest.approx(evidence["loss"])
        assert (evidence["further"] >= 2, evidence["loss"] < 0.005) == (True, True)


def reason(facts, subject, verdict, evidence):
    (answer,), best = facts.rows["equal_work_setup"], facts.best()
    larger = min((size for size in best if size > answer.batch_size), default=None)
    assert (verdict == "no limit") == (larger is None)
    if verdict == "curvature":
        limit = (2 if answer.method == "sgd" else 2 * 1.9) / answer.sharpness_optimum
        assert answer.step_size * larger / answer.batch_size > limit
    elif verdict == "proved":
        plain, *flat = facts.rows["flattening"]
        [row] = (row for row in flat if plain.sharpness / row.sharpness == evidence["fall"])
        assert row.batch_size == evidence["growth"] * plain.batch_size > plain.batch_size
        assert row.distance <= 1.25 * plain.distance


def equal_work_seconds(facts, subject, verdict, evidence):
    column = "numpy_seconds" if evidence["in_numpy"] else "train_seconds"
    times = {row.batch_size: getattr(row, column) for row in facts.rows["equal_work_best"]}
    assert evidence["factor"] == times[min(times)] / times[evidence["batch_size"]]
    assert (verdict == "faster") == (evidence["factor"] > 1.5)


def flattening(facts, subject, verdict, evidence):
    plain, *flat = facts.rows["flattening"]
    [row] = (row for row in flat if row.directions == int(subject))
    assert (evidence["before"], evidence["after"]) == (plain.batch_size, row.batch_size)
    assert evidence["is_worse"] == (row.distance > 1.25 * plain.distance)
    assert evidence["fall"] == plain.sharpness / row.sharpness
    miss = row.batch_size / min(row.predicted_batch_size, plain.train_size)
    assert {
        "holds": 0.5 <= miss <= 2 and row.batch_size > plain.batch_size,
        "nothing": evidence["fall"] < 2,
        "no room": 2 * plain.batch_size > plain.train_size,
        "grows more": miss > 2,
        "grows less": miss <= 0.5,
        "too close to call": any(r.least_batch_size < r.greatest_batch_size for r in (plain, row)),
        "shows nothing": max(plain.least_distance, row.least_distance) >= 0.8 * plain.start,
    }[verdict]


def unlike(facts, subject, verdict, evidence):
    (answer,) = facts.rows["equal_work_setup"]
    assert evidence["differing"] == ["l2"]
    assert facts.rows[subject][0].l2 != answer.l2


def centring(facts, subject, verdict, evidence):
    plain, *flat = facts.rows["flattening"]
    x = np.column_stack([facts.data.train_x / plain.pixel_scale, np.ones(plain.train_size)])
    sharpest = np.linalg.eigvalsh(x.T @ x / len(x))[-1] + facts.data.n_classes * plain.l2
    assert evidence["share"] == pytest.approx(np.sum(x.mean(axis=0)[:-1] ** 2) / sharpest, 1e-3)
    assert verdict != "helps" or max(row.batch_size for row in flat) >= 2 * plain.batch_size


def valley(facts, subject, verdict, evidence):
    paths = {}
    for point in facts.rows["valley"]:
        paths.setdefault(point.run, []).append(point)
        assert math.hypot(point.along, point.across) <= point.distance * (1 + 1e-9)
    first, same, longer, flat = (path[-1] for path in paths.values())
    assert same.step_size == first.step_size
    assert longer.step_size / longer.batch_size == pytest.approx(first.step_size / first.batch_size)
    assert (flat.batch_size, flat.step_size) == (same.batch_size, longer.step_size)
    for told, path in zip(evidence["paths"], paths.values(), strict=True):
        assert told["distance"] == path[-1].distance
        assert (told["course"] == "arrives") == (path[-1].distance <= 1.5 * first.distance)
        assert told["course"] != "short" or max(point.along for point in path) < 0


def one_ratio(facts, subject, verdict, evidence):
    for row in facts.rows["one_ratio"]:
        assert row.step_size / row.batch_size == pytest.approx(evidence["ratio"])
    ends = {row.batch_size: row.distance for row in facts.rows["one_ratio"]}
    assert ends[evidence["sizes"][0]] == pytest.approx(facts.first_seed(evidence["sizes"][0]))


def advised(facts, method, epochs):
    """Work out the advised batch size from the trials."""
    rows = [row for row in facts.rows["advice_trials"] if row.best]
    own = [row for row in rows if (row.method, row.epochs) == (method, epochs)]
    return largest_within_a_quarter({row.batch_size: row.distance for row in own})


def advice(facts, subject, verdict, evidence):
    sizes = [advised(facts, subject, epochs) for epochs in evidence.get("epochs", ())]
    assert sizes == evidence.get("sizes", [])
    assert (verdict == "grows") == (len(set(sizes)) > 1 and sizes == sorted(sizes))


def problems(facts, subject, verdict, evidence):
    setups = [
        *facts.runs,
        *facts.rows.get("equal_work_setup", []),
        *facts.rows.get("advice_setup", []),
        *facts.rows.get("flattening", []),
    ]
    assert (verdict == "one") == (len({row.l2 for row in setups}) == 1)


def best_accuracy(facts, subject, verdict, evidence):
    ends = {run.group: facts.ends(run, "test_accuracy") for run in facts.stable(subject)}
    assert_contest(evidence, {name: mean(values) for name, values in ends.items()}, highest=True)
    tests = [row for row in facts.rows["comparisons"] if row.experiment == subject][1:]
    if tests:
        level = 0.05 / math.comb(len(ends), 2)
        assert set(evidence["behind"]) == {row.second for row in tests if row.p < level}
        for name in evidence["always_lower"]:
            assert max(ends[name]) < min(ends[evidence["best"]])
    if verdict == "equally good":
        assert evidence["value"] - evidence["tied_value"] < 0.005


def closest(facts, subject, verdict, evidence):
    runs = facts.stable(subject)
    assert_contest(evidence, {run.group: mean(facts.ends(run, "distance")) for run in runs})
    is_unequal = len({run.epochs for run in facts.part(subject)}) > 1
    assert (verdict == "unequal work") == (is_unequal and len(runs) > 1)


def accuracy(facts, subject, verdict, evidence):
    [run] = (run for run in facts.runs if run.id == subject)
    assert (verdict == "diverged") == (run.status == "diverged")
    if verdict != "diverged":
        values = facts.series[run.id]["test_accuracy"].tolist()
        falls = [peak - one for one, peak in zip(values, accumulate(values, max), strict=True)]
        assert (evidence["final"], evidence["peak"]) == (values[-1], max(values))
        assert evidence["deepest"] == pytest.approx(max(falls))
        assert max(falls[evidence["last_dip"] + 1 :], default=0) <= 0.005 + 1e-9
        assert (verdict == "steady") == (max(falls) <= 0.005 + 1e-9)


def oscillation(facts, subject, verdict, evidence):
    runs = [run for run in facts.stable(subject) if math.isnan(run.final_batch_size)]
    small, large = (
        mean(facts.jitter(run) for run in runs if run.batch_size == end(r.batch_size for r in runs))
        for end in (min, max)
    )
    assert (evidence["small_value"], evidence["large_value"]) == pytest.approx((small, large))
    assert {"smaller": small > 2 * large, "larger": large > 2 * small}.get(verdict, True)


def lag(facts, subject, verdict, evidence):
    rows = [row for row in facts.rows["groups"] if row.experiment == subject]
    start = facts.series[rows[0].id]["distance"][0]
    assert evidence["shortfall"] == max(abs(r.optimum_accuracy - r.test_accuracy) for r in rows)
    assert evidence["share"] == min(row.distance for row in rows) / start >= 0.1


def step_sizes(facts, subject, verdict, evidence):
    assert evidence["chosen_for"] == ["l2 = 9"]
    assert all(run.tuned for run in facts.part(subject))


def unsettled(facts, subject, verdict, evidence):
    for run in (run for run in facts.part(subject) if run.group in evidence["names"]):
        late = facts.series[run.id]["test_accuracy"][3 * run.steps // 4 :]
        assert run.tuned
        assert np.ptp(late) > 0.05 or run.train_loss > math.log(facts.data.n_classes)


def replications(facts, subject, verdict, evidence):
    runs = [run for run in facts.runs if run.published_accuracy > 0]
    same = sum(abs(run.test_accuracy - run.published_accuracy) < 1e-4 for run in runs)
    assert (evidence["total"], evidence["reproduced"]) == (len(runs), same)
    assert evidence["differ"] + evidence["sensitive"] == len(runs) - same


def final_accuracy(facts, subject, verdict, evidence, column="test_accuracy"):
    means = [mean(facts.ends(run, column)) for run in facts.stable(subject)]
    assert (evidence["low"], evidence["high"]) == pytest.approx((min(means), max(means)))


def final_distance(facts, subject, verdict, evidence):
    final_accuracy(facts, subject, verdict, evidence, "distance")
    for run in facts.stable(subject):
        distances = facts.series[run.id]["distance"].tolist()
        if run.group in evidence["closing"]:
            assert distances[-1] < distances[3 * run.steps // 4]


def left_out(facts, subject, verdict, evidence):
    stable = [run.group for run in facts.stable(subject)]
    assert evidence["names"] == [
        run.group for run in facts.part(subject) if run.group not in stable
    ]


def last_batch(facts, subject, verdict, evidence):
    assert evidence["rest"] == facts.runs[0].train_size % evidence["batch_size"]
    assert evidence["weight"] == evidence["batch_size"] / evidence["rest"] >= 4
    assert all(run.last_batch == "keep" for run in facts.runs if run.id in evidence.get("ids", ()))


def learning(facts, subject, verdict, evidence):
    lead = evidence["optimum_accuracy"] - evidence["commonest_accuracy"]
    assert evidence["optimum_accuracy"] == facts.rows["optimum"][0].test_accuracy
    assert {"learns": lead > 0, "nothing": lead < 0.05, "too few": evidence["p"] >= 0.05}[verdict]


def solving(facts, subject, verdict, evidence):
    (answer,) = facts.rows["equal_work_setup"]
    run, optimum = facts.best()[answer.batch_size], facts.rows["optimum"]
    (solved,) = (row for row in optimum if row.l2 == answer.l2)
    assert solved.certified and solved.seconds <= 2 * evidence["seconds"] + 0.1
    assert evidence["optimum_accuracy"] == solved.test_accuracy
    assert evidence["test_accuracy"] == pytest.approx(run["test_accuracy"])


def balance(facts, subject, verdict, evidence):
    pair = evidence["test_accuracy"], evidence["balanced_accuracy"]
    rows = facts.rows["groups" if evidence["name"] else "optimum"]
    assert pair in [(row.test_accuracy, row.balanced_accuracy) for row in rows]
    assert abs(pair[0] - pair[1]) > 0.005 and evidence["smallest"] < evidence["largest"]


def arrival(facts, subject, verdict, evidence):
    halvings = {name: one["halving"] for one in evidence.get("rates", ()) for name in one["names"]}
    for run in (
        run for run in facts.part(subject.partition(":")[0]) if run.group in evidence["names"]
    ):
        distances = [d for d in facts.series[run.id]["distance"] if d > 1e-6]
        if verdict == "arrived":
            assert run.distance < 1e-4
        elif verdict == "unstable":
            assert run.distance > distances[0]
        elif verdict == "linear" and len(distances) > run.steps:
            tenth = run.steps // 10
            falls = [
                math.log2(distances[-1 - tenth * (k + 1)] / distances[-1 - tenth * k])
                for k in range(4)
            ]
            assert min(falls) > 0
            assert tenth / mean(falls[:2]) == pytest.approx(halvings[run.group], rel=0.25)


def growth(facts, subject, verdict, evidence):
    decaying, growing, _ = facts.part(subject)
    ratio = growing.distance / decaying.distance
    assert verdict == ("replaces" if ratio <= 1.25 else "nearly" if ratio <= 2 else "falls short")
    assert (evidence["steps"], evidence["decaying_steps"]) == (growing.steps, decaying.steps)


def confusion(facts, subject, verdict, evidence):
    counts = [row.count for row in facts.rows["confusion"] if row.label != row.prediction]
    top = [one["count"] for one in evidence["top"]]
    assert (evidence["wrong"], top) == (sum(counts), sorted(counts, reverse=True)[:2])
    assert not top or len(top) + evidence["as_common"] == sum(count >= top[-1] for count in counts)


def target(facts, subject, verdict, evidence):
    missed = {row.batch_size for row in facts.rows["scaling"] if math.isnan(row.steps)}
    assert evidence["missed"] == sorted(missed)
    assert verdict == "trivial" or (verdict == "all") == (not missed)


def floor(facts, subject, verdict, evidence):
    drawn = [row for row in facts.rows["noise_floor"] if row.sampling == "replacement"]
    assert (verdict == "agrees") == all(abs(r.measured / r.predicted - 1) <= 0.15 for r in drawn)


def floor_reshuffle(facts, subject, verdict, evidence):
    drawn, shuffled = facts.rows["noise_floor"][::2], facts.rows["noise_floor"][1::2]
    shares = [two.measured / one.measured for one, two in zip(drawn, shuffled, strict=True)]
    assert (evidence["least"], evidence["greatest"]) == pytest.approx((min(shares), max(shares)))
    assert verdict != "lower" or max(shares) < 1


def floor_ratio(facts, subject, verdict, evidence):
    first, second = (row.measured for row in facts.rows["noise_floor"][::2])
    assert (verdict == "shared") == (1 / 1.15 <= first / second <= 1.15)


CHECKS = [
    recommendation, equal_work, criterion, reason, equal_work_seconds, flattening, centring, valley,
    unlike, one_ratio, advice, problems, best_accuracy, closest, accuracy, oscillation, lag,
    step_sizes, unsettled, replications, final_accuracy, final_distance, left_out, last_batch,
    learning, arrival, growth, confusion, target, floor, floor_reshuffle, floor_ratio, solving,
    balance,
]  # fmt: skip


def random_report(seed, folder):
    draw = random.Random(seed)
    with_floor = seed % 6 == 0
    n = 48 if with_floor else draw.choice([12, 33, 51, 101, 257])
    shape = draw.choice([2, 30, 200]), 16, draw.choice([2, 3, 10])
    data = blobs(n, *shape, seed=seed, noise=draw.choice([20, 100, 1000]))
    if seed % 4 == 3:  # the classes are uneven, and the commonest has many mistakes
        data = replace(data, test_y=np.where(np.arange(shape[0]) % 2, data.test_y, 0))
    folder.save(data)
    folder.settings(random_settings(draw, n, with_floor))
    with brief_noise_floor():
        return Computed(folder)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Return the random reports, each with its facts."""
    root = tmp_path_factory.mktemp("random")
    computed = [random_report(seed, Folder(root / str(seed))) for seed in SEEDS]
    return [(report, Facts(report)) for report in computed]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_a_claim_follows_from_the_tables(reports, check):
    checked = 0
    for report, facts in reports:
        for found in report.findings.values():
            if found.kind == check.__name__ and found.verdict != "none":
                check(facts, found.id.partition(":")[2], found.verdict, found.evidence)
                checked += 1
    assert checked


def test_every_kind_that_the_main_text_says_has_a_check():
    names = [*BUILT_IN[: BUILT_IN.index("conclusion") + 1], "_runs", "_problem", "_map"]
    texts = ((ROOT / "templates/en" / f"{name}.md").read_text("utf-8") for name in names)
    deferred = re.compile(r"(?ms)^\{% call later\(\) %\}.*")
    said = {kind for text in texts for kind in re.findall(r'say\("(\w+)', deferred.sub("", text))}
    assert "valley" in said
    assert said <= {check.__name__ for check in CHECKS}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_sentence_is_well_formed(reports, language):
    words = Words(Templates(reports[0][0].project), language)
    for report, _ in reports:
        for found in report.findings.values():
            text = words.text(found.kind, found.verdict, **found.evidence)
            assert not BADLY_SAID.search(text), text

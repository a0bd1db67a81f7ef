"""On random small problems and settings, each claim follows from the tables by plain arithmetic."""

import json
import math
import random
import re
from statistics import mean

import pytest
from folders import Folder
from invented import brief_noise_floor
from problems import blobs
from stages import Computed

from report.support.project import Templates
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
        + f"batch_sizes = {json.dumps([*sizes, 'full'])}\n"
        + draw.choice(["", "", "method = 'momentum'", "last_batch = 'keep'", "l2 = 0.3"]),
        "scaling": "batch_sizes = [1, 4, 16]\nmax_steps = 60\nseeds = 2",
    }
    chosen = {name: keys for name, keys in studies.items() if draw.random() < 0.7}
    if draw.random() < 0.6:
        chosen["advice"] = "epochs = [1, 5]"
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
        + "".join(f"[studies.{name}]\n{keys}\n" for name, keys in chosen.items())
    )


class Facts:
    """Facts holds a report's tables as plain lists, and nothing that its findings computed."""

    def __init__(self, report):
        self.rows = {name: list(frame.itertuples()) for name, frame in report.tables.items()}
        self.series = dict(report.analysis.tables.series)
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

    def at_equal_work(self, runs):
        """Return each run's mean distance after as many examples as the shortest has seen."""
        examples = min(max(self.series[run.id]["examples"]) for run in runs)
        found = {}
        for run in runs:
            series = self.series[run.id]
            step = sum(seen <= examples for seen in series["examples"]) - 1
            at_end = step == run.steps
            found[run] = mean(self.ends(run, "distance")) if at_end else series["distance"][step]
        return found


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
    assert last.recommended == (verdict in ("recommended", "smallest", "largest"))
    if last.recommended:
        assert (last.batch_size, last.step_size) == (evidence["batch_size"], evidence["step_size"])
        trials = {(r.batch_size, r.step_size, r.seed): r for r in facts.rows["equal_work"]}
        trial = trials[last.batch_size, last.step_size, 0]
        assert (last.steps, last.test_accuracy) == (trial.steps, trial.test_accuracy)
        assert last.distance == pytest.approx(trial.distance, rel=1e-9)
    elif verdict == "from runs":
        distances = {}
        for run, distance in facts.at_equal_work(facts.stable("main")).items():
            distances[run.batch_size] = min(distance, distances.get(run.batch_size, math.inf))
        assert evidence["batch_size"] == largest_within_a_quarter(distances)
        assert evidence["distance"] == pytest.approx(distances[evidence["batch_size"]])


def equal_work(facts, subject, verdict, evidence):
    by_cell, distances = {}, {}
    for row in facts.rows["equal_work"]:
        by_cell.setdefault((row.batch_size, row.step_size), []).append(row.distance)
    for row in facts.rows["equal_work_best"]:
        distances[row.batch_size] = mean(by_cell[row.batch_size, row.step_size])
        for factor in (0.5, 2):
            assert not mean(by_cell[row.batch_size, factor * row.step_size]) < row.distance - 1e-12
    assert evidence["nearest_distance"] == pytest.approx(min(distances.values()))
    if verdict != "no progress":
        chosen = largest_within_a_quarter(distances)
        assert (evidence["batch_size"], evidence["distance"]) == (
            chosen,
            pytest.approx(distances[chosen]),
        )
        assert evidence["larger"] == min(
            (size for size in distances if size > chosen), default=None
        )
        assert verdict == {max(distances): "largest", min(distances): "smallest"}.get(
            chosen, "middle"
        )


def advised(facts, method, epochs):
    """Work out the advised batch size from all the trials."""
    distances = {}
    for row in facts.rows["advice_trials"]:
        if (row.method, row.epochs) == (method, epochs) and not math.isnan(row.distance):
            distances[row.batch_size] = min(row.distance, distances.get(row.batch_size, math.inf))
    return largest_within_a_quarter(distances)


def advice(facts, subject, verdict, evidence):
    sizes = [advised(facts, subject, epochs) for epochs in evidence.get("epochs", ())]
    assert sizes == evidence.get("sizes", [])
    assert (verdict == "grows") == (len(set(sizes)) > 1 and sizes == sorted(sizes))


def other_cases(facts, subject, verdict, evidence):
    for case in evidence["cases"]:
        assert any(
            (row.batch_size, row.step_size) == (case["batch_size"], case["step_size"])
            for row in facts.rows["advice"]
            if case["method"] in (None, row.method) and case["epochs"] == row.epochs
        )


def rule(facts, subject, verdict, evidence):
    (setup,), holds = facts.rows["advice_setup"], []
    for row in facts.rows["advice"]:
        if row.method == "sgd" and row.least_distance < 0.8 * setup.start:
            low, high = sorted([row.rule_start, row.rule_optimum])
            holds.append(min(low, setup.train_size) / 2 <= row.batch_size <= 2 * max(high, 1))
    assert verdict == ("no progress" if not holds else "holds" if all(holds) else "misses")


def crossing(facts, subject, verdict, evidence):
    (setup,), smallest = facts.rows["equal_work_setup"], facts.rows["equal_work_best"][0]
    product = 2 if setup.method == "sgd" else 2 * 1.9
    ratio = smallest.step_size / smallest.batch_size
    sizes = [product / h / ratio for h in (setup.sharpness_start, setup.sharpness_optimum)]
    assert [evidence["low"], evidence["high"]] == pytest.approx(sorted(sizes))
    assert (verdict == "beyond") == (evidence["batch_size"] > 2 * max(sizes))


def one_ratio(facts, subject, verdict, evidence):
    for row in facts.rows["one_ratio"]:
        assert row.step_size / row.batch_size == pytest.approx(evidence["ratio"])
    ends = {row.batch_size: row.distance for row in facts.rows["one_ratio"]}
    assert ends[evidence["sizes"][0]] == pytest.approx(facts.first_seed(evidence["sizes"][0]))


def problems(facts, subject, verdict, evidence):
    setups = [
        *facts.runs,
        *facts.rows.get("equal_work_setup", []),
        *facts.rows.get("advice_setup", []),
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
    distances = facts.at_equal_work(facts.stable(subject))
    assert_contest(evidence, {run.group: distance for run, distance in distances.items()})


def soonest(facts, subject, verdict, evidence):
    experiment, cost = subject.split(":")
    costs = {}
    for run in facts.stable(experiment):
        series = facts.series[run.id]
        for spent, accuracy in zip(series[cost], series["test_accuracy"], strict=True):
            if accuracy >= evidence["level"] - 1e-12:
                costs.setdefault(run.group, spent)
    assert_contest(evidence, costs)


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


def setup(facts, subject, verdict, evidence):
    assert (verdict == "unequal work") == (len({run.epochs for run in facts.part(subject)}) > 1)


def coincide(facts, subject, verdict, evidence):
    runs = [run for run in facts.part(subject.split(":")[0]) if run.group in evidence["names"]]
    for run in runs:
        shared = run.step_size / run.batch_size if verdict == "examples" else run.step_size
        assert shared == pytest.approx(evidence["value"])


def last_batch(facts, subject, verdict, evidence):
    assert evidence["rest"] == facts.runs[0].train_size % evidence["batch_size"]
    assert evidence["weight"] == evidence["batch_size"] / evidence["rest"] >= 4
    assert all(run.last_batch == "keep" for run in facts.runs if run.id in evidence.get("ids", ()))


def learning(facts, subject, verdict, evidence):
    lead = evidence["optimum_accuracy"] - evidence["commonest_accuracy"]
    assert evidence["optimum_accuracy"] == facts.rows["optimum"][0].test_accuracy
    assert {"learns": lead > 0, "nothing": lead < 0.05, "too few": evidence["p"] >= 0.05}[verdict]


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


def budget(facts, subject, verdict, evidence):
    costs = {}
    for row in facts.rows["scaling"]:
        costs.setdefault(row.batch_size, []).append(getattr(row, subject))
    assert_contest(
        evidence, {size: mean(its) for size, its in costs.items() if not math.isnan(sum(its))}
    )


def floor(facts, subject, verdict, evidence):
    drawn = [row for row in facts.rows["noise_floor"] if row.sampling == "replacement"]
    assert (verdict == "agrees") == all(abs(r.measured / r.predicted - 1) <= 0.15 for r in drawn)


def floor_ratio(facts, subject, verdict, evidence):
    first, second = (row.measured for row in facts.rows["noise_floor"][::2])
    assert (verdict == "shared") == (1 / 1.15 <= first / second <= 1.15)


CHECKS = [
    recommendation, equal_work, problems, best_accuracy, closest, soonest, final_accuracy,
    final_distance, left_out, setup, coincide, last_batch, learning, arrival, confusion, target,
    budget, floor, floor_ratio, advice, other_cases, rule, crossing, one_ratio, growth,
]  # fmt: skip


def random_report(seed, folder):
    draw = random.Random(seed)
    with_floor = seed % 6 == 0
    n = 48 if with_floor else draw.choice([12, 33, 51, 101, 257])
    shape = draw.choice([2, 30, 200]), 16, draw.choice([2, 3, 10])
    folder.save(blobs(n, *shape, seed=seed, noise=draw.choice([20, 100, 1000])))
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


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_sentence_is_well_formed(reports, language):
    words = Words(Templates(reports[0][0].project), language)
    for report, _ in reports:
        for found in report.findings.values():
            text = words.text(found.kind, found.verdict, **found.evidence)
            assert not BADLY_SAID.search(text), text

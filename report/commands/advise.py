"""The command `advise` searches for the batch size for one budget and method, and prints it."""

from collections.abc import Iterator, Sequence

from mnistreg import Dataset, Settings
from mnistreg.data.errors import in_toml
from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, no_choice_of_batch
from mnistreg.settings import DEFAULT_L2, VALID, Problem

from .. import studies
from ..config.keys import PROBLEM_KEYS
from ..config.overrides import Override
from ..config.reading import load_data, read
from ..config.schema import Config
from ..findings.runs import uneven
from ..runs import executors
from ..runs.experiments import Results
from ..runs.result_cache import Cache
from ..runs.runner import Runner
from ..studies import search
from ..studies.search.keys import AdviceKeys, Case, Searches
from ..support import terminal
from ..support.errors import InputError
from ..support.files import locked
from ..support.migration import migrate
from ..support.project import Project, Templates
from ..tables import ResultTables
from ..wording.data_description import describe
from ..wording.words import Words


def advise(project: Project, epochs: int, method: str | None) -> None:
    config = read(project.config_file, studies.SCHEMA, project.overrides, needs_runs=False)
    keys = _keys(project, config, epochs, method or DEFAULT_METHOD)
    data = load_data(project, config)
    terminal.say(describe(data))
    problem, doubts = keys.problem(data), [doubt.message for doubt in data.doubts]
    for line in (
        *doubts,
        *_ignored_overrides(project.overrides),
        *_other_problems(config, problem),
    ):
        terminal.complain(line)
    if problem.train_size == 1:
        raise InputError("With one training example, there is only one batch size.")

    case = _case(project, config, keys, data)
    with locked(project.cache):
        migrate(project)
        cache = Cache(project.cache / "results", data, force=False)
        runner = Runner(cache, executors.here(data, keys.typical_runs()))
        found = search.search([case], Results(data), runner)[case]
        tables = ResultTables(search.answer_tables(found, "advice", runner, times_all=False), {})
    words = Words(Templates(project), "en")
    findings = {one.id: one for one in search.findings.find(tables)}
    if not found.has_answer:
        raise InputError(findings["recommendation"].with_fix(words))

    terminal.say(f"\nWith l2 = {problem.l2:g}, after {found.advice.trials} trials:")
    sizes = {row.batch_size: row for row in tables.rows("equal_work_best")}
    balance = uneven(sizes[found.advice.batch_size], data.test_y, "that run")
    others = map(findings.get, ("solving", "criterion", "reason"))
    for one in filter(None, [findings["recommendation"], balance, *others]):
        terminal.say(one.with_fix(words))
    if "solving" in findings:
        terminal.say("\nTo get the optimum as a file, build the report with --set model=true.")
    in_file = read(project.config_file, studies.SCHEMA, needs_runs=False).problem
    line = _line(found.advice.settings, Problem(**in_file.given()).problem(data))
    terminal.say(f"\nTo run it, paste this into an experiment's runs:\n  {line},")


def _case(project: Project, config: Config, keys: AdviceKeys, data: Dataset) -> Case:
    """Return the search. If the report asks the same question, it is the report's own."""
    of_report = studies.plan(project.folder, config, data)[0].get("search")
    searches = of_report or Searches.of({"advice": keys})
    assert isinstance(searches, Searches)
    return searches.model_copy(update={"advice": keys}).advised(data)[0]


def _keys(project: Project, config: Config, epochs: int, method: str) -> AdviceKeys:
    """Take all other keys from `[studies.advice]`, so that the answer is the report's."""
    if not VALID["method"].accepts(method):
        raise InputError(f"--method must be {VALID['method'].wanted}, not {method!r}.")
    if refusal := no_choice_of_batch(method):
        raise InputError(refusal)
    given = config.studies.advice or AdviceKeys()
    keys = given.model_copy(update={"epochs": [epochs], "method": [method]})
    keys = keys.completed(config.problem, project.folder)
    if keys.l2 == 0:
        raise InputError(
            "With no penalty there may be no optimum to get near, and so no advice. "
            f"Set l2 above 0 under [problem], or add --set problem.l2={DEFAULT_L2}."
        )
    return keys


def _ignored_overrides(overrides: Sequence[str]) -> Iterator[str]:
    for override in map(Override.parse, overrides):
        match override.names:
            case ("studies", "advice", "epochs" | "method" as flag, *_):
                yield f"--set {override.key} changes nothing here. Use --{flag}."
            case ("data" | "problem", *_) | ("studies", "advice" | "equal_work", *_):
                pass
            case _:
                yield f"--set {override.key} changes nothing here."


def _other_problems(config: Config, problem: Problem) -> Iterator[str]:
    """Warn if the first experiment sets a problem of its own, as the advice is for `[problem]`."""
    grids = [lists for first in [*config.experiments.values()][:1] for lists, _ in first.lists()]
    for key in PROBLEM_KEYS:
        own = {value for lists in grids for value in lists.get(key, ())}
        used = getattr(problem, key)
        if own - {used}:
            yield (
                f"The advice is for {key} = {used:g}, but the first experiment sets another. "
                f"For that one, add --set problem.{key}={max(own - {used}):g}."
            )


def _line(settings: Settings, in_file: Problem) -> str:
    """Write a run as TOML, with each key that it would not get from a default or `[problem]`."""
    names = "batch_size", "step_size", "epochs", "schedule"
    keys: dict[str, object] = {name: getattr(settings, name) for name in names}
    if settings.batch_size == settings.train_size:
        keys["batch_size"] = "full"
    if settings.method != DEFAULT_METHOD:
        keys = {"method": settings.method_as_written, **keys}
    usual = Settings(batch_size=1, step_size=1, **vars(in_file))
    for name in ("last_batch", *METHOD_OPTIONS, *PROBLEM_KEYS):
        if getattr(settings, name) != getattr(usual, name):
            keys[name] = getattr(settings, name)
    pairs = (f"{name} = {in_toml(value)}" for name, value in keys.items())
    return f"{{ {', '.join(pairs)} }}"

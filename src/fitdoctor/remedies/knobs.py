"""Changes of the model's own parameters: one knob, a search's range, or a booster's all at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.engine.grid import Grid
from fitdoctor.engine.recipes import choose_recipe
from fitdoctor.models.given import traits
from fitdoctor.models.given.knobs import Knob, find_knobs
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.searches import Searched, searched_by
from fitdoctor.models.given.structure import parts, prefixed, with_setting
from fitdoctor.models.rivals import MOST_BOOSTED_CLASSES, PORTFOLIO, ROUNDS, first_rounds
from fitdoctor.remedies.change import Change, Kind
from fitdoctor.remedies.search import Contest, Start

KINDS: dict[tuple[str, bool], Kind] = {
    ("complexity", False): "simpler",
    ("complexity", True): "more_complex",
    ("regularization", False): "more_regularization",
    ("regularization", True): "less_regularization",
}
AS_IT_IS = Change("tuning", "Keep the setting")


def single_knobs(start: Start) -> Iterator[Contest]:
    """The first knob is drawn as the validation curve. The others race by their kinds."""
    problem, named = start.study.problem, start.named
    penalty = traits.with_penalty(start.model) if not problem.fit_params else {}
    model = with_setting(start.model, penalty)
    knobs = find_knobs(model, problem.X, problem.y, start.trial.size, named.name if named else "")
    knobs = [*filter(None, [named]), *(k for k in knobs if not named or k.name != named.name)]
    by_kind: dict[Kind, list[list[Change]]] = defaultdict(list)
    waiting: list[Change] = []
    for knob in knobs:
        setting = penalty if knob.name not in start.model.get_params() else {}
        ladder = _ladder(start, knob, setting)
        if knob is not named:
            first = _first_places(start, model, knob, drawn=knob is knobs[0])
            waiting += [change for at, change in enumerate(ladder) if at not in first]
        if knob is knobs[0]:
            yield Contest([ladder], [one for one in waiting if one is not AS_IT_IS], knob)
            continue
        for kind in KINDS.values():
            by_kind[kind] += filter(None, [[one for one in ladder if one.kind == kind]])
    for ladders in filter(None, by_kind.values()):
        yield Contest(ladders, [one for ladder in ladders for one in ladder if one in waiting])


def _ladder(start: Start, knob: Knob, setting: Setting) -> list[Change]:
    flexibility, own = knob.flexibility, knob.current_flexibility
    if flexibility is None or own is None:
        *flexibility_found, own = _training_scores(start, knob)
        flexibility = tuple(flexibility_found)
    ladder = []
    for at, (value, flexible) in enumerate(zip(knob.values, flexibility, strict=True)):
        words = f"Set {knob.short_name} to {_text(value)} (now {_text(knob.current)})"
        words = f"Use Ridge with alpha {_text(value)}" if setting else words
        kind = KINDS[knob.kind, bool(flexible > own)]
        change = Change(kind, words, setting, {knob.name: value}, flexibility=flexible)
        ladder.append(AS_IT_IS if at == knob.place else change)
    return ladder


def _training_scores(start: Start, knob: Knob) -> list[float]:
    """Where the direction is unknown, the model that fits its rows better is the richer."""
    trials = start.trials
    tried = [replace(start.trial, setting=setting, every_metric=False) for setting in knob.settings]
    trials.run(f"Trying {knob.short_name}", (tried, [0]), share=0.1)
    trials.excuse(*tried)  # they run again, and fail there
    return [np.nan_to_num(trials.scores(t, "train")[0], nan=-np.inf) for t in (*tried, start.trial)]


def _first_places(start: Start, model: Any, knob: Knob, *, drawn: bool) -> set[int]:
    """They span both sides, so that a plateau cannot end the search. The rest wait."""
    sweep = choose_recipe(
        Grid(model, (), start.trials.metrics, knob.settings), start.study.problem
    ).sweep
    last, place = len(knob.values) - 1, knob.place or 0
    if sweep.is_nearly_free:
        return set(range(last + 1))
    if knob.unit == "rounds":  # each step outwards costs more than all before
        return {*range(place + 1, -1, -1 if sweep.is_shared else -2), place - 1, place}
    if traits.is_slow(model):
        near = {max(place - 2, 0), min(place + 2, last)}
        far = {end for end in (0, last) if abs(end - place) > 4}
        return near | far | ({0, place // 2} if drawn else set())
    spaced = np.r_[np.linspace(0, place, 4), np.linspace(place, last, 4)].round().astype(int)
    return {*spaced.tolist(), place - 1, place + 1}


def wider_searches(start: Start) -> Iterator[Contest]:
    """A search whose pick lies at the edge of its range is tried with a wider one."""
    problem = start.study.problem
    for prefix, search, searched, upper in edges(start):
        more = searched.beyond(upper)
        inner = getattr(search, "estimator", None)
        size = start.trial.size // 2
        knobs = (
            [] if inner is None else find_knobs(inner, problem.X, problem.y, size, searched.name)
        )
        knob = next((knob for knob in knobs if knob.name == searched.name), None)
        family, grows = "regularization", searched.name != "alpha"
        if knob is not None and knob.flexibility:
            family, grows = knob.kind, max(knob.flexibility) > 0
            if knob.unit in ("neighbours", "leaf rows", "components", "degree"):
                most = max(value for value in knob.values if value is not None)
                more = [value for value in more if value <= most]
        elif inner is not None:
            family = "complexity"
        if max(searched.values) <= 1 and family == "complexity" and upper:  # it may be a share
            more = [value for value in more if value <= 1 or (knob and knob.unit == "gamma")]
        if more:
            name = searched.name.rpartition("__")[2]
            words = f"Widen the search for {name} to {_text(more[-1 if upper else 0])}"
            setting = prefixed(prefix, searched.widened(search, more))
            yield Contest([[Change(KINDS[family, upper == grows], words, setting)]])


def edges(start: Start) -> Iterator[tuple[str, Any, Searched, bool]]:
    """Each searched parameter whose usual pick is an end of its range, and whether the upper."""
    for prefix, part in parts(start.model):
        for searched in searched_by(part):
            pick = start.learned.get(prefix + searched.name, np.nan)
            if pick <= searched.values[0] or pick >= searched.values[-1]:
                yield prefix, part, searched, pick >= searched.values[-1]


def portfolio(start: Start) -> Iterator[Contest]:
    """A few settings that between them suit most tables, each with a ladder of rounds."""
    problem, size = start.study.problem, start.trial.size
    knobs = find_knobs(start.model, problem.X, problem.y, size)
    if not (rounds := next((knob for knob in knobs if knob.unit == "rounds"), None)):
        return
    classes, ladders = len(problem.classes), []
    for tuned in PORTFOLIO[: 1 if classes > MOST_BOOSTED_CLASSES else 3 if classes > 2 else None]:
        if setting := traits.boosting(start.model, tuned):
            ladders.append([_retuned(setting, rounds.name, count) for count in ROUNDS])
    waiting = [change for ladder in ladders for change in ladder[first_rounds(size, classes) :]]
    yield from [Contest(ladders, waiting, keep=2)] * bool(ladders)


def _retuned(setting: Setting, rounds: str, count: int) -> Change:
    first = [f"{name.rpartition('__')[2]}={_text(v)}" for name, v in setting.items()][:2]
    words = f"{count} rounds, {', '.join(first)}, and {len(setting) - 2} more settings"
    # Of counts that tie, the largest is taken: the last fit has more rows than a fold.
    swept = {rounds: count}
    return Change("tuning", f"Retune the boosting: {words}", setting, swept, flexibility=-count)


def _text(value: Any) -> str:
    """A float stays one: max_features=1.0 is every column, and 1 is one."""
    return repr(float(f"{value:.3g}") if isinstance(value, float) else value)

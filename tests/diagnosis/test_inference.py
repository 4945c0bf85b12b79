"""The rules of inference, on planted losses. Nothing here is fitted."""

from dataclasses import replace

import numpy as np
import pytest

from fitdoctor.curves.learning import LearningCurve
from fitdoctor.diagnosis.evidence import Among, Attempt, Evidence
from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.infer import infer
from fitdoctor.problem.metric import Scale
from fitdoctor.stats.folds import Measured, simplest_place
from fitdoctor.stats.jackknife import chance_of_best, interval, selection_bias

FOLDS, BLOCKS = 4, 30
SIZES = np.array([75, 150, 300, 600, 1200])
HARDNESS = np.random.default_rng(0).normal(size=(FOLDS, BLOCKS))  # of the rows, for every model


def jackknife(values):
    return np.r_[values.mean(), (values.sum() - values) / (len(values) - 1)]


def measured(error, noise=0.01, seed=0):
    """With exactly this mean; `noise` is about the standard error of a paired difference."""
    own = np.random.default_rng([seed, round(1e6 * error)]).normal(size=(FOLDS, BLOCKS))
    luck = 0.2 * HARDNESS + noise * np.sqrt(own.size) * own
    return Measured(np.array([jackknife(fold) for fold in error * (1 + luck - luck.mean())]))


def attempt(kind, error, noise=0.01, seed=0, **fields):
    return Attempt(kind, kind, measured(error, noise, seed), 1200, estimator=kind, **fields)


def evidence(*singles, chains=(), falls=0.0, constant=3.0, floor=None, **fields):
    """The given model's error is 1, and falls as rows to the power of `falls`."""
    by_size = {int(size): measured((size / SIZES[-1]) ** -falls, 0.001) for size in SIZES}
    scores = -np.array([error.folds for error in by_size.values()])
    curve = LearningCurve(
        sizes=SIZES,
        validation_scores=scores,
        train_scores=scores[-1] * (0.1 if falls else 1) + 0 * scores,
        scale=Scale("rmse", "RMSE", "RMSE"),
        floor=floor,
    )
    errors = [by_size[SIZES[-1]], *(one.error for one in (*singles, *chains))]
    baseline = measured(constant, 0.001)
    known = {
        "baseline": baseline,
        "leads": tuple((baseline - error).jackknife / constant for error in errors),
        "ceiling": min(errors, key=lambda error: error.value),
    }
    return Evidence(
        rows=2000, units=1600, curve=curve, by_size=by_size, singles=singles, chains=chains,
        **known | fields,
    )  # fmt: skip


def more_rows(found):
    return next(r for r in found.remedies if r.kind == "more_rows" and r.estimator is None)


@pytest.mark.parametrize(
    ("planted", "verdict"),
    [
        (evidence(attempt("more_complex", 0.7)), "high_bias"),
        (evidence(attempt("simpler", 0.7)), "high_variance"),
        (evidence(attempt("more_complex", 1.05), falls=0.25), "high_variance"),
        (evidence(attempt("more_complex", 0.7), falls=0.25), "both"),
        (evidence(attempt("more_complex", 1.02), attempt("simpler", 1.02)), "at_floor"),
        (evidence(attempt("simpler", 1.0), constant=0.995), "no_signal"),
    ],
)
def test_verdicts(planted, verdict):
    assert infer(planted).reading.verdict == verdict


@pytest.mark.parametrize("constant", [3.0, 0.995], ids=["at the floor", "no signal"])
@pytest.mark.parametrize("doubt", [{"ceiling": None}, {"cut_short": True}], ids=str)
def test_to_stop_needs_strong_models_that_ran(constant, doubt):
    planted = evidence(attempt("simpler", 1.0), constant=constant, **doubt)
    assert infer(planted).reading.verdict == "inconclusive"


def test_an_open_verdict_says_what_is_sure():
    found = infer(evidence(attempt("more_complex", 0.7), attempt("simpler", 0.91, noise=0.06)))
    assert found.reading.verdict == "inconclusive"
    assert found.headline.startswith("The model underfits: a more complex setting would help.")
    assert found.headline.endswith("whether it also overfits.")


def test_a_model_behind_the_naive_forecast_is_not_at_the_floor():
    planted = replace(evidence(attempt("simpler", 1.02)), baseline=measured(0.7))
    assert infer(planted).reading.verdict != "at_floor"


def test_no_signal_never_stands_above_a_change_that_beats_a_constant():
    planted = evidence(attempt("simpler", 0.97, 0.002), constant=1.01)
    doubtful = tuple(lead + measured(1.0, 0.04).jackknife - 1 for lead in planted.leads)
    found = infer(replace(planted, leads=tuple(lead * 0.5 for lead in doubtful)))
    assert found.treatment is not None
    assert not found.reading.has_signal
    assert found.reading.verdict == "inconclusive"


def test_a_model_worse_than_a_constant_gets_its_cure():
    found = infer(evidence(attempt("simpler", 0.7, 0.002), constant=0.7))
    assert (found.reading.verdict, found.remedies[0].kind) == ("no_signal", "simpler")
    assert found.treatment.gain.value == pytest.approx(0.3, abs=0.02)
    assert not more_rows(found).recommended


def test_a_free_change_is_taken_when_it_is_probably_better():
    found = infer(evidence(attempt("simpler", 0.96, noise=0.025)))
    assert found.treatment.gain.low < 0 < found.treatment.gain.value
    assert 0.75 < found.treatment.chance < 0.95
    assert infer(evidence(attempt("simpler", 0.99, noise=0.05))).treatment is None


def test_a_small_gain_is_no_alternative_to_a_large_one():
    found = infer(evidence(attempt("more_complex", 0.4), attempt("simpler", 0.985, 0.001)))
    assert found.reading.verdict == "high_bias"
    assert [r.kind for r in found.remedies if r.recommended] == ["more_complex"]


def test_more_rows_take_most_of_a_linear_fits_variance():
    """The variance is half of the error with 1,200 rows, so 0.3 with 2,000 and 0.075 with 8,000."""
    found = infer(evidence(attempt("simpler", 0.5), family="linear"))
    assert more_rows(found).gain.value == pytest.approx(1 - 0.575 / 0.8, abs=0.02)


def test_rows_cost_money_and_need_their_whole_interval():
    for falls in np.linspace(0, 0.3, 13):
        rows = more_rows(infer(evidence(falls=falls)))
        assert not rows.recommended or rows.gain.low > 0
    assert rows.recommended


def test_of_two_that_tie_the_simpler_is_taken():
    plain = attempt("simpler", 0.8)
    blend = replace(plain, kind="other_model", estimator="blend", models=3, is_own=False)
    noise = measured(1e-3).table * np.array([[1], [-1], [1], [-1]]) * 5
    tied = replace(blend, error=Measured(0.999 * plain.error.table + noise))
    assert infer(evidence(plain, chains=(tied,))).treatment.estimator == "simpler"
    found = infer(evidence(plain, chains=(replace(blend, error=measured(0.7)),)))
    assert (found.treatment.estimator, found.own_treatment.estimator) == ("blend", "simpler")


def test_the_steps_add_up_to_the_treatment():
    first = attempt("target_scale", 0.8)
    found = infer(evidence(first, chains=(attempt("more_complex", 0.6, before=first),)))
    gains = [step.gain.value for step in found.treatment.steps]
    assert gains == pytest.approx([0.2, 0.2], abs=0.01)
    assert sum(gains) == pytest.approx(found.treatment.gain.value)
    assert found.remedies[0].gain == found.treatment.gain


@pytest.mark.parametrize("after", [1e-9, 0.01, 50.0])
def test_no_gain_exceeds_the_error(after):
    found = infer(evidence(attempt("simpler", after, noise=0.03), falls=0.5))
    assert all(remedy.gain.high <= found.growth.error.value for remedy in found.remedies)


def test_more_rows_cannot_beat_a_known_noise():
    free, held = (infer(evidence(falls=0.3, floor=floor)).growth for floor in (None, 0.85))
    assert free.forecast.at(8000).value < 0.8
    assert held.error.value - held.gain.of(held.error.value).high >= 0.85 - 1e-4
    assert held.forecast.band([8000, 30_000])[0].min() >= 0.85 - 1e-9


def test_the_table_and_the_slider_read_one_curve():
    found = infer(evidence(falls=0.2))
    forecast = found.growth.forecast
    assert forecast.at(2000).value == pytest.approx(found.growth.error.value)
    shown = vars(forecast.gain(8000, start=2000))
    assert shown == pytest.approx(vars(more_rows(found).gain), rel=1e-4)


def test_a_pick_among_equals_is_no_gain():
    def gain(seed):
        rng = np.random.default_rng(seed)
        errors = tuple(measured(1 + 0.02 * rng.normal(), 0.02, seed) for _ in range(12))
        best = min(errors, key=lambda error: error.value)
        picked = Attempt("simpler", "", best, 1200, picks=(Among(errors),))
        return 1 - best.value, Gains(evidence(picked)).of(picked).share

    raw, corrected = np.mean([gain(seed) for seed in range(30)], axis=0)
    assert raw > 0.025
    assert corrected < 0.45 * raw


def test_a_clear_winner_is_not_marked_down():
    rng = np.random.default_rng(0)
    gains = [jackknife(rng.normal(mean, 1, BLOCKS)) for mean in (0, 0, 0, 5)]
    assert selection_bias(gains) < 0.01


def test_the_jackknife_of_a_mean_gives_students_interval():
    values = np.random.default_rng(0).normal(size=BLOCKS)
    found = interval(jackknife(values))
    margin = 1.699 * values.std(ddof=1) / np.sqrt(BLOCKS)
    assert (found.high - found.low) / 2 == pytest.approx(margin, rel=0.08)


def test_the_best_of_many_leads_is_rarely_a_signal_by_chance():
    rng = np.random.default_rng(0)

    def chance(lead):
        return chance_of_best([jackknife(rng.normal(m, 1, BLOCKS)) for m in (lead, *[0] * 9)])

    assert np.mean([chance(0) < 0.1 for _ in range(600)]) == pytest.approx(0.1, abs=0.04)
    assert chance(1.5) < 0.01
    explodes = np.r_[-1000, rng.normal(1, 1, BLOCKS - 1)]
    assert chance_of_best([jackknife(explodes), jackknife(rng.normal(1.5, 1, BLOCKS))]) < 0.01


def test_the_simplest_within_a_standard_error():
    errors = np.array([[1.5, 1.6, 1.5, 1.4], [1.02, 0.98, 1.06, 0.98], [1.0, 1.02, 0.98, 1.0]])
    assert simplest_place(errors, [1, 2, 3]) == 1
    assert simplest_place(errors, [1, 2, 3], slack=0.001) == 2

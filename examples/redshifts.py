"""Photometric redshifts: diagnose a model, add colours, pick galaxies, and plan telescope time.

    python examples/redshifts.py CATALOGUE.csv

The catalogue needs the magnitudes u, g, r, i, z and the spectroscopic redshift. This query, in
the SQL search of the Sloan Digital Sky Survey's SkyServer, asks for one of the main galaxy sample:

    SELECT TOP 10000
        p.dered_u AS u, p.dered_g AS g, p.dered_r AS r, p.dered_i AS i, p.dered_z AS z,
        s.z AS redshift
    FROM PhotoObj AS p JOIN SpecObj AS s ON s.bestObjID = p.objID
    WHERE s.class = 'GALAXY' AND s.zWarning = 0 AND p.clean = 1 AND p.petroMag_r < 17.77
"""

import sys
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer

import fitdoctor as fd

BANDS = ["u", "g", "r", "i", "z"]
# Made-up seconds per galaxy: the u and z bands need the longest exposures.
EXPOSURES = {"u": 120, "g": 20, "r": 15, "i": 20, "z": 80}
SPECTRUM = 10  # a galaxy's share of a many-fibre exposure, which gives its true redshift
PILOT_ROWS = 600


def nmad(true, predicted):
    """The normalised median absolute deviation of (predicted - true) / (1 + true)."""
    misses = (predicted - true) / (1 + true)
    return 1.4826 * np.median(np.abs(misses - np.median(misses)))


def outlier_share(true, predicted):
    """Deep surveys draw this line at 0.15; for nearby galaxies 0.05 is the more telling one."""
    return np.mean(np.abs(predicted - true) / (1 + true) > 0.05)


SCORING = {
    "RMSE": "rmse",
    "NMAD": make_scorer(nmad, greater_is_better=False),
    "outliers": make_scorer(outlier_share, greater_is_better=False),
}


def measures(model, X, y):
    curve = fd.learning_curve(model, X, y, scoring=SCORING, train_sizes=[1.0])
    return {c.scale.name: c.validation_errors.mean() for c in (curve, *curve.other.values())}


def observe_next(colours, redshift):
    """Each cause of error calls for another kind of observation."""
    found = fd.error_map("boosting", colours, redshift)
    print(found, end="\n\nObserve next\n")
    for segment in found.segments:
        if segment.cause == "few_rows":
            print(f"  Spectra of {segment.more_rows:,} new galaxies where {segment.words}")
        elif segment.cause == "noise":
            print(f"  Deeper images of the {len(segment.rows):,} galaxies where {segment.words}")
    if all(segment.cause != "few_rows" for segment in found.segments):
        print("  Spectra of new galaxies at random: no kind is scarcer than the rest")
    if len(found.suspect_rows):
        print("  Second spectra of these, whose colours point to another redshift:")
        print(found.suspects_frame().head(10).round(3))
    print()


def main(path):
    catalogue = fd.read_table(path).dropna(subset=[*BANDS, "redshift"])
    magnitudes, redshift = catalogue[BANDS], catalogue["redshift"]
    print(fd.diagnose("tree", magnitudes, redshift), end="\n\n")

    # A tree cannot subtract, so colours help it. A linear model has them already.
    colours = magnitudes.assign(
        **{f"{a}-{b}": catalogue[a] - catalogue[b] for a, b in pairwise(BANDS)}
    )
    table = {
        (model, name): measures(model, X, redshift)
        for model in ("linear", "tree", "boosting")
        for name, X in (("magnitudes", magnitudes), ("with colours", colours))
    }
    print(pd.DataFrame(table).T.round(4), end="\n\n")

    observe_next(colours, redshift)

    pilot = catalogue.sample(min(PILOT_ROWS, len(catalogue)), random_state=0)
    prices = {"budget": 8 * 3600, "row_cost": SPECTRUM, "feature_costs": EXPOSURES}
    print(fd.plan("svm", pilot[BANDS], pilot["redshift"], **prices))


if __name__ == "__main__":
    main(sys.argv[1])

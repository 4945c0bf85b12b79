"""The sweeps. A new family is one new file, listed here."""

from fitdoctor.engine.sweeps.base import Sweep
from fitdoctor.engine.sweeps.ensembles import Ensembles
from fitdoctor.engine.sweeps.kernels import Kernels
from fitdoctor.engine.sweeps.lasso import CoordinateDescent
from fitdoctor.engine.sweeps.least_squares import LeastSquares
from fitdoctor.engine.sweeps.neighbours import Neighbours
from fitdoctor.engine.sweeps.polynomial import Polynomial

SHARED: tuple[type[Sweep], ...] = (
    LeastSquares,
    CoordinateDescent,
    Polynomial,
    Neighbours,
    Ensembles,
    Kernels,
)

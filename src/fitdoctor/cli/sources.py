"""Code that gets, from files and modules, what the command line gave to the library."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fitdoctor.cli import parsing
from fitdoctor.cli.options import Reading
from fitdoctor.cli.running import read_options
from fitdoctor.tables import find_column


def table_code(
    file: str, reading: Reading, frame: pd.DataFrame, target: str, dropped: Sequence[str]
) -> str:
    """An expression. A dropped column of text is read as it is, so that it cannot stop the read."""
    options = vars(read_options(reading)).copy()
    forced = [
        find_column(frame.columns, name) for kind in ("numbers", "dates") for name in options[kind]
    ]
    texts = [
        name for name in dropped if frame[name].dtype.kind not in "biuf" and name not in forced
    ]
    options["categories"] = [*options["categories"], *texts]
    given = "".join(f", {key}={one!r}" for key, one in options.items() if one not in (None, (), []))
    return f"fd.read_table({file!r}{given}).dropna(subset=[{target!r}])"


def with_test_code(code: str, names: Mapping[str, str], frame: pd.DataFrame) -> str:
    """Lines that put the test file's rows below the table's. `names` maps its columns to those."""
    renamed = {theirs: ours for theirs, ours in names.items() if theirs != ours}
    labels = dict.fromkeys(frame.select_dtypes("category"), "category")
    return (
        f"import pandas as pd\ntested = {code}{f'.rename(columns={renamed!r})' * bool(renamed)}\n"
        "table = pd.concat([table, tested], ignore_index=True)[table.columns]"
        + f".astype({labels!r})"
        * bool(labels)
    )


def object_code(variable: str, reference: str) -> str:
    """That binds what a module:object reference names."""
    _, module, name = parsing.located(reference)
    return f"from importlib import import_module\n{variable} = import_module({module!r}).{name}"


def model_code(variable: str, reference: str, setting: Mapping[str, Any], *, prepared: bool) -> str:
    """For a model that its own parameters cannot rebuild."""
    code = object_code(variable, reference) + "()" * is_maker(parsing.imported("", reference))
    code += f"\n{variable}.set_params(**{dict(setting)!r})" * bool(setting)
    return code + f"\n{variable} = fd.Request({variable})" * prepared


def is_maker(found: Any) -> bool:
    return isinstance(found, type) or not hasattr(found, "fit")


def log_code(errors: pd.DataFrame, train_errors: pd.DataFrame | None) -> dict[str, str]:
    """A log is short, so its numbers are written out: a row for each size."""

    def rows(frame: pd.DataFrame) -> str:
        listed = "".join(f"    {row},\n" for row in frame.astype(float).to_numpy().tolist())
        return "from math import inf, nan\n" * ("n" in listed) + f"{{}} = [\n{listed}]"

    given = {"train_errors": train_errors, "validation_errors": errors}
    found = {name: rows(one).format(name) for name, one in given.items() if one is not None}
    return {"sizes": f"sizes = {errors.index.tolist()}", **found}

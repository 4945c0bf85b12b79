"""Where a result came from, and the script that gets it again."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

IMPORT = re.compile(r"(?m)^(?:import .+|from (\S+) import ([\w, ]+))$\n?")


@dataclass(frozen=True)
class Origin:
    code: str = ""
    needs: tuple[str, ...] = ()  # names that the code takes as given
    folders: tuple[str, ...] = ()  # that hold the user's own modules
    file: str = ""  # of the data
    command: str = ""  # if the command line was used

    @property
    def script(self) -> str:
        if not self.code:
            return ""
        needs = f"# Define these first: {', '.join(self.needs)}\n" * bool(self.needs)
        paths = f"import sys\n\nsys.path[:0] = {list(self.folders)!r}\n\n" * bool(self.folders)
        return f"{needs}{paths}{with_imports_first(self.code)}\n"

    def defining(self, definitions: Mapping[str, str]) -> "Origin":
        """With the code of each name that is needed. Names that share their code get it once."""
        blocks = dict.fromkeys(code for name, code in definitions.items() if name in self.needs)
        needs = tuple(name for name in self.needs if name not in definitions)
        return replace(self, code="\n\n".join([*blocks, self.code]), needs=needs)

    def summary(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {**stored, "script": self.script}


def with_imports_first(code: str) -> str:
    """Users' text is only ever in one-line literals, so no line of it can look like an import."""
    whole = set()
    named: dict[str, set[str]] = defaultdict(set)
    for found in IMPORT.finditer(code):
        if found[1]:
            named[found[1]].update(found[2].split(", "))
        else:
            whole.add(found[0].strip())
    lines = [f"from {module} import {', '.join(sorted(named[module]))}" for module in sorted(named)]
    body = re.sub(r"\n{3,}", "\n\n", IMPORT.sub("", code)).strip()
    return "\n".join([*sorted(whole), *lines, "", body])

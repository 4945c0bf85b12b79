"""What comes before any answer: what is wrong, and what was assumed."""

from collections import defaultdict

from fitdoctor.phrases import count, listing, shorten
from fitdoctor.report.formats import Summary
from fitdoctor.report.wording.answer import Remark

ROLES = {"many-valued": "many-valued category"}
MOST_FAILURES = 3
LONGEST_FAILURE = 160


def warnings(summary: Summary) -> list[str]:
    lines = [finding["message"] for finding in summary.get("findings", ()) if _is_serious(finding)]
    run = summary.get("run") or {}
    if skipped := run.get("skipped"):
        lines.append(f"Cut short, so the answer is partial. Skipped: {'; '.join(skipped)}.")
    failures = run.get("failures", ())
    for failure in failures[:MOST_FAILURES]:
        where = f" ({failure['where']})" if failure["where"] else ""
        message = shorten(" ".join(failure["message"].split()), LONGEST_FAILURE)
        lines.append(f"{count(failure['cells'], 'fit')} failed{where}: {message}")
    if others := failures[MOST_FAILURES:]:
        fits = count(sum(failure["cells"] for failure in others), "more fit")
        lines.append(f"{fits} failed for other causes, which the JSON lists.")
    return lines


def assumed(summary: Summary) -> list[Remark]:
    data = summary.get("data")
    lines = {"Data": _rows(data), "Columns": _columns(data)} if data else {}
    lines["Notes"] = " ".join(data["notes"]) if data else ""
    checks = [one["message"] for one in summary.get("findings", ()) if not _is_serious(one)]
    lines["Checked"] = " ".join(checks)
    lines["Model"] = _model(summary)
    return [Remark(label, text) for label, text in lines.items() if text]


def _is_serious(finding: Summary) -> bool:
    return not finding.get("harmless")


def _rows(data: Summary) -> str:
    rows = count(data["rows"], "row")
    if data["test_rows"]:
        rows += f" ({data['test_rows']:,} kept for the test)"
    task = data["task"] + (f" of {data['target']}" if data["target"] else "")
    if data["classes"]:
        task += f" into {len(data['classes'])} classes"
    return "; ".join(filter(None, (rows, task, data["validation"])))


def _columns(data: Summary) -> str:
    roles = [
        count(len(names), ROLES.get(role, role))
        + (f" ({listing(names)})" if len(names) <= 3 else "")
        for role, names in data["roles"].items()
    ]
    by_reason = defaultdict(list)
    for name, reason in data["left_out"].items():
        by_reason[reason].append(name)
    left_out = [f"{listing(names, 3)} ({reason})" for reason, names in by_reason.items()]
    width = data.get("width") or len(data["features"])
    used = ", ".join(roles) or (count(width, "column") if width > 5 else listing(data["features"]))
    return used + (f"; left out: {', '.join(left_out)}" if left_out else "")


def _model(summary: Summary) -> str:
    positive = summary.get("scale", {}).get("positive_class")
    scored = "" if positive is None else f"the positive class is '{positive}'"
    return "; ".join(filter(None, (summary.get("model"), scored)))

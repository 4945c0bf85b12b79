"""What surrounds any answer: what it is about, what is wrong, and what was assumed."""

from collections import defaultdict

from fitdoctor.phrases import as_flags, count, listing, shorten
from fitdoctor.report.formats import Summary, Units, percent
from fitdoctor.report.wording.answer import Remark

ROLES = {"many-valued": "many-valued category"}
MOST_CLASSES = 6
MOST_FAILURES = 3
LONGEST_FAILURE = 160


def is_from_command(summary: Summary) -> bool:
    return bool(summary.get("origin", {}).get("command"))


def spoken(message: str, summary: Summary) -> str:
    """In terms of flags or of arguments, whichever the reader used."""
    return as_flags(message) if is_from_command(summary) else message


def subject(summary: Summary) -> str:
    holder = summary.get("data") or summary.get("decompositions", [summary])[0]
    target, file = holder.get("target"), summary.get("origin", {}).get("file")
    return f" for {target}" * bool(target) + f" in {file}" * bool(file)


def classes(summary: Summary) -> str:
    data = summary.get("data") or {}
    shares = [f" {percent(share)}" for share in data.get("class_shares", ())]
    names = data.get("classes", ())
    named = [
        f"'{name}'{share}" for name, share in zip(names, shares or [""] * len(names), strict=True)
    ]
    positive = summary.get("scale", {}).get("positive_class") or data.get("positive_class")
    return " ".join(
        [f"Classes: {listing(named, MOST_CLASSES)}."] * bool(named)
        + [f"The positive class is '{positive}'."] * bool(positive)
    )


def metric(units: Units) -> str:
    return f"{capital(units.name)}{f' is {units.gloss}' * bool(units.gloss)}: {units.better}."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def alerts(summary: Summary) -> list[str]:
    """A diagnosis without its leaks has a headline for them, in place of their findings."""
    return [spoken(one["message"], summary) for one in _findings(summary) if _voids(one, summary)]


def _findings(summary: Summary) -> list[Summary]:
    """Each once. What the test of a leaking model showed is no news."""
    found, without = summary.get("findings", ()), summary.get("without_leaks")
    if without:
        found = [*without["findings"], *(one for one in found if not _voids(one, summary))]
    return list({one["message"]: one for one in found}.values())


def _voids(finding: Summary, summary: Summary) -> bool:
    """A leak does, unless it is in a candidate that the model does not use."""
    data = summary.get("data")
    is_used = not data or set(finding["columns"]) <= set(data["features"])
    return bool(finding.get("voids")) or (finding["kind"] == "leak" and is_used)


def _run(summary: Summary) -> Summary:
    return (summary.get("without_leaks") or summary).get("run") or {}


def cut_short(summary: Summary) -> list[str]:
    skipped = listing(_run(summary).get("skipped", ()), 3)
    return [f"Cut short, so the answer is partial. Skipped: {skipped}."] * bool(skipped)


def warnings(summary: Summary) -> list[str]:
    lines = [
        spoken(one["message"], summary)
        for one in _findings(summary)
        if not one.get("harmless") and not _voids(one, summary)
    ]
    failures = _run(summary).get("failures", ())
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
    checks = [one for one in _findings(summary) if one.get("harmless") and one["kind"] != "metric"]
    if summary.get("without_leaks"):  # the evidence for the headline
        checks += [one for one in summary["findings"] if one["kind"] == "leak"]
    lines["Checked"] = spoken(" ".join(one["message"] for one in checks), summary)
    lines["Model"] = summary.get("decompositions", [summary])[0].get("model", "")
    return [Remark(label, text) for label, text in lines.items() if text]


def own_loss(summary: Summary) -> list[Remark]:
    """That the metric followed the model's objective, where it did."""
    found = [one["message"] for one in _findings(summary) if one["kind"] == "metric"]
    return [Remark("Metric", spoken(message, summary)) for message in found]


def _rows(data: Summary) -> str:
    rows = count(data["rows"], "row")
    if data["test_rows"]:
        rows += f" ({data['test_rows']:,} kept for the test)"
    return "; ".join(filter(None, (rows, data["task"], data["validation"])))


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

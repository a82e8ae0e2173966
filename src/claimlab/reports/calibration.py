"""What `claimlab calibrate` says and draws."""

from pathlib import Path

from claimlab.decision.trust import CONFIDENCE
from claimlab.experiments.calibration import Calibration
from claimlab.reports.charts import Series, chart
from claimlab.reports.pages import write_page
from claimlab.reports.tables import Table

BAR_WIDTH = 30


def findings(result: Calibration) -> list[str]:
    limit = f"{result.trust.max_error * 100:g}%"
    lines = [f"Of {result.rows} verdicts, {result.error_of_all:.0%} were wrong."]
    if result.repeats:
        lines.append(f"{result.repeats} more rows repeat a claim or a group, and do not count.")
    if result.trusted_share:
        return [
            *lines,
            f"About {result.trusted_share:.0%} of verdicts will be trusted. The rest are for a person.",
            f"With {CONFIDENCE:.0%} confidence, at most {limit} of the trusted ones are wrong, on claims like these. "
            f"Here {result.error_of_trusted:.1%} were.",
        ]
    if not result.trustable:
        return [
            *lines,
            "No verdict will be trusted: none had anything to go on. Give the claims an archive, or evidence.",
        ]
    if result.rows_needed:
        return [
            *lines,
            f"No verdict will be trusted: these rows are too few to promise at most {limit} wrong. "
            f"It would take about {result.rows_needed:,} rows, or more if the new ones show more errors.",
        ]
    return [
        *lines,
        f"No verdict will be trusted: the model is too weak. Even of its surest verdicts, about {limit} or more were "
        "wrong, so no number of rows like these would do. Adapt it to more labels, or allow a higher max_error.",
    ]


def curve_table(result: Calibration) -> Table:
    points = result.curve[:: -max(len(result.curve) // 10, 1)][::-1]
    scale = BAR_WIDTH / max(result.trust.max_error, *(error for _, error in points))
    rows = [[f"{share:.0%}", f"{error:.1%}", "#" * round(error * scale)] for share, error in points]
    return Table("Error against coverage", ["the surest", "wrong", ""], rows)


def write_calibration_report(path: Path, result: Calibration) -> None:
    limit = result.trust.max_error
    series = [
        Series("on these rows", "line", result.curve),
        Series("max_error", "guide", [(0, limit), (1, limit)]),
        Series("trusted", "dots", [(result.trusted_share, result.error_of_trusted or 0)] * bool(result.trusted_share)),
    ]
    drawn = chart("Error against coverage", "share of verdicts kept, surest first", "share wrong", series)
    write_page(path, "figures", title="Calibration", lines=findings(result), charts=[drawn])

"""Processor time and memory of reading a PDF, from 50 to 500 pages that each have a paragraph and a ruled table."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fpdf import FPDF

PAGES, ROWS = (50, 100, 200, 500), 20


def write(path: Path, pages: int) -> None:
    pdf = FPDF()
    pdf.set_font("helvetica", size=10)
    for page in range(pages):
        pdf.add_page()
        pdf.text(10, 8, "Annual report")
        pdf.text(100, 290, str(page + 1))
        pdf.text(10, 25, f"Harbour {page} has {ROWS} ships, all of which were built in its own yards.")
        rows = [("Ship", "Built", "Crew", "Tons")] + [(f"S{page}-{at}", 1900 + at, at, page) for at in range(ROWS)]
        for at, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                pdf.rect(10 + 45 * column, 35 + 8 * at, 45, 8)
                pdf.text(12 + 45 * column, 40.5 + 8 * at, str(cell))
    pdf.output(path)


def read(path: Path) -> tuple[int, float, float]:
    """Rows that were read with their names, seconds, and the megabytes by which the process's peak grew."""
    from claimlab.documents.reading import read_document

    read_document(path.with_name("1.pdf"))
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    blocks = read_document(path).blocks
    seconds, grown = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return (
        sum("; Crew: " in block.text for block in blocks),
        seconds,
        grown / (1e6 if sys.platform == "darwin" else 1e3),
    )


def main() -> None:
    from benchmarks.common import row

    row("pages", "rows read", "seconds", "seconds a page", "ratio to 50 pages", "MB added")
    first = None
    # Each file gets a new process, and so a peak of its own.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool,
    ):
        write(Path(folder, "1.pdf"), 1)
        for pages in PAGES:
            write(path := Path(folder, f"{pages}.pdf"), pages)
            rows, seconds, megabytes = pool.submit(read, path).result()
            if rows != pages * ROWS:
                sys.exit(f"Read {rows} of {pages * ROWS} rows.")
            first = first or seconds / pages
            row(pages, rows, seconds, seconds / pages, seconds / pages / first, round(megabytes))


if __name__ == "__main__":
    main()

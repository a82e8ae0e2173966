import os
import shutil
from types import SimpleNamespace

import pytest
from document_files import write_pdf
from playwright.sync_api import expect, sync_playwright
from serving import served

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`general` on an archive of one PDF. It starts sooner than a tiny model does, which needs torch."""
    (docs := tmp_path_factory.mktemp("served") / "docs").mkdir()
    pages = ["Velm is a town.", "Ships came early. The port of Velm opened in 1950. It has four cranes."]
    write_pdf(docs / "report.pdf", pages)
    with served(log := docs.parent / "log", f"evidence.archive={docs}", "max_requests=4") as (url, process):
        yield SimpleNamespace(url=url, process=process, docs=docs, log=log)


@pytest.fixture
def docs(server):
    """The served archive. What a test adds to it is removed again."""
    yield server.docs
    for file in server.docs.iterdir():
        if file.name != "report.pdf":
            file.unlink()


@pytest.fixture(scope="module")
def chromium():
    """Launches it, with a profile folder where one is given."""
    if not CHROMIUM:
        pytest.skip("no Chromium is on PATH, or named by CHROMIUM")
    options = {"executable_path": CHROMIUM, "args": ["--disable-background-networking"]}
    with sync_playwright() as playwright:
        kind = playwright.chromium
        yield (
            lambda profile=None: (
                kind.launch_persistent_context(profile, **options) if profile else kind.launch(**options)
            )
        )


@pytest.fixture(scope="module")
def browser(chromium):
    return chromium()


@pytest.fixture
def visit(browser):
    """Opens an address with empty storage. No script may fail, and nothing may be asked of another site."""
    contexts, asked, faults, own = [], [], [], ["blob:"]

    def opened(address, phone=False, **options):
        size = {"width": 360, "height": 740} if phone else {"width": 1200, "height": 800}
        contexts.append(context := browser.new_context(viewport=size, has_touch=phone, **options))
        context.on("request", lambda request: asked.append(request.url))
        context.on("weberror", lambda fault: faults.append(fault.error))
        own.append(address)
        (page := context.new_page()).goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults and all(url.startswith(tuple(own)) for url in asked)

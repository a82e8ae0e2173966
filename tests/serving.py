"""A real `claimlab serve` in a process of its own, and steps that its tests share."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests
from playwright.sync_api import expect


@contextmanager
def served(log, *arguments, key=None):
    command = [Path(sys.executable).with_name("claimlab"), "serve", "port=0", *map(str, arguments)]
    environment = os.environ | {"CLAIMLAB_API_KEY": key or ""}
    with open(log, "w") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment)
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving on http://127.0.0.1:"), Path(log).read_text()
            yield line.split()[-1], process
        finally:
            process.kill()
            process.communicate()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def upload(url, name, content, **headers):
    headers["Content-Type"] = "application/octet-stream"
    return requests.post(f"{url}/page/document", content, params={"name": name}, headers=headers, timeout=60)


def stalled_reader(process):
    """The server's child that parses a document, suspended: to the server, that document now takes for ever."""

    def readers():
        with suppress(psutil.Error):
            return [one for one in psutil.Process(process.pid).children() if "-m" in one.cmdline()]

    [child] = eventually(readers)
    child.suspend()
    return child


def check(page, text=None):
    """On the page, and waits for the last verdict."""
    if text is not None:
        page.fill("#text", text)
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_role("status")).to_have_text(re.compile(r"Checked (\d+) of \1 statements?\."))


def sentence(page, text):
    return page.locator(".sentence", has_text=text)


def open_card(page, text):
    sentence(page, text).first.click()
    return page.locator(".card.open")


def counts(page):
    """By the words on the filters, those that count anything."""
    page.evaluate("new Promise(requestAnimationFrame)")
    shown = (text.rsplit(maxsplit=1) for text in page.locator(".filters label:has(b):visible").all_inner_texts())
    return {name.strip(): int(count) for name, count in shown if count != "0"}


def is_in_view(locator):
    box, size = locator.bounding_box(), locator.page.viewport_size
    return 0 <= box["y"] <= size["height"] - box["height"] and 0 <= box["x"] <= size["width"] - box["width"]

"""A smoke test in the system's Firefox. Playwright cannot drive that, so this speaks BiDi to it."""

import json
import subprocess
import time

import pytest
from tools import program
from websockets.sync.client import connect

OFFLINE = 'user_pref("network.dns.disabled", true);'


class Tab:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.id = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        return message.get("result", {})

    def wait_for(self, condition):
        """Until it holds. While a page loads, there may be no answer at all."""
        deadline, target = time.monotonic() + 60, {"context": self.id}
        while True:
            answer = self.send(
                "script.evaluate", expression=condition, target=target, awaitPromise=True
            )
            if answer.get("result", {}).get("value"):
                return
            assert time.monotonic() < deadline, (condition, answer, self.errors)
            time.sleep(0.1)

    def click(self, selector):
        self.wait_for(f"(document.querySelector({json.dumps(selector)}).click(), true)")


@pytest.fixture
def tab(tmp_path):
    (tmp_path / "user.js").write_text(OFFLINE)
    line = [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", tmp_path]
    line += ["--remote-debugging-port=0", "about:blank"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(said for said in process.stderr if "BiDi listening" in said).split()[-1]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


@pytest.mark.parametrize("base", ["sub-path"], indirect=True)
def test_the_report_and_the_explorer_work(base, tab):
    tab.send("browsingContext.setViewport", context=tab.id, viewport={"width": 390, "height": 760})
    tab.send("browsingContext.navigate", context=tab.id, url=f"{base}index.html", wait="complete")
    tab.wait_for("[...document.images].every(image => image.naturalWidth > 0)")
    tab.wait_for("document.documentElement.scrollWidth <= 390")
    tab.wait_for("[...document.fonts].some(f => /Math/.test(f.family) && f.status == 'loaded')")

    tab.click("#menu")
    tab.wait_for("document.querySelector('#contents').checkVisibility()")
    tab.click("#contents [href='#chapter-errors']")
    tab.wait_for("document.querySelector('.links a[lang]').hash")
    tab.click(".links a[lang]")
    tab.wait_for("document.documentElement.lang == 'zh'")
    tab.wait_for(
        "Math.abs(document.querySelector('#chapter-errors').getBoundingClientRect().y) < 99"
    )

    tab.click(".links [href='explore.html']")
    tab.wait_for("document.querySelectorAll('.scatterlayer .trace').length == 2")
    tab.click("fieldset [type=checkbox]:not(:checked)")
    tab.wait_for("document.querySelectorAll('.scatterlayer .trace').length == 3")
    assert tab.errors == []

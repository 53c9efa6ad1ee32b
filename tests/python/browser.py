"""Headless Firefox, driven by as much of the WebDriver protocol as the tests need."""

import base64
import http.client
import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}


class Browser:
    def __init__(self, port, firefox):
        self._port, self._session = port, ""
        options = {"binary": str(firefox), "args": ["-headless"], "prefs": OFFLINE}
        capabilities = {"alwaysMatch": {"moz:firefoxOptions": options}}
        self._session = "/" + self.send("POST", "", capabilities=capabilities)["sessionId"]
        self.send("POST", "/window/rect", width=1280, height=1000)

    def send(self, method, path, **body):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)
        text = json.dumps(body) if method == "POST" else None
        headers = {"Content-Type": "application/json"}
        connection.request(method, f"/session{self._session}{path}", text, headers)
        with connection.getresponse() as response:
            value = json.load(response)["value"]
            assert response.status == 200, value
        connection.close()
        return value

    def open(self, path):
        self.send("POST", "/url", url=path.as_uri())

    def evaluate(self, expression, *args):
        return self.send("POST", "/execute/sync", script=f"return {expression}", args=args)

    def each(self, selector, expression="e.textContent"):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map((e) => {expression})", selector)

    def mouse(self, *steps):
        """A step is "Down", "Up", or a point of the window to move to."""
        actions = [
            {"type": f"pointer{step}", "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}
            for step in steps
        ]
        self.send("POST", "/actions", actions=[{"type": "pointer", "id": "m", "actions": actions}])

    def screenshot(self):
        return base64.b64decode(self.send("GET", "/moz/screenshot/full"))


def _await_port(driver, log):
    for _ in range(1200):
        if found := re.search(r"Listening on 127\.0\.0\.1:(\d+)\n", log.read_text()):
            return int(found[1])
        assert driver.poll() is None, log.read_text()
        time.sleep(0.05)
    raise TimeoutError(log.read_text())


@contextmanager
def started(folder):
    """Installs the pinned Firefox on first use."""
    found = subprocess.check_output([ROOT / "dev", "environment", "browser"], text=True)
    prefix, log = Path(found.strip()), folder / "geckodriver.log"
    command = [prefix / "bin/geckodriver", "--port", "0", "--profile-root", folder]
    environment = {"HOME": str(folder), "PATH": os.defpath, "LD_LIBRARY_PATH": str(prefix / "lib")}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as driver,
    ):
        try:
            browser = Browser(_await_port(driver, log), prefix / "bin/FirefoxApp/firefox")
            try:
                yield browser
            finally:
                browser.send("DELETE", "")
        finally:
            driver.terminate()

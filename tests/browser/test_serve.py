import os
import re
import subprocess
import sys
from urllib.request import urlopen

from tests.book.pages import ROOT


def test_the_site_is_served_on_the_loopback_address_and_a_busy_port_is_named(site):
    serve, settings = [sys.executable, ROOT / "_ext" / "serve.py"], {"text": True}
    settings["env"] = os.environ | {"BROWSER": "true"}
    with subprocess.Popen([*serve, "0"], stdout=subprocess.PIPE, **settings) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())
            with urlopen(f"{address[0]}_static/doing/vendor/python/pyodide.asm.wasm") as reply:
                assert reply.headers["Content-Type"] == "application/wasm"
                assert reply.read(4) == b"\0asm"
            second = subprocess.run([*serve, address[1]], capture_output=True, **settings)
            assert "make serve PORT=" in second.stderr
        finally:
            server.kill()

"""Serve the built site to this machine alone, and open it in a browser."""

import sys
import webbrowser
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

SITE = Path(__file__).resolve().parents[1] / "_build" / "html"


def serve(port: int) -> None:
    handler = partial(SimpleHTTPRequestHandler, directory=str(SITE))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        sys.exit(f"Port {port}: {error.strerror}. Choose another, as in: make serve PORT=8001")
    address = f"http://127.0.0.1:{server.server_port}/"
    print(f"The book is at {address} until you press Ctrl+C.", flush=True)
    Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]))

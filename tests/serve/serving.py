"""The real server, in a thread, on a free port of loopback."""

import threading
from contextlib import contextmanager

from roomwalk.evaluation.config_files import checked_options
from roomwalk.evaluation.options import WalkOptions
from roomwalk.serve.app import create_app, listen, server_of

TOKEN = "a-token+of/the-tests="


@contextmanager
def serving(token=None, **options):
    server = server_of(create_app(checked_options(WalkOptions, options), token))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

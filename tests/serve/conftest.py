from contextlib import ExitStack

import httpx2
import pytest


@pytest.fixture
def serve():
    """Starts a server with these options, and gives a client of it."""
    serving = pytest.importorskip("tests.serve.serving").serving
    with ExitStack() as stack:

        def client_of(**options):
            url = stack.enter_context(serving(**options))
            plain = httpx2.Client(base_url=url, timeout=120, trust_env=False, verify=False)
            return stack.enter_context(plain)

        yield client_of

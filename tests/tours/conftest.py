from tests.perception.conftest import flat, perceive, server  # noqa: F401

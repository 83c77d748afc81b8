"""A language model follows a spoken-style instruction through a real building.

`__init__.pyi` lists the public names. They load on first use, so the command starts fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

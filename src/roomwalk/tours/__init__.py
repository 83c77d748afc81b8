"""Published tours and robots' maps to viewpoints, links and photos. Each format has a file here."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from roomwalk.tours.reading import open_tour as open_tour
    from roomwalk.tours.reading import read_tour as read_tour
else:
    # The readers need the vision extra. A robot's map and the plain types do not.
    __getattr__, __dir__, __all__ = lazy_loader.attach(
        __name__, submod_attrs={"reading": ["open_tour", "read_tour"]}
    )

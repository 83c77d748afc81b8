"""From pictures to observations: views, captions, objects, distances and visual answers."""

from importlib.util import find_spec

from roomwalk.errors import InputError, how_to_add

_MODULES = (
    *("PIL", "cv2", "py360convert", "torchvision", "timm", "num2words", "sentencepiece"),
    *("lxml", "pi_heif", "tree_sitter", "tree_sitter_typescript"),
)


def require_vision() -> None:
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise InputError(
            f"Pictures need the vision extra (missing: {', '.join(missing)}). "
            + how_to_add("vision")
        )

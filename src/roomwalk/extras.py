"""The optional installs, and the one line that a user sees when one is missing."""

from importlib.util import find_spec

from roomwalk.errors import InputError, how_to_add

# The modules by which each extra of pyproject.toml is recognised.
_MODULES = {
    "vision": ("torch", "transformers", "cv2"),
    "local": ("torch", "transformers"),
    "train": ("torch",),
    "serve": ("fastapi", "fastapi_offline", "uvicorn"),
    "ray": ("ray",),
    "gym": ("gymnasium",),
}


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, such as "Reading photos", unless the extra is installed.

    Name `modules` if the job needs other modules than those that stand for the extra.
    Nothing is imported.
    """
    if missing := [name for name in modules or _MODULES[extra] if find_spec(name) is None]:
        raise InputError(
            f"{purpose} needs the {extra} extra (missing: {', '.join(missing)}). "
            + how_to_add(extra)
        )

"""The wording of what perception asks its models."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("roomwalk.perception", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)


def prompt(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(values).strip()

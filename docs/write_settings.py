"""Writes docs/settings.md from the code. A test fails when the page is out of date.

python -m docs.write_settings
"""

from pathlib import Path

import typer

from roomwalk.agents.parts.choosing import ChoiceSettings
from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.cli.app import app
from roomwalk.llm.settings import ModelSettings
from roomwalk.training.recipes import RetrieverRecipe, ScoutRecipe

PAGE = Path(__file__).with_name("settings.md")

OPENING = """\
# Settings and commands

<!-- Written by `python -m docs.write_settings`. -->

This page lists every command, option and setting. An *option*, such as `--sample`, says what to
run. A *setting*, such as `temperature`, changes how an agent or a model behaves:

```sh
roomwalk run --agent retrieval --model ollama/qwen3:8b --sample 100 --set top_directions=3
```

You can also keep options and settings in a YAML file, and pass it with `--config FILE`:

```yaml
agent: retrieval
model: ollama/qwen3:8b
sample: 100
settings:
  top_directions: 3
  thinking: true
```

The command line wins over the file. Relative paths start from the working folder, and keys may be
in any letter case. A number may have a decimal comma, but a count such as `1.000` is refused, since
it could mean one or a thousand.

In Python, options are keywords with underscores, and `--set` is the dictionary `settings`. The
settings of `perceive` are in [Your own building](own-building.md#settings).
"""


def commands(group=None, prefix="roomwalk"):
    """Each command's whole name, and the command."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def _cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def _setting(name, field):
    default = "" if field.default is None else f"`{str(field.default).lower()}`"
    if isinstance(field.default, str):
        default = f"`{field.default}`"
    return f"| `{name}` | {default} | {_cell(field.description or '')} |"


def _table(title, settings):
    rows = [_setting(*each) for each in settings.model_fields.items()]
    return [f"## {title}", "", "| Setting | Default | Meaning |", "|---|---|---|", *rows, ""]


def page():
    lines = [
        OPENING,
        "## Commands",
        "",
        "Add `--help` to any command to see what its options mean.",
        "",
    ]
    lines += ["| Command | What it does | Arguments and options |", "|---|---|---|"]
    for name, command in commands():
        takes = [
            parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.name.upper()
            for parameter in command.params
        ]
        lines.append(
            f"| `{name}` | {_cell(command.help.splitlines()[0])} | `{'` `'.join(takes)}` |"
        )
    lines += ["", *_table("Models", ModelSettings)]
    lines += _table("Every agent that uses a language model", ChoiceSettings)
    users = {}
    for agent in AGENTS:
        for each in find_agent(agent).settings_type.model_fields.items():
            users.setdefault(_setting(*each), []).append(agent)
    lines += ["## Agents", "", "| Setting | Default | Meaning | Agents |", "|---|---|---|---|"]
    lines += [f"{row} {', '.join(agents)} |" for row, agents in users.items()]
    lines += [
        "",
        *_table("`train retriever`", RetrieverRecipe),
        *_table("`train scout`", ScoutRecipe),
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

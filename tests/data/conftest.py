import json

import pytest


@pytest.fixture
def replay(cli, tmp_path):
    """Runs an agent in a new folder, and gives back what the run found, without its timings."""

    def run(*flags, agent="reference"):
        folder = tmp_path / f"run {len(list(tmp_path.glob('run *')))}"
        chosen = ("--agent", agent) if agent else ()
        result = cli("run", *chosen, "--out", folder, *flags)
        assert result.status == 0, result.err
        lines = (folder / "episodes.jsonl").read_text("utf-8").splitlines()
        return {
            "folder": folder,
            "err": result.err,
            "episodes": [json.loads(line) | {"seconds": 0} for line in lines],
            **{
                name: json.loads((folder / f"{name}.json").read_text("utf-8"))
                for name in ("config", "metrics", "submission")
            },
        }

    return run

"""Compiling a table as a paper would."""

import shutil
import subprocess

import pytest


def compiled_text(tables, folder, fits=True):
    """The words on the pages. With `fits`, nothing may stick out into the margin."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("install pdflatex with booktabs, and pdftotext")
    packages = "booktabs,graphicx" if fits else "booktabs"
    (folder / "tables.tex").write_text(tables, encoding="utf-8")
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}"
        r"\begin{document}\input{tables}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert not fits or ("Overfull" not in log and "multiply defined" not in log), log
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder)
    return " ".join(text.decode().split())

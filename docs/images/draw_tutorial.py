"""Redraw the tutorial's figures by running its code: python docs/images/draw_tutorial.py"""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

IMAGES = Path(__file__).resolve().parent
DOCS = IMAGES.parent

code = "\n".join(
    re.findall(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.S)
)
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    shutil.copytree(DOCS.parent / "examples", "examples")
    exec(code, {})
    for figure in Path().glob("tutorial-*.png"):
        shutil.copy(figure, IMAGES)

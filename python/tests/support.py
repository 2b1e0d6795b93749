import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import stoker

CHECKOUT = Path(__file__).resolve().parents[2]
IMAGES = CHECKOUT / "testdata" / "images"  # 48 files
EXAMPLES = CHECKOUT / "examples" / "pytorch"

slow = pytest.mark.skipif(not os.environ.get("STOKER_TEST_SLOW"), reason="takes minutes; set STOKER_TEST_SLOW=1")


def pipeline(root=IMAGES, **normalize):
    return {
        "params": {"size": 64},
        "batch_size": 8,
        "device": "cpu",
        "source": {"op": "image_folder", "root": root, "shuffle": True},
        "graph": [
            {"op": "decode_image"},
            {"op": "random_resized_crop", "size": "$size"},
            {"op": "normalize", "mean": [0.5] * 3, "std": [0.25] * 3, **normalize},
        ],
        "outputs": ["image", "label"],
    }


def contents(batches):
    return [(batch["key"], np.asarray(batch["image"].cpu()).tobytes()) for batch in batches]


def first_image(**settings):
    with stoker.Loader(pipeline(), **settings) as loader:
        return next(iter(loader))["image"]


def run_script(script, **environment):
    """Runs a script, which has this module's names, in an interpreter of its own that must end cleanly."""
    result = subprocess.run(
        [sys.executable, "-c", "from support import *\n" + textwrap.dedent(script)],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout.split()

"""Installs into new virtual environments outside the checkout."""

import json
import os
import subprocess
import sys

from support import CHECKOUT, IMAGES, slow


def install_and_run(requirement, folder, path):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"PATH": path}
        return subprocess.run(
            command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", requirement)
    run("venv/bin/stoker", "run", "imagenet-train", "--set", f"data={IMAGES}", "--report", "report.json")
    assert json.loads((folder / "report.json").read_text())["samples"] == 48
    job = f"import stoker; print(*(b['image'].shape for b in stoker.Loader('imagenet-train', {{'data': '{IMAGES}'}})))"
    assert run("venv/bin/python", "-c", job) == "(48, 3, 224, 224)\n"


@slow
def test_the_wheel_needs_no_go(tmp_path):
    subprocess.run(["make", "wheel", f"DIST={tmp_path}"], cwd=CHECKOUT, check=True)
    (wheel,) = tmp_path.glob("stoker-*-py3-none-manylinux*.whl")
    install_and_run(wheel, tmp_path, path="")


@slow
def test_pip_installs_from_git(tmp_path):
    install_and_run(f"git+file://{CHECKOUT}#subdirectory=python", tmp_path, os.environ["PATH"])

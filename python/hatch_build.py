"""Builds the Go library and the stoker command into the wheel."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = ["go", "build", "-buildvcs=auto", "-trimpath", "-ldflags=-s"]


class GoBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise SystemExit("Building Stoker needs Go and a C compiler, and go is not on PATH. A wheel needs neither.")
        checkout = Path(self.root).parent
        self.scratch = tempfile.TemporaryDirectory()
        library = Path(self.scratch.name, "libstoker.so")
        command = Path(self.scratch.name, "stoker")
        # Position-independent, the command shares the library's compiled packages.
        for mode, package, output in ("c-shared", "./python/libstoker", library), ("pie", "./cmd/stoker", command):
            subprocess.run(
                [*BUILD, f"-buildmode={mode}", "-o", output, package],
                cwd=checkout,
                env=os.environ | {"CGO_ENABLED": "1"},
                check=True,
            )
        if version == "editable":  # which imports from the checkout
            shutil.move(library, checkout / "python" / "stoker" / library.name)
        else:
            build_data["force_include"][str(library)] = "stoker/libstoker.so"
            build_data["force_include"][str(checkout / "LICENSE")] = "stoker/LICENSE"
            notices = Path(self.scratch.name, "THIRD_PARTY_NOTICES")
            notices.write_bytes(
                subprocess.check_output([checkout / "scripts" / "notices", "./python/libstoker", "./cmd/stoker"])
            )
            build_data["force_include"][str(notices)] = f"stoker/{notices.name}"
        build_data["shared_scripts"][str(command)] = "stoker"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

"""Takes one measurement of one loader, in a process of its own."""

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.work import Epoch, Recipe, Work

LATER_EPOCHS = 2


@dataclass(frozen=True)
class Measurement:
    images_per_second: float
    peak_memory_bytes: int | None = None


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    module: str

    def measure(self, tools: Path, recipe: Recipe, folder: Path) -> Measurement:
        return Measurement(self.ask(tools, recipe.value, folder))

    def ask(self, tools: Path, *arguments: str | Path) -> float:
        """Runs the module, and returns the first number that it prints."""
        python = tools / self.environment / "bin" / "python"
        with tempfile.TemporaryFile("w+") as log:
            with subprocess.Popen(
                [python, "-m", self.module, *arguments],
                cwd=Path(__file__).parent.parent,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            ) as process:
                try:
                    assert process.stdout
                    answer = process.stdout.readline()
                finally:
                    # Its workers are still busy prefetching, and would slow the next measurement.
                    os.killpg(process.pid, signal.SIGKILL)
            if not answer:
                log.seek(0)
                raise SystemExit(f"{log.read()}\nbench: {self.name} failed")
        return float(answer)


DALI = Peer("DALI", "dali", "bench.dali_peer")
PEERS = [DALI, Peer("PyTorch", "ref", "bench.torch_peer")]


def measure_stoker(binary: Path, work: Work, folder: Path) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:

        def stoker(command: str, *flags: str) -> None:
            result = subprocess.run(
                [binary, command, work.recipe.value, "--set", f"data={folder}", *flags],
                env=os.environ | {"XDG_CACHE_HOME": scratch},  # so no stored index outlives its measurement
                capture_output=True,
                text=True,
            )
            if result.returncode != 0:
                raise SystemExit(f"{result.stdout}{result.stderr}\nbench: stoker {command} failed")

        if work.epoch is Epoch.SCANNED:
            stoker("scan")
        report_file = Path(scratch, "report.json")
        epochs = 1 + LATER_EPOCHS if work.epoch is Epoch.LATER else 1
        stoker("run", "--device", "cpu", "--epochs", str(epochs), "--report", str(report_file))
        report = json.loads(report_file.read_text())

    untimed = report["epochs"][0] if work.epoch is Epoch.LATER else report["first_batch"]
    samples, seconds = (sum(epoch[key] for epoch in report["epochs"]) - untimed[key] for key in ("samples", "seconds"))
    return Measurement(samples / seconds, report["peak_memory_bytes"])

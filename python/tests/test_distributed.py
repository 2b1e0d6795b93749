import contextlib
import os
import signal
import socket
import subprocess
import sys

import psutil
import torch
from support import CHECKOUT, EXAMPLES

TINY = CHECKOUT / "testdata" / "tiny"


@contextlib.contextmanager
def torchrun(ranks, checkpoint, epochs):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    launcher = [f"--nproc-per-node={ranks}", "--master-addr=127.0.0.1", f"--master-port={port}"]
    example = [EXAMPLES / "ddp.py", TINY, checkpoint, f"--epochs={epochs}", "--batch-size=2", "--save-every=3"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "torch.distributed.run", *launcher, *example]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                for rank in psutil.Process(job.pid).children():
                    rank.send_signal(signal.SIGKILL)
                job.kill()


def test_each_sample_is_trained_on_once_across_a_kill_and_a_new_world_size(tmp_path):
    checkpoint = tmp_path / "checkpoint.pt"
    with torchrun(2, checkpoint, epochs=1000) as job:
        assert job.stdout.readline().startswith(b"saved")
    killed = torch.load(checkpoint)
    print("killed at", {key: killed["loader"][key] for key in ("epoch", "offset")})
    assert killed["loader"]["offset"] > 0, "the job should have died inside an epoch"

    epochs = killed["loader"]["epoch"] + 2
    with torchrun(3, checkpoint, epochs) as job:
        job.communicate(timeout=300)
    assert job.returncode == 0
    finished = torch.load(checkpoint)
    assert finished["loader"]["layout"]["world_size"] == 3
    samples = sum(path.is_file() for path in TINY.rglob("*"))
    assert finished["visits"].tolist() == [[1] * samples] * epochs

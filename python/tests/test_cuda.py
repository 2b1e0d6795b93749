import os

from support import run_script

SIMULATED = dict([os.environ["STOKER_SIMCUDA"].split("=", 1)])


def test_streams_and_copies():
    run_script("import on_simulated_gpu", **SIMULATED)


def test_a_lost_device():
    script = """
    with pytest.raises(stoker.Error) as raised, stoker.Loader(pipeline(), device="cuda") as loader:
        list(loader)
    print(raised.value.reason, raised.value.retryable)
    """
    assert run_script(script, **SIMULATED, SIMCUDA_FAIL="cuLaunchKernel:3:700") == ["device_lost", "True"]

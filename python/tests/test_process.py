"""Signals, fork and exit, each in an interpreter of its own."""

from support import run_script

# Its loader waits for a loopback server, which stops answering once `answering` is cleared.
STALLING = """
import functools, http.server, signal, socketserver, tempfile, threading
answering, stalled = threading.Event(), threading.Event()
answering.set()

class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if not answering.is_set():
            stalled.set()
        answering.wait()
        super().do_GET()

class Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 64

server = Server(("127.0.0.1", 0), functools.partial(Handler, directory=IMAGES))
Handler.log_message = server.handle_error = lambda *_: None
threading.Thread(target=server.serve_forever, daemon=True).start()
listing = tempfile.NamedTemporaryFile("w", suffix=".txt")
listing.write("".join(f"http://127.0.0.1:{server.server_address[1]}/star/0{n}.jpg 0\\n" for n in range(10)))
listing.flush()
loader = stoker.Loader(pipeline() | {"source": {"op": "file_list", "files": listing.name}})
"""


def test_ctrl_c_interrupts_a_wait_that_lets_other_threads_run():
    script = """
def interrupt():
    stalled.wait()
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
answering.clear()
threading.Thread(target=interrupt).start()
try:
    next(iter(loader))
except KeyboardInterrupt:
    print("interrupted", loader.state_dict()["offset"])
answering.set()
loader.load_state_dict(loader.state_dict())
print(sum(len(batch["key"]) for batch in loader))
listing.close()
"""
    assert run_script(STALLING + script) == ["interrupted", "0", "10"]


def test_pythons_signal_handlers_live_beside_gos():
    script = """
    import faulthandler, signal
    seen = []
    signal.signal(signal.SIGTERM, lambda *_: seen.append("before"))
    loader = stoker.Loader(pipeline())
    signal.signal(signal.SIGUSR1, lambda *_: seen.append("after"))
    faulthandler.enable()
    for batch in loader:
        os.kill(os.getpid(), signal.SIGTERM)
        os.kill(os.getpid(), signal.SIGUSR1)
    print(*sorted(set(seen)), len(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
    """
    assert run_script(script) == ["after", "before", "0"]


def test_fork():
    script = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    if os.fork() == 0:
        print(len(list(stoker.Loader(pipeline()))))
        sys.exit()
    assert os.wait()[1] == 0

    loader = stoker.Loader(pipeline())
    batches = iter(loader)
    view = np.from_dlpack(next(batches)["image"])
    total = view.sum()
    if os.fork() == 0:
        for use in lambda: next(batches), lambda: list(loader), lambda: stoker.Loader(pipeline()):
            with pytest.raises(stoker.Error, match="forked"):
                use()
        print(view.sum() == total)
        del view
        sys.exit()
    assert os.wait()[1] == 0
    print(len(list(batches)))
    """
    assert run_script(script) == ["6", "True", "5"]


def test_exit_with_everything_still_in_use():
    script = """
    import ctypes, dlpack
    batches = iter(stoker.Loader(pipeline()))
    batch = next(batches)
    view, capsule = np.from_dlpack(batch["image"]), batch["image"].__dlpack__()
    managed = dlpack.consume(batch["image"])
    # The C library calls this deleter after the interpreter has shut down.
    ctypes.CDLL(None).__cxa_atexit(managed.deleter, ctypes.byref(managed), None)
    """
    assert run_script(script) == []

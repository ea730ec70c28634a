"""Threads, signals, forks and the extension's symbols."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.ndimage

import ironwarp as iw
from ironwarp import ndimage
from places import is_simulated
from support import noise, run_python


def test_a_call_releases_the_gil():
    """With no switching by time, this thread can only run while the other is in a call that released it."""
    values, state = noise((300, 300)), {"calls": 0, "is_seen": False}

    def work():
        while not state["is_seen"] and state["calls"] < 1000:
            ndimage.median_filter(values, 9, output=result)
            state["calls"] += 1

    result, interval, thread = np.empty_like(values), sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        calls, state["is_seen"] = state["calls"], True
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert calls < 1000


def test_threads_share_a_device(our_place):
    def medians(seed):
        with our_place.entered():
            return our_place.get(ndimage.median_filter(our_place.put(noise((30, 40), seed=seed)), 3))

    with ThreadPoolExecutor(4) as pool:
        for seed, got in enumerate(pool.map(medians, range(12))):
            np.testing.assert_array_equal(got, scipy.ndimage.median_filter(noise((30, 40), seed=seed), 3))


@pytest.mark.parametrize(
    "call",
    [
        "median_filter(x, 31, output=y)",
        "convolve(x, x[:99, :99], y)",
        "gaussian_filter(x, 200, 0, y, axes=1)",
    ],
)
def test_ctrl_c_ends_a_long_call(call):
    """The signal is sent once the output has been begun, and its end stays unwritten."""
    if is_simulated():
        pytest.skip("the CPU is tested without the simulator")
    code = f"""
        import signal, threading, time
        import numpy as np
        from ironwarp import ndimage

        x = np.random.default_rng(0).random((12000, 3000))
        y = np.zeros_like(x)

        def interrupt():
            while not y[::50, 0].any():
                time.sleep(0.001)
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            ndimage.{call}
        except KeyboardInterrupt:
            print((y == 0).mean() > 0.2, ndimage.median_filter([1, 9, 2], 3))
    """
    assert run_python(code, IRONWARP_DEVICE="cpu", OMP_NUM_THREADS="2") == "True [1 2 2]"


INTERRUPTED = """
    import io, signal, threading, time
    import numpy as np
    import PIL.Image
    import ironwarp as iw
    from ironwarp import ndimage

    def interrupted(call):
        '''The processor time that the call takes after a signal, which comes once it has had 0.2 s.'''
        start, sent = time.process_time(), []

        def interrupt():
            while time.process_time() < start + 0.2:
                time.sleep(0.005)
            sent.append(time.process_time())
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            call()
        except KeyboardInterrupt:
            return time.process_time() - sent[0]
"""


@pytest.mark.parametrize(
    ("shape", "call"),
    [
        ((4000, 4000), "ndimage.gaussian_filter(x, 1000, output=y)"),
        ((10_000_000,), "ndimage.median_filter(x, 101, output=y)"),
        ((4, 100_000), "iw.bilateral(x, 50, 20, 20, output=y)"),
        ((1, 8_000_000), "iw.resize(x, (1, 10), output=y[:, -10:])"),
    ],
)
def test_ctrl_c_ends_a_call_that_is_one_long_task(shape, call):
    """The output's end stays unwritten, which it would not if the task that had begun were finished."""
    if is_simulated():
        pytest.skip("the CPU is tested without the simulator")
    code = f"""{INTERRUPTED}
    x = np.random.default_rng(0).random({shape})
    y = np.zeros_like(x)
    print(interrupted(lambda: {call}) is not None, y.flat[-1] == 0)
    """
    assert run_python(code, IRONWARP_DEVICE="cpu", OMP_NUM_THREADS="1") == "True True"


@pytest.mark.parametrize(
    "call",
    [
        lambda: ndimage.uniform_filter1d(np.zeros((1000, 1)), 8001, mode="constant", cval=np.inf),
        lambda: iw.resize(np.zeros((1, 4_000_000), np.uint8), (1, 10)),
        lambda: iw.resize([np.zeros((1, 10), np.uint8)], (1, 4_000_000)),
    ],
)
def test_long_work_on_few_samples_leaves_the_main_thread_free_for_signals(call, monkeypatch):
    threads, interruptibly = [], iw._runtime.host.interruptibly

    def without_the_work(_, device, seconds):
        interruptibly(lambda _: threads.append(threading.current_thread()), device, seconds)

    monkeypatch.setattr(iw._runtime.host, "interruptibly", without_the_work)
    with iw.use_device("cpu"):
        call()
    assert len(threads) == 1
    assert threads[0] is not threading.main_thread()


def test_ctrl_c_ends_a_list_of_small_jpegs_of_large_pictures(our_place):
    """The CPU decodes progressive files on either device. Most of the list's processor time is saved."""
    code = f"""{INTERRUPTED}
    file = io.BytesIO()
    PIL.Image.new("L", (2000, 2000)).save(file, "JPEG", progressive=True)
    # The last scan, again and again. It has only empty blocks.
    head, marker, scan = file.getvalue()[:-2].rpartition(b"\\xff\\xda")
    slow = head + (marker + scan) * 100 + b"\\xff\\xd9"
    decode = lambda files: iw.decode_jpeg(files, device="{our_place.device}")
    decode(iw.encode_jpeg(np.zeros((8, 8), np.uint8)))
    start = time.process_time()
    decode(slow)
    one = time.process_time() - start
    print(interrupted(lambda: decode([slow] * 12)) < 3 * one)
    """
    assert run_python(code, OMP_NUM_THREADS="1") == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space as Linux does")
def test_a_call_without_memory_raises_memory_error():
    code = """
    import resource
    import numpy as np
    import ironwarp as iw

    row, batch = np.zeros((1, 10**8), np.uint8), np.zeros((10**5, 1, 1, 1), np.uint8)
    file, weights = iw.encode_jpeg(row[:, :8]), (1.0,) * 3 * 10**7
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (200 << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))
    for call in (
        lambda: iw.resize(row, (1, 10)),
        lambda: iw.resize(row[:, :10], row.shape),
        lambda: iw.resize(row.T, (10, 1)),
        lambda: iw.blur(batch, np.linspace(100, 1000, len(batch))),
        lambda: iw.decode_jpeg([file] * 10**6, device="cpu"),
        lambda: iw._native.Pipeline().call("separable", [], {"weights": weights}),
    ):
        try:
            call()
        except MemoryError:
            print("refused", end=" ")
    print(iw.resize(row[:, :4], (1, 2)))
    """
    assert run_python(code, IRONWARP_DEVICE="cpu", OMP_NUM_THREADS="1") == "refused " * 6 + "[[0 0]]"


FORKS = """
    import multiprocessing, warnings
    import numpy as np
    import ironwarp as iw

    warnings.simplefilter("ignore", DeprecationWarning)
    x = np.random.default_rng(0).random((700, 700), np.float32)

    def in_child(work):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            return pool.apply_async(work).get(120)

    def blurred():
        return iw.ndimage.gaussian_filter(x, 60)
"""


def test_the_cpu_works_in_a_forked_child():
    code = f"""{FORKS}
    print(np.array_equal(blurred(), in_child(blurred)))
    """
    assert run_python(code, IRONWARP_DEVICE="cpu", OMP_NUM_THREADS="2") == "True"


def test_a_gpu_in_a_forked_child_is_an_error(gpu):
    code = f"""{FORKS}
    with iw.use_device("cpu"):
        expected = blurred()
    array = iw.asarray(x[:9], device="gpu")

    def errors():
        for call in (lambda: array + 1, lambda: np.asarray(array), lambda: iw.asarray(x, device="gpu")):
            try:
                call()
            except RuntimeError as error:
                yield '"spawn"' in str(error)

    def child():
        return list(errors()), len(iw.devices()), np.array_equal(blurred(), expected)

    print(in_child(child), float(array[0, 0]) == x[0, 0])
    """
    assert run_python(code, OMP_NUM_THREADS="1") == "([True, True, True], 1, True) True"


def test_small_host_calls_do_not_start_cuda():
    code = """
        import numpy as np, ironwarp as iw
        iw.sqrt(iw.ndimage.gaussian_filter(np.ones((512, 512)), 2))
        print("libcuda" in open("/proc/self/maps").read())
    """
    assert run_python(code, IRONWARP_DEVICE="auto") == "False"


def test_choices_are_checked():
    with pytest.raises(ValueError, match="at least 1"):
        iw.set_threads(0)
    with pytest.raises(ValueError, match="'fast'"), iw.use_device("fast"):
        pass
    assert run_python("import ironwarp as iw; iw.set_threads(3); print(iw.devices()[0].model)") == "3 threads"


def test_the_extension_neither_exports_nor_imports_a_driver_function():
    if not shutil.which("nm"):
        pytest.skip("there is no nm")

    def symbols(which):
        listed = subprocess.check_output(
            ["nm", "-D", "--format=posix", which, iw._native.__file__], text=True
        )
        return [line.split()[0] for line in listed.splitlines()]

    assert symbols("--defined-only") == ["PyInit__native"]
    assert [name for name in symbols("--undefined-only") if name.startswith("cu")] == []

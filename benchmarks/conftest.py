"""Each benchmark races fastvc against a peer, in turns, on one thread."""

import os
import tempfile
import time

import pytest

from benchmarks import results

QUICK_S, FULL_S = 0.5, 3.0  # for which both sides keep taking turns


def pytest_addoption(parser):
    parser.addoption(
        "--guard", action="store_true", help="Run the short races, and fail below their floors."
    )
    parser.addoption(
        "--write-docs",
        action="store_true",
        help="Rewrite the tables and chart of docs/performance.md.",
    )
    parser.addoption(
        "--scalarize",
        action="store_true",
        help="Take the kernels' vectorisation away, to try the guard.",
    )


def _scalarize():
    """Make the compiler do vector arithmetic one lane at a time, in a cache of its own."""
    os.environ.update(NUMBA_LOOP_VECTORIZE="0", NUMBA_CACHE_DIR=tempfile.mkdtemp())
    from llvmlite import ir

    def by_lane(whole):
        def emit(builder, a, b, name="", flags=()):
            if not isinstance(a.type, ir.VectorType):
                return whole(builder, a, b, name, flags)
            out = ir.Constant(a.type, None)
            for lane in map(ir.IntType(32), range(a.type.count)):
                value = whole(
                    builder, builder.extract_element(a, lane), builder.extract_element(b, lane)
                )
                fence = builder.module.declare_intrinsic("llvm.arithmetic.fence", [value.type])
                out = builder.insert_element(out, builder.call(fence, [value]), lane)
            return out

        return emit

    for name in ("fadd", "fsub", "fmul"):
        setattr(ir.IRBuilder, name, by_lane(getattr(ir.IRBuilder, name)))


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "floor(ratio): a short race that --guard holds to this ratio"
    )
    config.option.benchmark_quiet = True
    if config.getoption("--scalarize"):
        _scalarize()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--guard"):
        items[:] = [item for item in items if item.get_closest_marker("floor")]


def _seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


@pytest.fixture
def race(benchmark, request):
    """Time `ours` and `theirs` by their best rounds, and record and return the ratio."""
    from threadpoolctl import threadpool_limits

    is_guard = request.config.getoption("--guard")

    def run(operation, size, ours, peer, theirs, per=1):
        with threadpool_limits(1):
            ours()
            peer_times = [_seconds(theirs)]
            if peer_times[0] < 20:  # the first call may have compiled or imported something
                peer_times.append(_seconds(theirs))
            rounds = int((QUICK_S if is_guard else FULL_S) / min(peer_times))

            def take_turn():
                if len(peer_times) < rounds:
                    peer_times.append(_seconds(theirs))
                    ours()  # refills the caches that the peer has emptied

            benchmark.pedantic(ours, setup=take_turn, rounds=min(max(rounds, 3), 30))
        result = results.Race(
            operation, size, benchmark.stats.stats.min / per, peer, min(peer_times) / per
        )
        results.RACES.append(result)
        benchmark.extra_info["ratio"] = result.ratio
        if is_guard:
            floor = request.node.get_closest_marker("floor").args[0]
            assert result.ratio >= floor, (
                f"{operation} is {result.ratio:.1f}x {peer}, below its floor of {floor}x"
            )

    return run


@pytest.fixture
def record():
    """Note a measurement that has no peer."""
    return lambda *row: results.MEASUREMENTS.append(row)


@pytest.fixture(scope="session")
def converters():
    import fastvc
    from benchmarks.corpora import RATE, sentences

    speakers = [[(audio, RATE) for audio in sentences(part, 81)] for part in ("source", "target")]
    return {
        "pitch only": fastvc.train(*speakers, timbre=False),
        "whole voice": fastvc.train(None, speakers[1]),
        "gmm": fastvc.train(*speakers, timbre="gmm"),
    }


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.write(f"\n{results.tables()}\n")
    if config.getoption("--write-docs"):
        results.write_docs()

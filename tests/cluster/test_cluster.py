"""Work on a real Dask cluster of two processes, on loopback."""

import os
import socket
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from studies import ROLES, cities, command, contents, squares, write_study

import ecofrontier as ef
from ecofrontier.data import extras
from ecofrontier.data.executors import dask_executor, share_out
from ecofrontier.ecosystem import overlay
from ecofrontier.graph import sclstm
from ecofrontier.lp.progress import Watcher, watching
from ecofrontier.simulation.landscape import simulate_boundaries, simulate_rasters
from ecofrontier.simulation.province import simulate_province

PANEL = ef.Panel(cities(), **ROLES)


@pytest.fixture(scope="module")
def client():
    layout = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    with (
        LocalCluster(**layout, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def cover(tmp_path, monkeypatch):
    import geopandas

    monkeypatch.setattr(overlay, "WINDOW_SIDE", 128)
    rasters = {}
    for year, raster in simulate_rasters(cities=6).items():
        rasters[year] = tmp_path / f"{year}.tif"
        rasters[year].write_bytes(raster)
    zones = geopandas.GeoDataFrame.from_features(simulate_boundaries(cities=6), crs=4326)
    return partial(ef.landcover, rasters, zones=zones, unit="city", legend="clcd")


class Relay(Executor):
    """Passes tasks on to the cluster, after calling `before`, and counts them."""

    def __init__(self, client, before=lambda: None, **placement):
        self.onward, self.before, self.tasks = client.get_executor(**placement), before, 0

    def submit(self, *call):
        self.before()
        self.tasks += 1
        return self.onward.submit(*call)


def assert_same(found, expected):
    assert (found.settings, found.notes) == (expected.settings, expected.notes)
    assert "executor" not in found.settings
    assert found.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True)


def assert_same_on_cluster(method, client, tasks, **placement):
    relay = Relay(client, **placement)
    found = method(executor=relay)
    assert_same(found, method())
    assert relay.tasks >= tasks
    return found


@pytest.mark.parametrize("method", ["subsampling", "smoothed"])
def test_the_bootstrap_is_the_same_on_a_cluster(client, method):
    run = partial(ef.bootstrap, PANEL, method=method, replications=300)
    assert assert_same_on_cluster(run, client, tasks=10).changes is not None


def test_robustness_is_the_same_on_a_cluster_which_gets_no_other_column(client):
    panel = ef.Panel(cities().assign(unpicklable=[lambda: 0] * len(PANEL)), **ROLES)
    run = partial(ef.robustness, panel, replications=6, super_efficiency=True)
    assert_same_on_cluster(run, client, tasks=15)


def test_a_forecast_is_the_same_on_a_cluster(client, monkeypatch):
    monkeypatch.setattr(sclstm, "_BATCH", 3 * 3 * 14)  # two batches of networks
    table, keys = simulate_province(cities=14, years=11), {"unit": "city", "period": "year"}
    options = {"variables": "gdp", "horizon": 2, "origins": 2, "network": True}
    run = partial(ef.forecast, table, **keys, **options, regions=squares())
    # On one worker, since each would spend long compiling the network.
    found = assert_same_on_cluster(run, client, tasks=3 + 2, workers=[*client.nthreads()][:1])
    assert "sclstm" in set(found.backtest["method"])


def test_land_cover_is_the_same_on_a_cluster(client, cover):
    assert_same_on_cluster(cover, client, tasks=4)


def test_a_pool_of_processes_serves_too():
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        found = ef.bootstrap(PANEL, replications=200, executor=pool)
    assert_same(found, ef.bootstrap(PANEL, replications=200))


def test_a_workers_data_error_arrives_whole(client, cover):
    errors = []
    for executor in (None, client):
        with pytest.raises(ef.DataError, match="class codes") as raised:
            cover(legend={1: "cropland"}, executor=executor)
        errors.append(raised.value.problems)
    assert errors[0] == errors[1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda path: path.unlink(missing_ok=True), "cannot be opened"),
        (lambda path: path.write_bytes(path.with_name("2014.tif").read_bytes()), "another file"),
    ],
)
def test_a_raster_that_a_worker_does_not_have_is_named(client, cover, tmp_path, change, words):
    relay = Relay(client, before=lambda: relay.tasks or change(tmp_path / "2023.tif"))
    with pytest.raises(ef.DataError, match=rf"2023\.tif .*{words}.* at the same paths"):
        cover(executor=relay)


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    theirs = ef.__version__
    monkeypatch.setattr(ef, "__version__", "99.0")
    with pytest.raises(ef.DataError, match=f"has ecofrontier {theirs}, and this program has 99.0"):
        ef.bootstrap(PANEL, executor=client)


def test_a_worker_that_lacks_a_library_is_explained(client):
    with pytest.raises(ef.DataError, match=r"lacks a library.*not_installed"):
        share_out(__import__, ["not_installed"], client.get_executor())


def test_the_command_line_writes_the_same_tables_through_a_scheduler(client, tmp_path):
    study = write_study(tmp_path, "[bootstrap]\nreplications = 200")
    executed = partial(client.run, lambda dask_worker: dask_worker.state.executed_count)
    before = sum(executed().values())
    done = command("run", study, "--out", tmp_path / "far", "--scheduler", client.scheduler.address)
    assert done.returncode == 0, done.stderr
    assert sum(executed().values()) > before
    ef.run_study(study, out=tmp_path / "near", fresh=True)
    assert contents(tmp_path / "far/tables") == contents(tmp_path / "near/tables")
    assert "executor" not in (tmp_path / "far/run.json").read_text("utf-8")


def test_a_worker_killed_midway_changes_nothing(client):
    processes = {name: psutil.Process(pid) for name, pid in client.run(os.getpid).items()}
    killed = {}

    class Killer(Watcher):
        def advance(self, amount):
            held = client.processing()
            name = max(held, key=lambda name: len(held[name]))
            if held[name] and not killed:
                # Frozen first, so that what it holds when asked is what it dies with.
                processes[name].suspend()
                killed[name] = client.processing()[name]
                processes[name].kill()

    run = partial(ef.bootstrap, PANEL, replications=10_000, productivity=False)
    with watching(Killer()):
        found = run(executor=client)
    [(name, unfinished)] = killed.items()
    assert unfinished
    assert name not in client.nthreads()
    assert_same(found, run())


def test_an_interruption_cancels_the_tasks_that_are_waiting():
    futures = []

    class Stalled(Executor):
        def submit(self, function, task):
            futures.append(Future())
            if len(futures) == 1:
                futures[0].set_result(function(task))
            return futures[-1]

    def interrupt(piece, outcome):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        share_out(abs, range(5), Stalled(), interrupt)
    assert [future.cancelled() for future in futures] == [False, True, True, True, True]


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_many_pieces_travel_in_few_tasks_and_return_in_order(count):
    steps = []

    class Counter(Watcher):
        def advance(self, amount):
            steps.append(amount)

    with ThreadPoolExecutor(2) as pool, watching(Counter()):
        assert share_out(str, range(count), pool) == list(map(str, range(count)))
    assert (sum(steps), len(steps)) == (count, min(count, 64))


def test_an_unreachable_scheduler_exits_2_without_a_traceback(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and never listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = command("run", write_study(tmp_path), "--scheduler", address, timeout=120)
    assert done.returncode == 2
    assert f'No Dask scheduler answers at "{address}"' in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "study-results").exists()


def test_a_scheduler_without_the_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ef.DataError, match=r"pip install.*\[cluster\]"), dask_executor(""):
        pass


def test_an_address_is_no_executor_and_a_study_file_cannot_name_one(tmp_path):
    with pytest.raises(ef.DataError, match="Dask client"):
        ef.bootstrap(PANEL, executor="scheduler")
    with pytest.raises(ef.DataError, match='no key "executor"'):
        ef.run_study(write_study(tmp_path, '[bootstrap]\nexecutor = "x"'), out=tmp_path)

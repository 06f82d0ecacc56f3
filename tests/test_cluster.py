import pytest

import fastvc
from fastvc.batch import cluster
from fastvc.batch.workforce import open_workforce

distributed = pytest.importorskip("distributed")


@pytest.fixture
def client():
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            processes=False, protocol="tcp", host="127.0.0.1", **options
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


def test_a_job_ends_when_its_last_worker_is_gone(client, monkeypatch, caplog):
    monkeypatch.setattr(cluster, "WORKER_WAIT_S", 0.2)
    monkeypatch.setattr(cluster, "_POLL_S", 0.05)
    with open_workforce(2, 1, client) as workforce:
        assert list(workforce.map(pow, [3])) == [8]
        client.cluster.scale(0)
        with pytest.raises(fastvc.FastvcError, match="has had no workers"):
            while True:
                list(workforce.map(pow, [3]))
    assert "waiting for one" in caplog.text


def test_workers_of_another_version_are_refused(client, monkeypatch):
    with open_workforce(2, 1, client) as workforce:
        monkeypatch.setattr(fastvc, "__version__", "99")  # as on a worker that joins later
        with pytest.raises(fastvc.FastvcError, match="worker has fastvc 99"):
            list(workforce.map(pow, [3]))
    monkeypatch.setattr(client, "run", lambda *_, **__: {"worker": "0.0.1"})
    with (
        pytest.raises(fastvc.FastvcError, match=r"worker has fastvc 0\.0\.1"),
        open_workforce(2, 1, client),
    ):
        pass

import http.client
import json
import mimetypes
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from listeners import SENTENCES, SYSTEM_HZ, Listener

from fastvc import InputError, listening
from fastvc.listening.kinds import KINDS
from fastvc.listening.store import Store


def stored(folder):
    with Store(folder) as store:
        return {(a.listener, a.position): a.answer for a in store.answers()}


class Visitor:
    """A listener on a real connection, which stays open as a browser's does."""

    def __init__(self, url, cookie=""):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=20)
        self.cookie = cookie

    def send(self, path, body=None):
        headers = {"Content-Type": "application/json", "Cookie": self.cookie}
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, path, data, headers)
        reply = self.connection.getresponse()
        assert reply.status == 200
        self.cookie = reply.getheader("Set-Cookie", self.cookie).split(";")[0]
        return json.loads(reply.read())

    def answer(self, state):
        """Returns the next state, and the answer as the store should have it."""
        place = state["listener"], state["trial"]["position"]
        path, text = f"/trials/{state['trial']['token']}/answer", f"answer {place}"
        return self.send(path, {"answer": text}), {place: text}


def test_fifty_listeners_at_once_lose_no_answer(make_test, start_server):
    folder = make_test("transcription")
    _, url = start_server(folder)
    everyone, acknowledged = threading.Barrier(50, timeout=60), {}

    def take(_):
        spares = [Visitor(url) for _ in range(3)]  # the connections that loaded the page
        assert all(spare.send("/state")["listener"] is None for spare in spares)
        visitor = Visitor(url)
        everyone.wait()
        state = visitor.send("/start", {})
        while state["trial"]:
            state, answer = visitor.answer(state)
            acknowledged.update(answer)

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(take, range(50)))
    assert len(acknowledged) == 50 * 6
    assert stored(folder) == acknowledged


def test_acknowledged_answers_survive_kill_9(make_test, start_server):
    folder = make_test("transcription")
    server, url = start_server(folder)
    idle = Visitor(url)
    idle_state, acknowledged = idle.answer(idle.send("/start", {}))

    def take_until_killed(_):
        with suppress(ConnectionError, http.client.HTTPException):
            while True:
                state = (visitor := Visitor(url)).send("/start", {})
                while state["trial"]:
                    state, answer = visitor.answer(state)
                    acknowledged.update(answer)
                    if len(acknowledged) >= 40:
                        server.kill()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(take_until_killed, range(8)))
    assert server.wait() == -signal.SIGKILL
    _, url = start_server(folder)
    assert Visitor(url, idle.cookie).send("/state") == idle_state
    assert acknowledged.items() <= stored(folder).items()


def test_a_double_submit_counts_once(make_test):
    folder = make_test("preference")
    listener = Listener(listening.make_app(folder))
    path = f"{listener.path}/answer"
    listener.answer("a")
    for again in ("a", "b"):
        assert listener.client.post(path, json={"answer": again}).json == listener.state
    assert listener.client.post("/start", json={}).json == listener.state
    with Store(folder) as store:  # as if both requests had found the trial open
        store.save_answer(path.split("/")[2], "b")
    assert stored(folder) == {(1, 1): "a"}


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_that_the_browser_gets_names_a_system(make_test, kind):
    listener = Listener(listening.make_app(make_test(kind)))
    secrets = [*SYSTEM_HZ, *SENTENCES, *SENTENCES.values(), '"natural"', "seed"]
    replies = [listener.client.get(path) for path in ("/", "/page/page.js", "/chime")]
    envelopes = set()
    while listener.state["trial"]:
        replies.append(listener.client.get("/state"))
        for n in range(len(listener.state["players"])):
            replies.append(sample := listener.client.get(f"{listener.path}/samples/{n}"))
            envelopes.add((str(sample.headers), sample.data[:44]))
        listener.answer(next(iter(KINDS[kind].choices), "words"))
    assert len(envelopes) == 1
    for reply in replies:
        received = str(reply.headers).encode() + reply.data
        assert reply.status_code == 200
        assert not [secret for secret in secrets if secret.encode() in received]


def test_listeners_reach_only_their_own_open_trial(make_test):
    folder = make_test("transcription")
    app = listening.make_app(folder)
    ann, bob = Listener(app), Listener(app)
    answered = ann.path
    ann.answer("private words")
    listening.write_results(listening.results(folder), folder / "results")
    for stranger in (bob.client, app.test_client()):
        assert stranger.get(f"{ann.path}/samples/0").status_code == 403
        for action in ("answer", "played"):
            assert stranger.post(f"{ann.path}/{action}", json={"answer": "x"}).status_code == 403
        assert "private" not in stranger.get("/state").text
    for path in [
        "/results/report.html",
        "/test.sqlite",
        "/sentences.tsv",
        "/page/",
        "/page/../store.py",
        "/page/%2e%2e/store.py",
        f"{answered}/samples/0",
        f"{ann.path}/samples/1",
    ]:
        assert ann.client.get(path).status_code == 404
    assert stored(folder) == {(1, 1): "private words"}


def test_a_transcribed_sentence_is_not_served_again(make_test):
    listener = Listener(listening.make_app(make_test("transcription")))
    assert listener.hear() == listener.hear()  # loading is not yet playing
    assert listener.client.post(f"{listener.path}/played", json={}).json["trial"]["played"]
    assert listener.client.get(f"{listener.path}/samples/0").status_code == 404


def test_oversized_and_malformed_answers_are_refused(make_test):
    folder = make_test("transcription")
    listener = Listener(listening.make_app(folder))
    for request, status in [
        ({"json": {"answer": "x" * 1001}}, 413),
        ({"json": {"answer": "x", "padding": "x" * 100_000}}, 413),
        ({"json": {"answer": 3}}, 400),
        ({"json": {"answer": "a\0b"}}, 400),
        ({"json": {"answer": "\ud800"}}, 400),
        ({"json": ["x"]}, 400),
        ({"data": "{", "content_type": "application/json"}, 400),
        ({"data": {"answer": "x"}}, 415),
    ]:
        reply = listener.client.post(f"{listener.path}/answer", **request)
        assert (reply.status_code, list(reply.json)) == (status, ["error"])
    listener.answer("\U0001f600" * 1000)
    assert stored(folder) == {(1, 1): "\U0001f600" * 1000}
    rater = Listener(listening.make_app(make_test("mos")))
    assert rater.client.post(f"{rater.path}/answer", json={"answer": "6"}).status_code == 400


def test_an_answer_that_cannot_be_saved_is_not_acknowledged(make_test, monkeypatch):
    monkeypatch.setattr("fastvc.listening.store._LOCK_WAIT_S", 0.01)
    folder = make_test("preference")
    listener = Listener(listening.make_app(folder))
    with closing(sqlite3.connect(folder / "test.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        reply = listener.client.post(f"{listener.path}/answer", json={"answer": "a"})
    assert reply.status_code == 503
    listener.answer("b")
    assert stored(folder) == {(1, 1): "b"}


def test_a_busy_port_is_explained_and_ctrl_c_stops(make_test, start_server):
    folder = make_test("preference")
    server, url = start_server(folder)
    with pytest.raises(InputError, match=r"in use.*--port"):
        listening.serve(folder, port=urlsplit(url).port)
    assert Visitor(url).send("/state")["total"] == 6
    server.send_signal(signal.SIGINT)
    assert (server.wait(10), server.stderr.read()) == (0, "")


def test_the_page_has_its_types_whatever_the_system_says(make_test, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    client = listening.make_app(make_test("mos")).test_client()
    for url, expected in {
        "/": "html",
        "/page/page.js": "javascript",
        "/page/page.css": "css",
    }.items():
        with client.get(url) as response:
            assert response.mimetype == f"text/{expected}"

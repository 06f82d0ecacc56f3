"""What a listener's browser may ask for: the page, and their own current trial."""

import unicodedata
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from fastvc.errors import import_extra
from fastvc.io.atomic import PathLike
from fastvc.listening.kinds import KINDS, MAX_ANSWER_CHARS, TARGET
from fastvc.listening.store import OpenTrial, Store, StoreError

if TYPE_CHECKING:
    import flask
else:
    flask = import_extra("flask", "listen")

MAX_REQUEST_BYTES = 16 * MAX_ANSWER_CHARS  # JSON may spend 12 bytes on a character
_COOKIE_LIFE = timedelta(days=365)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; img-src data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}
# Flask would ask the system, and the Windows registry can call a script text/plain.
_PAGE_TYPES = {"index.html": "text/html", "page.css": "text/css", "page.js": "text/javascript"}

State = dict[str, Any]


def _body() -> dict[str, Any]:
    """Insisting on JSON also keeps other sites' forms from posting here."""
    body = flask.request.get_json()
    return body if isinstance(body, dict) else flask.abort(400, "Expected a JSON object.")


def _wav(data: bytes) -> flask.Response:
    """Without a name, a date or a tag, by which samples could be told apart."""
    return flask.Response(data, mimetype="audio/wav")


def _page_file(name: str = "index.html") -> flask.Response:
    return flask.send_from_directory("page", name, mimetype=_PAGE_TYPES.get(name))


class _Views:
    def __init__(self, store: Store) -> None:
        self._store, self._design = store, store.design
        self._kind = KINDS[store.design.kind]
        self._cookie = f"listener-{store.id}"  # tests on one host share cookies, whatever the port

    def _listener(self) -> int | None:
        return self._store.find_listener(flask.request.cookies.get(self._cookie, ""))

    def _owner(self, token: str) -> int:
        listener = self._listener()
        if listener is None or not self._store.has_trial(listener, token):
            flask.abort(403, "This question is not yours. Allow cookies, and reload the page.")
        return listener

    def _if_open(self, listener: int, token: str) -> OpenTrial | None:
        trial = self._store.open_trial(listener)
        return trial if trial and trial.token == token else None

    def _state(self, listener: int | None) -> State:
        trial = None if listener is None else self._store.open_trial(listener)
        return {
            "instructions": self._design.instructions,
            "question": self._design.question,
            "players": self._kind.players,
            "choices": list(self._design.choices.items()),
            "maxChars": MAX_ANSWER_CHARS,
            "total": self._design.n_trials,
            "listener": listener,
            "trial": trial
            and {"token": trial.token, "position": trial.position, "played": trial.was_played},
        }

    def _checked_answer(self) -> str:
        answer = _body().get("answer")
        if not isinstance(answer, str):
            flask.abort(400, "The answer must be text.")
        if len(answer) > MAX_ANSWER_CHARS:
            flask.abort(413, f"An answer may have {MAX_ANSWER_CHARS} characters at most.")
        answer = " ".join(answer.split())
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in answer):
            flask.abort(400, "The answer holds characters that are not text.")
        if not self._kind.is_typed and answer not in self._design.choices:
            flask.abort(400, "The answer is not one of the choices.")
        return answer

    def state(self) -> State:
        return self._state(self._listener())

    def start(self) -> flask.Response:
        _body()
        listener = self._listener()
        if listener is not None and self._store.open_trial(listener):
            return flask.jsonify(self._state(listener))
        listener, secret = self._store.add_listener()
        response = flask.jsonify(self._state(listener))
        response.set_cookie(self._cookie, secret, _COOKIE_LIFE, httponly=True, samesite="Lax")
        return response

    def chime(self) -> flask.Response:
        return _wav(self._store.chime())

    def sample(self, token: str, player: int) -> flask.Response:
        trial = self._if_open(self._owner(token), token)
        if trial is None or trial.was_played or player >= len(self._kind.players):
            flask.abort(404, "This sample cannot be played now. Reload the page.")
        systems = [TARGET] * (self._design.kind == "abx") + [trial.system, trial.system_b or ""]
        return _wav(self._store.sample(systems[player], trial.sentence))

    def played(self, token: str) -> State:
        _body()
        listener = self._owner(token)
        if self._kind.is_typed:
            self._store.mark_played(token)
        return self._state(listener)

    def answer(self, token: str) -> State:
        listener, answer = self._owner(token), self._checked_answer()
        if self._if_open(listener, token):  # or else it is a repeat, as after a lost reply
            self._store.save_answer(token, answer)
        return self._state(listener)


def make_app(folder: PathLike) -> flask.Flask:
    """The test as a WSGI application, for a server of your own."""
    views = _Views(Store(folder))
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.get("/")(_page_file)
    app.get("/page/<name>")(_page_file)
    app.get("/state")(views.state)
    app.post("/start")(views.start)
    app.get("/chime")(views.chime)
    app.get("/trials/<token>/samples/<int:player>")(views.sample)
    app.post("/trials/<token>/played")(views.played)
    app.post("/trials/<token>/answer")(views.answer)

    def refuse(error: Any) -> tuple[State, int]:
        return {"error": error.description}, error.code

    for status in (400, 403, 404, 405, 413, 415):
        app.register_error_handler(status, refuse)

    @app.errorhandler(StoreError)
    def report_failure(error: StoreError) -> tuple[State, int]:
        app.logger.error("%s", error)
        return {"error": "The server could not use its disk. Please try again."}, 503

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    return app

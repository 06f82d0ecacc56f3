"""Each kind of test, from start to end in headless Chromium."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from listeners import SENTENCES, recognise
from playwright.sync_api import expect, sync_playwright

from fastvc import listening

PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Tab:
    """A page that remembers the samples that it was sent, and whatever went wrong."""

    def __init__(self, context, url):
        self.page, self.wavs, self.faults = context.new_page(), {}, []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda r: url in r.url or self.faults.append(r.url))
        self.page.route("**/samples/*", self._keep)
        self.page.goto(url)
        self.next = self.page.get_by_role("button", name="Next")

    def _keep(self, route):
        response = route.fetch()
        self.wavs[route.request.url[-1]] = response.body()
        route.fulfill(response=response)

    def reach(self, position, total):
        expect(self.page.get_by_text(f"Question {position} of {total}")).to_be_visible()
        expect(self.page.locator("#players button").first).to_be_focused()
        return [recognise(self.wavs[player]) for player in sorted(self.wavs)]

    def wait_until_heard(self, name):
        self.page.get_by_role("button", name=f"{name}, played", exact=True).wait_for()

    def play(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait_until_heard(name)

    def finish(self, listener=1):
        expect(self.page.get_by_text(f"You were listener {listener}")).to_be_visible()
        assert self.faults == []


@pytest.fixture
def open_tab(browser):
    def open_tab(url, **device):
        context = browser.new_context(**device)
        context.set_default_timeout(20_000)
        expect.set_options(timeout=20_000)
        return Tab(context, url)

    yield open_tab
    for context in browser.contexts:
        context.close()


def test_abx_by_keyboard(make_test, start_server, open_tab):
    folder = make_test("abx", per_condition=2)
    tab = open_tab(start_server(folder)[1])
    keyboard = tab.page.keyboard
    expect(tab.page.get_by_role("button", name="Play a test sound")).to_be_enabled()
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    for position in (1, 2):
        target, first, second = tab.reach(position, 2)
        assert target == ("human", first[1]) and first[1] == second[1]
        for name in ("Target", "A", "B"):
            keyboard.press("3")
            expect(tab.next).to_be_disabled()
            keyboard.press(name[0].lower())
            tab.wait_until_heard(name)
        keyboard.press("1" if first[0] == "bravo" else "2")
        keyboard.press("Enter")
    tab.finish()
    assert listening.results(folder).comparisons["alpha", "bravo"].votes == (0, 2, 0)


def test_preference_through_a_reload_and_a_crash(make_test, start_server, open_tab):
    folder = make_test("preference", per_condition=2)
    server, url = start_server(folder)
    tab = open_tab(url)
    tab.page.get_by_role("button", name="Start").dblclick()
    first, _ = tab.reach(1, 2)
    tab.play("A")
    expect(tab.page.get_by_label("Sample A")).to_be_disabled()
    tab.play("B")
    tab.page.get_by_label("Sample A" if first[0] == "alpha" else "Sample B").check()
    tab.next.dblclick()
    before = tab.reach(2, 2)
    tab.page.reload()
    assert tab.reach(2, 2) == before
    tab.play("A")
    tab.play("B")
    tab.page.get_by_label("Sounds the same").check()
    server.kill()
    server.wait()
    tab.next.click()
    expect(tab.page.get_by_role("alert")).to_contain_text("cannot be reached")
    start_server(folder, urlsplit(url).port)
    tab.page.get_by_role("button", name="Try again").click()
    tab.finish()
    assert listening.results(folder).comparisons["alpha", "bravo"].votes == (1, 0, 1)


def test_mos_on_a_phone_that_two_people_share(make_test, start_server, open_tab):
    folder = make_test("mos", ["alpha"], per_condition=1, question="<b>Natural?</b>")
    tab = open_tab(start_server(folder)[1], **PHONE)
    for listener, label in [(1, "2 \u2013 Unnatural"), (2, "3 \u2013 Slightly natural")]:
        tab.page.get_by_role("button", name="Start").tap()
        for position in (1, 2):
            ((system, _),) = tab.reach(position, 2)
            expect(tab.page.get_by_role("heading")).to_have_text("<b>Natural?</b>")
            assert tab.page.evaluate("document.documentElement.scrollWidth") == 320
            tab.play("Play")
            tab.page.get_by_label("Completely natural" if system == "human" else label).tap()
            tab.next.tap()
        tab.finish(listener)
        tab.page.get_by_role("button", name="another person").tap()
    scores = listening.results(folder).scores
    assert (scores["alpha"].estimate.value, scores["natural"].estimate.value) == (2.5, 5)


def test_transcription_plays_once_and_keeps_a_draft(make_test, start_server, open_tab):
    folder = make_test("transcription", per_condition=1)
    tab = open_tab(start_server(folder)[1])
    tab.page.get_by_role("button", name="Start").click()
    ((understood, sentence),) = tab.reach(1, 2)
    with tab.page.expect_response("**/played"):
        tab.play("Play")
    tab.page.keyboard.press("Enter")  # an empty answer is not sent by accident
    tab.page.keyboard.type(SENTENCES[sentence].upper())
    expect(tab.page.get_by_role("button", name="Play")).to_be_disabled()
    tab.page.reload()
    expect(tab.page.get_by_role("textbox")).to_have_value(SENTENCES[sentence].upper())
    expect(tab.page.get_by_role("button", name="Play")).to_be_disabled()
    tab.page.keyboard.press("Enter")
    ((missed, _),) = tab.reach(2, 2)
    tab.page.get_by_label("understood no word").check()
    expect(tab.next).to_be_disabled()
    tab.play("Play")
    tab.next.click()
    tab.finish()
    scores = listening.results(folder).scores
    assert (scores[understood].estimate.value, scores[missed].estimate.value) == (0, 1)

import csv
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path

import jiwer
import numpy as np
import pytest
from listeners import SENTENCES, Listener
from scipy import stats

from fastvc import InputError, listening


def read_csv(path, delimiter=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def read_rows(path):
    keys, *rows = read_csv(path)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def student(values):
    return pytest.approx((np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()))


def vote_for(wishes):
    """A judge who votes for these systems in turn, on whichever side they are."""
    wishes = iter(wishes)

    def judge(*heard):
        sides = {heard[-2][0]: "a", heard[-1][0]: "b"}
        return sides.get(next(wishes), "same")

    return judge


def test_shares_and_their_exact_test(make_test):
    folder = make_test("abx")
    app = listening.make_app(folder)
    votes = np.array([(5, 1, 0), (4, 0, 2), (2, 3, 1), (6, 0, 0), (3, 3, 0), (4, 1, 1), (3, 1, 2)])
    for own in votes:
        Listener(app).take(vote_for(np.repeat(["alpha", "bravo", "neither"], own)))
    results = listening.results(folder)
    comparison, margins = results.comparisons["alpha", "bravo"], votes[:, 0] - votes[:, 1]
    exact = stats.permutation_test([margins], np.sum, permutation_type="samples")
    assert comparison.votes == (27, 9, 6)
    assert comparison.p_value == pytest.approx(exact.pvalue)
    assert comparison.difference == student(margins / 6)
    assert results.scores["alpha"].estimate == student(votes[:, 0] / 6)
    listening.write_results(results, "out")
    (row,) = read_rows("out/comparisons.csv")
    shares = [float(row[f"{side}_share"]) for side in ("first", "second", "same")]
    assert shares == [27 / 42, 9 / 42, 6 / 42]


def test_one_keen_listener_is_no_evidence(make_test):
    folder = make_test("preference")
    Listener(listening.make_app(folder)).take(vote_for(["alpha"] * 6))
    comparison = listening.results(folder).comparisons["alpha", "bravo"]
    assert (comparison.votes, comparison.p_value) == ((6, 0, 0), 1)


def test_mos_agrees_with_scipy(make_test):
    folder, chance = make_test("mos", per_condition=4), random.Random(0)
    app, given = listening.make_app(folder), defaultdict(lambda: defaultdict(list))
    for n in range(7):

        def judge(heard, n=n):
            rating = {"alpha": 1, "bravo": 2, "human": 3}[heard[0]] + chance.randint(0, 2)
            given[heard[0]][n].append(rating)
            return str(rating)

        Listener(app).take(judge, trials=6 if n == 6 else None)
    means = {system: np.array([*map(np.mean, own.values())]) for system, own in given.items()}
    results = listening.results(folder)
    assert results.scores["alpha"] == (7, 26, student(means["alpha"]))
    assert results.scores["natural"].estimate == student(means["human"])
    differences = means["alpha"] - means["bravo"]
    comparison = results.comparisons["alpha", "bravo"]
    exact = stats.wilcoxon(differences, method=stats.PermutationMethod())
    assert comparison.p_value == pytest.approx(exact.pvalue)
    assert comparison.p_holm > comparison.p_value
    assert comparison.difference == student(differences)
    fewer = listening.results(folder, exclude=[1], finished_only=True)
    assert fewer.scores["alpha"].estimate == student(means["alpha"][1:6])
    assert fewer.turnout.endswith("Excluded listeners: 1, 7.")


def test_word_error_rates_agree_with_jiwer(make_test):
    folder, chance = make_test("transcription"), random.Random(0)
    app, pairs = listening.make_app(folder), defaultdict(list)
    plain = jiwer.Compose(
        [jiwer.ToLowerCase(), jiwer.SubstituteRegexes({"-": " "}), jiwer.RemovePunctuation()]
    )

    def judge(heard):
        system, said = heard[0], plain(SENTENCES[heard[1]])
        typed = " ".join(chance.choice([w, w, w, w, "", "um", f"{w} er"]) for w in said.split())
        pairs[system].append((said, typed))
        return typed.replace("grey", "gray").upper() + "!"

    for _ in range(6):
        Listener(app).take(judge)
    strict = listening.results(folder)
    forgiving = listening.results(folder, variants=[["gray", "grey"]])
    for system, own in pairs.items():
        expected = jiwer.wer(*map(list, zip(*own, strict=True)))
        assert forgiving.scores[system].estimate.value == pytest.approx(expected)
    assert strict.scores != forgiving.scores
    for results, is_listed in [(strict, True), (forgiving, False)]:
        listening.write_results(results, "out", overwrite=True)
        assert (["grey", "gray"] in [r[:2] for r in read_csv("out/near-misses.csv")]) == is_listed


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_what_is_typed_stays_text(make_test):
    name = "=<i>$x^$"
    folder = make_test("transcription", {name: "alpha"}, question="<b>Type</b>")
    typed = ["<script>alert(1)</script>", "=1+1", " @SUM(A1)", "-2+3", 'é, "b";=1+1', "1/2"]
    listener = Listener(listening.make_app(folder))
    for text in typed:
        listener.answer(text)
    listening.write_results(listening.results(folder, variants=[["<u>", "you"]]), "out")
    page = Page("out/report.html")
    assert not {"script", "i", "b", "u"} & set(page.tags)
    assert {name, *map(str.strip, typed)} <= set(page.texts)
    cells = [row["typed"] for row in read_rows("out/answers.csv")]
    assert cells == [typed[0], "'=1+1", "'@SUM(A1)", "'-2+3", 'é, "b";\'=1+1', "'1/2"]
    for path in Path("out").glob("*.csv"):
        rows = read_csv(path) + read_csv(path, ";")
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize(("kind", "answer"), [("preference", "a"), ("mos", "3")])
def test_a_single_answer_gives_a_report(make_test, kind, answer):
    folder = make_test(kind, ["alpha", "bravo", "carol"])
    listener = Listener(listening.make_app(folder))
    with pytest.raises(InputError, match="nobody has answered"):
        listening.results(folder)
    listener.answer(answer)
    listening.write_results(listening.results(folder), "out")
    assert "Listeners: 1, of whom 0 finished. Answers: 1." in Page("out/report.html").texts
    assert {row["ci_low"] for row in read_rows("out/systems.csv")} == {""}
    written = [folder / "test.sqlite", *Path("out").iterdir()]
    assert {path.stat().st_mode & 0o777 for path in written} == {0o600}
    for options, message in [
        ({"exclude": [2]}, "no listener 2"),
        ({"finished_only": True}, "every listener"),
        ({"variants": "variants.txt"}, "only for transcription"),
    ]:
        with pytest.raises(InputError, match=message):
            listening.results(folder, **options)


def test_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "test.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text())
    assert listening.results(tmp_path).comparisons["old", "new"].votes == (0, 1, 0)
    assert Listener(listening.make_app(tmp_path)).state["listener"] == 2


def test_the_commands(cli, folders):
    arguments = "transcription", "Old=alpha", "bravo", "--text", "sentences.tsv", "-o", "my test"
    assert "fastvc listen serve 'my test'" in cli("listen", "create", *arguments).stderr
    app = listening.make_app("my test")
    for _ in range(2):
        Listener(app).take(lambda heard: SENTENCES[heard[1]].replace("grey", "gray"))
    Listener(app).answer("")
    Path("variants.txt").write_text("grey, gray")
    done = cli("listen", "results", "my test", "--variants", "variants.txt", "--exclude", 3)
    assert ["Old", "2", "6", "0.0%", "0.0%", "0.0%"] in map(str.split, done.stdout.splitlines())
    assert {path.name for path in Path("my test/results").iterdir()} == {
        *("report.html", "plot.pdf", "systems.csv", "comparisons.csv"),
        *("listeners.csv", "near-misses.csv", "answers.csv"),
    }
    Path("my test/results/report.html").unlink()
    Path("my test/results/near-misses.csv").write_text("my notes")
    assert "exists; move it" in cli("listen", "results", "my test").stderr
    assert Path("my test/results/near-misses.csv").read_text() == "my notes"
    assert not Path("my test/results/report.html").exists()
    cli("listen", "results", "my test", "--overwrite")
    assert read_rows("my test/results/near-misses.csv")[0]["typed"] == "gray"

"""The answers here are written by the tests. Nobody listened."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from unhiss.evaluation.listening import QUESTIONS, load_key, read_answers, tally
from unhiss.evaluation.listening.figure import draw
from unhiss.evaluation.listening.key import ANSWERS_FORMAT

NAMES = ["10dB/<b>secret.wav", "5dB/secret.wav", "-5dB/secret.wav"]


@pytest.fixture
def key(run, save, talk):
    """A built test, in which the candidate's clips are the louder ones."""
    for seed, name in enumerate(NAMES):
        save(f"wiener/{name}", talk(0.5, seed), subtype="FLOAT")
        save(f"proposed/{name}", 8 * talk(0.5, seed), subtype="FLOAT")
    assert run("listening", "build", "wiener", "proposed", "-o", "study")[0] == 0
    Path("answers").mkdir()
    return load_key("study")


def answer(key, listener, likes=lambda question: True, encoding="utf-8", **changes):
    answers = [
        {"question": q, "chosen": r.candidate_clip if likes(q) else r.baseline_clip}
        for r in key.recordings
        for q in QUESTIONS
    ]
    content = {"format": ANSWERS_FORMAT, "version": 1, "test": key.test, "listener": listener}
    path = Path(f"answers/{listener}.json")
    path.write_text(json.dumps(content | {"answers": answers} | changes), encoding=encoding)
    return path


def peak(clip):
    return np.abs(soundfile.read(f"study/page/audio/{clip}.wav")[0]).max()


def test_the_page_gives_nothing_away(key):
    files = [path for path in Path("study/page").rglob("*") if path.is_file()]
    assert len(files) == 3 + 2 * len(NAMES)
    for word in ("wiener", "proposed", "secret", "baseline", "candidate"):
        assert not any(word in str(path) or word.encode() in path.read_bytes() for path in files)
    pairs = json.loads(Path("study/page/test.js").read_text()[len("const TEST = ") : -2])["pairs"]
    assert all(pair == sorted(pair) for pair in pairs)


def test_clips_keep_their_relative_level_and_do_not_clip(key):
    for recording in key.recordings:
        assert peak(recording.candidate_clip) / peak(recording.baseline_clip) == pytest.approx(
            8, 1e-4
        )


def test_a_failed_build_loses_and_leaves_nothing(key, run):
    assert "already exists" in run("listening", "build", "wiener", "proposed", "-o", "study")[2]
    assert load_key("study") == key
    Path("proposed", NAMES[1]).write_text("not audio")
    assert run("listening", "build", "wiener", "proposed", "-o", "again")[0] == 1
    assert not list(Path("again").rglob("*"))
    Path("proposed", NAMES[1]).unlink()
    assert NAMES[1] in run("listening", "build", "wiener", "proposed", "-o", "again")[2]


def test_no_size_gives_a_side_away(run, save, talk):
    save("a/x.wav", talk(1))
    save("b/x.wav", resample_poly(talk(1.01), 3, 1)[:, None].repeat(2, axis=1), 48000)
    assert run("listening", "build", "a", "b", "-o", "study")[0] == 0
    first, second = Path("study/page/audio").iterdir()
    assert first.stat().st_size == second.stat().st_size
    assert first.read_bytes()[:44] == second.read_bytes()[:44]
    np.testing.assert_allclose(soundfile.read(first)[0], soundfile.read(second)[0], atol=0.02)


def test_a_pair_of_two_lengths_is_refused(run, save, talk):
    save("a/x.wav", talk(1))
    save("b/x.wav", talk(1.1))
    status, _, err = run("listening", "build", "a", "b", "-o", "study")
    assert status == 1
    assert "x.wav last 1.00 and 1.10 s" in err


def test_votes_get_the_exact_binomial_test(key):
    for listener in range(12):
        votes = {"SQ": 12, "NR": 6, "NQ": 1, "OP": 10}
        answer(key, listener, lambda question, n=listener, votes=votes: n < votes[question])
    rows = tally(key, read_answers(key, ["answers"]))
    assert [row.condition for row in rows[::4]] == ["-5dB", "5dB", "10dB"]
    assert [(row.votes, row.total) for row in rows[:4]] == [(12, 12), (6, 12), (1, 12), (10, 12)]
    # Twice the tail of Pascal's twelfth row: 1, 12, 66.
    assert [row.p_value for row in rows[:4]] == pytest.approx([2 / 4096, 1, 26 / 4096, 158 / 4096])
    assert [row.stars for row in rows[:4]] == ["***", "", "**", "*"]
    assert (rows[0].low, rows[0].high) == pytest.approx((0.025 ** (1 / 12), 1))
    figure = draw(rows, key)
    assert figure.get_suptitle().split("\n") == [
        "Candidate: proposed",
        "Baseline: wiener",
        "Listeners: 12.  Votes: 144",
    ]
    assert {"12/12", "1/12"} < {text.get_text() for text in figure.axes[0].texts}
    bars = figure.axes[0].patches
    assert [bar.get_height() for bar in bars] == pytest.approx([100 * row.share for row in rows])


def test_results_count_a_copy_once_and_read_resaved_files(key, run):
    shutil.copy(answer(key, "one"), "answers/one (1).json")
    answer(key, "two", encoding="utf-8-sig")
    answer(key, "three", encoding="utf-16")
    status, out, err = run("listening", "results", "study", "answers", "-o", "chart.png")
    assert status == 0
    assert "Listeners: 3" in out
    assert "counts once" in err
    assert Path("chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"test": "0"}, "another test"),
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a file of the format"),
        ({"answers": []}, "each of the 12 comparisons"),
        ({"answers": [{"question": "SQ", "chosen": "nonsense"}]}, "damaged"),
        ({"answers": 3}, "damaged"),
        ({"revision": "late"}, "damaged"),
    ],
)
def test_unusable_answers_are_refused_by_name(key, run, changes, cause):
    status, _, err = run("listening", "results", "study", answer(key, "bad", **changes))
    assert status == 1
    assert "bad.json" in err
    assert cause in err


def test_two_different_files_of_one_listener_are_refused(key, run):
    answer(key, "one").rename("answers/earlier.json")
    answer(key, "one", lambda question: False)
    assert "differ for one listener" in run("listening", "results", "study", "answers")[2]


def test_the_later_save_of_one_listener_counts(key):
    answer(key, "one", lambda question: False, revision=13).rename("answers/later.json")
    answer(key, "one", revision=12)
    assert {(row.votes, row.total) for row in tally(key, read_answers(key, ["answers"]))} == {
        (0, 1)
    }


@pytest.fixture
def page(key):
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_context(offline=True).new_page()
        # Seeds the page's shuffle.
        page.add_init_script(
            "let s = 1; Math.random = () => (s = s * 48271 % 2147483647) / 2147483647"
        )
        page.goto(Path("study/page/index.html").resolve().as_uri())
        yield page
        browser.close()


def test_a_scripted_listener_in_a_real_browser(key, page):
    """It picks the louder clip, except when asked for less noise."""
    page.click("#start")
    trials = []
    for number in range(1, 13):
        if number == 5:
            page.reload()
        assert page.inner_text("#position") == f"Comparison {number} of 12"
        page.keyboard.press("Enter")
        page.wait_for_function("document.getElementById('audio-a').currentTime > 0")
        assert page.is_disabled("#choose-a")
        page.click("#play-b")
        clips = {side: Path(page.get_attribute(f"#audio-{side}", "src")).stem for side in "ab"}
        quiet, loud = sorted(clips, key=lambda side: peak(clips[side]))
        question = page.inner_text("#question")
        trials.append((question, loud))
        page.click(f"#choose-{quiet if 'less noise' in question else loud}")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(Path("answers").resolve() / download.value.suggested_filename)

    rows = tally(key, read_answers(key, ["answers"]))
    assert [row.votes for row in rows] == [1, 0, 1, 1] * len(NAMES)
    assert {side for _, side in trials} == {"a", "b"}
    assert [question for question, _ in trials] != [text for _, text in QUESTIONS.values()] * 3

    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#again")
    page.click("#start")
    assert page.inner_text("#position") == "Comparison 1 of 12"
    shutil.rmtree("study/page/audio")
    page.reload()
    page.click("#play-a")
    page.wait_for_selector("#problem:has-text('cannot be played')")


def choose(page, side):
    page.click("#play-a")
    page.wait_for_function("played.has('a')")
    page.click("#play-b")
    page.click(f"#choose-{side}")


def sides_stored(page):
    session = json.loads(page.evaluate("localStorage.getItem(STORAGE_KEY)"))
    pairs = zip(session["trials"], session["answers"], strict=False)
    return "".join("ab"[trial["clips"].index(answer["chosen"])] for trial, answer in pairs)


def test_an_older_tab_loses_no_answer(page):
    page.click("#start")
    older = page.context.new_page()
    older.goto(page.url)
    older.evaluate("window.onstorage = null")  # as in a tab that the browser has put to sleep
    choose(page, "a")
    choose(page, "a")
    choose(older, "b")
    assert sides_stored(older) == "aa"
    assert "another tab" in older.inner_text("#problem")
    choose(older, "b")
    page.wait_for_selector("#position:has-text('Comparison 4 of')")
    assert sides_stored(page) == "aab"


def test_going_back_keeps_answers_and_any_can_be_changed(key, page):
    # Progress in its least form, with no revision.
    page.evaluate("""{
        const {listener, trials} = newSession();
        const answers = trials.map(({question, clips}) => ({question, chosen: clips[0]}));
        localStorage.setItem(STORAGE_KEY, JSON.stringify({listener, trials, answers})) }""")
    page.reload()
    page.click("#review")
    page.click("#back")
    assert page.inner_text("#earlier").startswith("You chose A")
    assert sides_stored(page) == "a" * 12
    page.click("#next")
    choose(page, "b")
    assert sides_stored(page) == "a" * 11 + "b"
    with page.expect_download() as download:
        page.click("#save")
    assert len(read_answers(key, [download.value.path()])[0]) == 12

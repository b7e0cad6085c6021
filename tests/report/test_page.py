"""The report in a real browser."""

import shutil

import numpy as np
import pytest
import soundfile

import unhiss
from tests.signals import noisy_speech
from unhiss.files import read_audio
from unhiss.report import excerpts, write_report
from unhiss.sample import SAMPLE

MARKUP = "<img src=x onerror=\"document.title='run'\">$script &amp; '"
# Notes what the page asks of Web Audio, which still does the work.
SPY = """
window.started = [];
const {start} = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (when, offset) {
  started.push([when, offset]);
  return start.call(this, when, offset);
};
"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_report(browser, tmp_path):
    page, problems = browser.new_page(offline=True), []
    page.add_init_script(SPY)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))

    def open_report(source, **options):
        write_report(source, tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("#play")
        return page

    yield open_report
    page.close()
    assert not problems


def wait_for(page, expression):
    """Playwright's own polling needs `eval`, which the page's security policy forbids."""
    for _ in range(600):
        if page.evaluate(expression):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"never true: {expression}")


def click_at(page, share):
    plot = page.locator("#before .timeline")
    plot.click(position={"x": plot.bounding_box()["width"] * share, "y": 20})


def test_the_player_switches_between_three_aligned_tracks(open_report):
    page = open_report(SAMPLE)
    before, rate = read_audio(SAMPLE)
    after = unhiss.enhance(before, rate)
    tracks = [before, after, before - after]
    for index in range(3):
        own_rate, samples = page.evaluate(f"""{{
            const {{buffer}} = tracks[{index}], rate = buffer.sampleRate;
            [rate, buffer.getChannelData(0).slice(rate, 1.5 * rate).join()] }}""")
        decoded = np.array(samples.split(","), float)
        times = 1 + np.arange(len(decoded)) / own_rate
        expected = [np.interp(times, np.arange(len(t)) / rate, t[:, 0]) for t in tracks]
        errors = np.std(decoded - np.array(expected), axis=1) / decoded.std()
        assert errors.argmin() == index
        assert errors[index] < 0.5

    click_at(page, 0.25)
    page.click("#play")
    volumes = "tracks.map(track => Math.round(100 * track.volume.gain.value)).join()"
    wait_for(page, f"{volumes} == '100,0,0'")
    page.click("#tracks >> text=After")
    wait_for(page, f"{volumes} == '0,100,0'")
    assert page.locator(".heard").get_attribute("id") == "after"
    page.keyboard.press("3")
    assert page.locator(".heard").get_attribute("id") == "removed"
    wait_for(page, f"{volumes} == '0,0,100'")
    first, *others = page.evaluate("started")
    assert others == [first, first]  # one start for all three, and none for a switch
    assert first[1] == pytest.approx(len(before) / rate / 4, abs=0.02)
    click_at(page, 0.99)
    wait_for(page, "button.textContent == 'Play' && position() == 0")


def test_it_shows_every_picture_and_fits_a_phone(open_report):
    page = open_report(SAMPLE, reduction_db=10)
    before, rate = read_audio(SAMPLE)
    change = unhiss.compare(before, unhiss.enhance(before, rate, reduction_db=10), rate)
    noise, _, snr, pauses, _ = page.locator("#headlines .value").all_inner_texts()
    assert str(change).startswith(f"noise {noise}")
    assert snr == f"{change.before.snr_db:.0f} → {change.after.snr_db:.0f} dB"
    assert float(pauses.split()[0]) == pytest.approx(change.pauses_lowered_db, abs=0.5)
    assert all(page.locator("#headlines .value + dd").all_inner_texts())
    assert page.evaluate("[...document.images].map(image => image.naturalHeight)") == [160] * 6
    assert page.locator("#snr polyline, #spectrum polyline").count() == 4
    for width in (320, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_names_and_tags_stay_text(open_report, tmp_path):
    source = tmp_path / f"{MARKUP}.flac"
    with soundfile.SoundFile(source, "w", 16000, 1) as file:
        file.title = f"</script></title>{MARKUP}"
        file.write(np.zeros(1600))
    page = open_report(source)
    assert page.inner_text("h1") == source.name
    assert page.title().startswith(source.name)
    assert f"</script></title>{MARKUP}" in page.inner_text("#details")
    assert page.locator("img").count() == 6
    assert page.locator("#headlines .value + dd", has_text="too short").count() == 5
    assert str(tmp_path) not in page.content()


@pytest.fixture
def long_recording(tmp_path):
    """125 s of hiss, with a voice in loud noise from 30 s on and a roar from 83 to 86 s."""
    audio = np.random.default_rng(0).normal(0, 0.001, 125 * 8000)
    voice = noisy_speech(8000)[:64000]
    audio[30 * 8000 :][: len(voice)] += voice
    audio[83 * 8000 : 86 * 8000] *= 200
    soundfile.write(tmp_path / "long.wav", audio, 8000)
    return tmp_path / "long.wav"


def test_a_long_recording_plays_its_telling_parts(open_report, long_recording, monkeypatch):
    monkeypatch.setattr(excerpts, "MOST_CLIPS", 4)
    page = open_report(long_recording)
    assert page.evaluate("spans") == [[0, 10], [30, 10], [80, 10], [120, 5]]
    assert page.evaluate("tracks[1].buffer.duration") == pytest.approx(35, abs=0.2)
    assert page.locator("#before .excerpt").count() == 4
    labels = page.locator("#stretches button").all_inner_texts()
    assert labels == ["A Noisiest 1:20–1:30", "B Most taken from speech 0:30–0:40"]
    assert page.locator("#before .flag").all_inner_texts() == ["A", "B"]

    click_at(page, 35.5 / 125)
    assert (page.inner_text("#time"), page.inner_text("#status")) == ("0:35 / 2:05", "")
    click_at(page, 70.5 / 125)
    assert page.inner_text("#time") == "1:20 / 2:05"
    assert "1:10 is not in this page, so the player went to 1:20" in page.inner_text("#status")
    assert "--start 1:00" in page.inner_text("#status")

    for target, key, shown in [
        ("body", "Right", "1:25"),
        ("#seek", "Right", "2:00"),
        ("#seek", "Down", "1:25"),
    ]:
        page.press(target, f"Arrow{key}")
        assert page.get_attribute("#seek", "aria-valuetext") == f"{shown} of 2:05"
    assert page.locator("#seek").bounding_box()["height"] >= 44
    page.click("#stretches >> text=Most taken")
    assert page.evaluate("started.at(-1)[1]") == 10


def test_a_chosen_part_keeps_the_recordings_clock(open_report, long_recording):
    page = open_report(long_recording, start=81, duration=8)
    assert "only 1:21–1:29" in page.inner_text(".note >> nth=0")
    assert page.inner_text("#time") == "1:21 / 1:29"
    assert page.locator("#before .x").all_inner_texts() == ["1:22", "1:24", "1:26", "1:28"]
    loud = page.evaluate("""{ const {buffer} = tracks[0];
        buffer.getChannelData(0).findIndex(x => x > 0.1) / buffer.sampleRate }""")
    assert loud == pytest.approx(2, abs=0.02)
    click_at(page, 0.55)
    assert page.inner_text("#time") == "1:25 / 1:29"

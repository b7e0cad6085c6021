// Runs the test that test.js defines as TEST. Each listener gets an order and sides of their own.
"use strict";

const SIDES = ["a", "b"];
const STORAGE_KEY = `unhiss-listening-${TEST.test}`;
const element = (id) => document.getElementById(id);

let stored = null; // what this tab last read from storage or wrote to it
let session = null;
let position = 0; // the comparison on show, which may have an answer already
const played = new Set();

function shuffled(items) {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = Math.floor(Math.random() * (last + 1));
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}

function newSession() {
  const trials = TEST.pairs.flatMap((pair) =>
    Object.keys(TEST.questions).map((question) => ({ question, clips: shuffled(pair) })));
  const listener = [...crypto.getRandomValues(new Uint32Array(2))].map((n) => n.toString(16));
  return { listener: listener.join(""), trials: shuffled(trials), answers: [] };
}

// Progress survives a reload. Where the browser forbids storage, leaving asks first instead.
function remember() {
  try {
    const text = JSON.stringify(session);
    localStorage.setItem(STORAGE_KEY, text);
    stored = text;
  } catch {
    window.onbeforeunload = session && ((event) => event.preventDefault());
  }
}

// Take over the stored progress, and say whether it was news to this tab.
function catchUp() {
  try {
    const text = localStorage.getItem(STORAGE_KEY);
    if (text === stored) return false;
    stored = text;
    if (text === null) return false; // storage was cleared, so this tab has the only copy
    session = JSON.parse(text);
  } catch {
    return false;
  }
  position = session?.answers.length ?? 0;
  return true;
}

function followOtherTabs() {
  if (!catchUp()) return false;
  show();
  element("problem").textContent = "The test went on in another tab. This one has caught up.";
  return true;
}

// A click in a tab that is behind was meant for what it showed, so it only brings the tab up to date.
function onClick(id, action) {
  element(id).onclick = () => followOtherTabs() || action();
}

function goTo(place) {
  position = place;
  show();
}

function show() {
  const trial = session?.trials[position];
  const answer = session?.answers[position];
  element("welcome").hidden = Boolean(session);
  element("trial").hidden = !trial;
  element("finished").hidden = !session || Boolean(trial);
  element("again").disabled = true;
  element("problem").textContent = "";
  played.clear();
  SIDES.forEach((side, index) => {
    element(`audio-${side}`).pause();
    element(`play-${side}`).setAttribute("aria-pressed", false);
    element(`choose-${side}`).disabled = true;
    if (trial) element(`audio-${side}`).src = `audio/${trial.clips[index]}.wav`;
  });
  if (!trial) return;
  const total = session.trials.length;
  element("question").textContent = TEST.questions[trial.question];
  element("position").textContent = `Comparison ${position + 1} of ${total}`;
  element("progress").value = session.answers.length / total;
  element("earlier").textContent = answer
    ? `You chose ${"AB"[trial.clips.indexOf(answer.chosen)]}. Next keeps that.`
    : "";
  element("back").disabled = position === 0;
  element("next").disabled = !answer;
  element("play-a").focus();
}

async function play(side) {
  SIDES.forEach((other) => element(`audio-${other}`).pause());
  const audio = element(`audio-${side}`);
  audio.currentTime = 0;
  try {
    await audio.play();
  } catch (error) {
    if (error.name !== "AbortError") {
      element("problem").textContent =
        "This clip cannot be played. Unpack the whole folder, with audio/ beside this page.";
    }
    return;
  }
  played.add(side);
  SIDES.forEach((other) => (element(`choose-${other}`).disabled = played.size < SIDES.length));
}

function choose(index) {
  const { question, clips } = session.trials[position];
  session.answers[position] = { question, chosen: clips[index] };
  session.revision = (session.revision ?? 0) + 1;
  remember();
  goTo(position + 1);
}

function save() {
  const { format, version, test } = TEST;
  const { listener, revision, answers } = session;
  const text = JSON.stringify({ format, version, test, listener, revision, answers }, null, 1);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `answers-${listener}.json`;
  link.click();
  element("again").disabled = false;
}

SIDES.forEach((side, index) => {
  const audio = element(`audio-${side}`);
  const mark = () => element(`play-${side}`).setAttribute("aria-pressed", !audio.paused);
  audio.onplay = audio.onpause = mark;
  element(`play-${side}`).onclick = () => play(side);
  onClick(`choose-${side}`, () => choose(index));
});
onClick("start", () => {
  session = newSession();
  remember();
  goTo(0);
});
onClick("back", () => goTo(position - 1));
onClick("review", () => goTo(position - 1));
onClick("next", () => goTo(position + 1));
onClick("again", () => {
  if (!confirm("Is the saved file safe? This page will forget these answers.")) return;
  if (followOtherTabs()) return;
  session = null;
  remember();
  goTo(0);
});
onClick("save", save);
window.onstorage = followOtherTabs;
element("count").textContent = TEST.pairs.length * Object.keys(TEST.questions).length;
catchUp();
show();

// All three tracks run together from one clock, and a switch only moves their volumes. That keeps
// them on the same sample, which separate <audio> elements cannot do.
"use strict";

const FADE_S = 0.004;
const STEP_S = 5;
const [opening, duration] = JSON.parse(document.body.dataset.shown); // what the page covers
const spans = JSON.parse(document.body.dataset.spans); // [start in the recording, length]
const length = spans.reduce((sum, span) => sum + span[1], 0);
const element = (id) => document.getElementById(id);
const [button, seek, time, message] = ["play", "seek", "time", "status"].map(element);
const choices = [...document.querySelectorAll("#tracks input")];

const context = new AudioContext();
let tracks = [];
let sources = []; // empty while paused
let offset = 0; // the position in the tracks at the time `since`
let since = 0;

async function load(audio) {
  const bytes = Uint8Array.from(atob(audio.src.split(",")[1]), (c) => c.charCodeAt(0));
  const volume = context.createGain();
  volume.gain.value = 0;
  volume.connect(context.destination);
  return { name: audio.dataset.track, volume, buffer: await context.decodeAudioData(bytes.buffer) };
}

function position() {
  return offset + (sources.length ? Math.max(context.currentTime - since, 0) : 0);
}

// Go to `seconds` in the tracks, and play or stay paused.
function go(seconds, playing) {
  for (const source of sources) {
    source.onended = null;
    source.stop();
  }
  offset = Math.max(0, Math.min(seconds, length));
  message.textContent = "";
  since = context.currentTime + 0.03;
  sources = (playing ? tracks : []).map(({ buffer, volume }) => {
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(volume);
    source.onended = () => go(0, false);
    source.start(since, offset);
    return source;
  });
  if (playing) context.resume();
  button.textContent = playing ? "Pause" : "Play";
  draw();
}

function toggle() {
  go(position(), !sources.length);
}

function choose() {
  const chosen = choices.find((choice) => choice.checked).value;
  for (const { name, volume } of tracks) {
    volume.gain.setTargetAtTime(Number(name === chosen), context.currentTime, FADE_S);
    element(name).classList.toggle("heard", name === chosen);
  }
}

function toRecording(seconds) {
  for (const [start, span] of spans) {
    if (seconds < span) return start + seconds;
    seconds -= span;
  }
  return spans.at(-1)[0] + spans.at(-1)[1];
}

// Go to `seconds` in the recording. Between two excerpts, go to the nearer one and say so.
function visit(seconds, playing) {
  let before = 0;
  let best = { distance: Infinity };
  for (const [start, span] of spans) {
    const distance = Math.max(start - seconds, seconds - start - span, 0);
    const at = before + (distance ? 0 : seconds - start);
    if (distance < best.distance) best = { distance, at, start };
    before += span;
  }
  go(best.at, playing);
  if (!best.distance || spans.length === 1) return;
  message.textContent =
    `${clock(seconds)} is not in this page, so the player went to ${clock(best.start)}. ` +
    `To hear it, make a report with --start ${clock(Math.max(seconds - 10, 0))} --duration 60.`;
}

function clock(seconds) {
  const two = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`;
  return `${head}:${two(seconds)}`;
}

function percent(seconds) {
  return `${(100 * seconds) / duration}%`;
}

function mark(plot, kind, start) {
  const span = plot.appendChild(document.createElement("span"));
  span.className = kind;
  span.style.left = `min(${percent(start - opening)}, 100% - ${kind === "flag" ? "1.2rem" : "6px"})`;
  return span;
}

let nextDraw = 0;
function draw() {
  const seconds = toRecording(position());
  seek.value = position();
  const [now, end] = [clock(seconds), clock(opening + duration)];
  if (time.textContent !== `${now} / ${end}`) {
    time.textContent = `${now} / ${end}`;
    seek.ariaValueText = `${now} of ${end}`; // its value counts only the excerpts
  }
  document.querySelector("main").style.setProperty("--position", percent(seconds - opening));
  cancelAnimationFrame(nextDraw);
  if (sources.length) nextDraw = requestAnimationFrame(draw);
}

function wire() {
  seek.max = length;
  seek.oninput = () => go(Number(seek.value), sources.length > 0);
  button.onclick = toggle;
  for (const choice of choices) choice.onchange = choose;
  const stretches = [...document.querySelectorAll("#stretches button")];
  for (const stretch of stretches) {
    stretch.onclick = () => visit(JSON.parse(stretch.dataset.span)[0], true);
  }
  for (const plot of document.querySelectorAll(".timeline")) {
    plot.onclick = (event) => {
      const { left, width } = plot.getBoundingClientRect();
      // A mark is wider than its excerpt may be, so a click on it means the excerpt.
      const clicked = opening + (duration * (event.clientX - left)) / width;
      const [start, span] = JSON.parse(event.target.dataset.span ?? "[0, 1e9]");
      const isInside = start <= clicked && clicked < start + span;
      visit(isInside ? clicked : start, sources.length > 0);
    };
    for (const [start, span] of spans.length > 1 ? spans : []) {
      const excerpt = mark(plot, "excerpt", start);
      excerpt.style.width = percent(span);
      excerpt.dataset.span = JSON.stringify([start, span]);
    }
    for (const { dataset, firstChild, textContent } of stretches) {
      const flag = mark(plot, "flag", JSON.parse(dataset.span)[0]);
      Object.assign(flag, { textContent: firstChild.textContent, title: textContent });
      flag.dataset.span = JSON.stringify([JSON.parse(dataset.span)[0], 0]);
    }
  }
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === " " && !event.target.matches("button")) {
      event.preventDefault();
      toggle();
    }
    // Up and down belong to the page and to the choice of track, unless the slider has the focus.
    const upright = event.target === seek ? { ArrowDown: -1, ArrowUp: 1 } : {};
    const direction = { ArrowLeft: -1, ArrowRight: 1, ...upright }[event.key];
    if (direction) {
      event.preventDefault();
      go(position() + direction * Math.min(STEP_S, length / 4), sources.length > 0);
    }
    choices[Number(event.key) - 1]?.click();
  };
}

// The plain players stay if this browser cannot decode the tracks.
Promise.all([...document.querySelectorAll("audio")].map(load)).then((loaded) => {
  tracks = loaded;
  if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's switch mutes it
  wire();
  choose();
  draw();
  element("plain-players").hidden = true;
  element("player").hidden = element("stretches").hidden = false;
});

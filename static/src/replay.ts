import { byId, element } from "./dom";
import { describe, type Recording, Timeline } from "./researcher/timeline";
import { pageData, Tour } from "./researcher/tour";
import { markOf } from "./participant/follow/instruction";

const recording = pageData<Recording>();
const timeline = new Timeline(recording);
const tour = new Tour(recording.scene);
const slider = byId<HTMLInputElement>("time");
const play = byId("play");
let playing = false;
let shownChoices = "";

function clock(ms: number): string {
  return `${Math.floor(ms / 60_000)}:${String(Math.floor(ms / 1000) % 60).padStart(2, "0")}`;
}

const happenings = recording.events.flatMap((event, number) => {
  const words = event.t <= timeline.duration && describe(number, recording);
  if (!words) return [];
  const button = element("button", { type: "button", class: "small" }, element("small", {}, clock(event.t)), words);
  button.onclick = () => seek(event.t);
  byId("happenings").append(element("li", {}, button));
  const tick = byId("ticks").appendChild(element("i", { class: event.kind }));
  tick.style.left = `${(100 * event.t) / (timeline.duration || 1)}%`;
  return [{ t: event.t, button }];
});

function seek(time: number): void {
  slider.valueAsNumber = time;
  slider.setAttribute("aria-valuetext", clock(time));
  byId("clock").textContent = `${clock(time)} / ${clock(timeline.duration)}`;
  const { pose, next, choices } = timeline.at(time);
  tour.show(pose, next);
  for (const { t, button } of happenings) button.classList.toggle("past", t <= time);
  if (recording.work) byId("instruction").textContent = recording.work.findLast(([t]) => t <= time)?.[1] ?? "";
  if (!recording.segments || JSON.stringify(choices) === shownChoices) return;
  shownChoices = JSON.stringify(choices);
  const parts = recording.segments.map((part) =>
    part.highlight === undefined ? part.text : markOf(part, choices[part.highlight]),
  );
  byId("instruction").replaceChildren(...parts);
}

function setPlaying(on: boolean): void {
  playing = on;
  play.textContent = on ? "Pause" : "Play";
}

function advance(since: number): void {
  requestAnimationFrame(() => {
    if (!playing) return;
    const now = performance.now();
    const speed = Number(byId<HTMLSelectElement>("speed").value);
    seek(Math.min(timeline.duration, slider.valueAsNumber + (now - since) * speed));
    if (slider.valueAsNumber >= timeline.duration) setPlaying(false);
    advance(now);
  });
}

slider.max = String(timeline.duration);
slider.oninput = () => seek(slider.valueAsNumber);
play.onclick = () => {
  if (slider.valueAsNumber >= timeline.duration) seek(0);
  setPlaying(!playing);
  advance(performance.now());
};
seek(0);

/** A trial as it stood at any moment, derived from its events. */
import type { Action, Choice, Sample, Segment, Viewpoint } from "../protocol";
import { wrap } from "../viewer/geometry";
import type { Pose } from "./tour";

const SAMPLE_MS = 200;

export type StoredEvent = Action & { t: number; reached?: boolean };

export interface Recording {
  scene: Viewpoint[];
  segments?: Segment[];
  /** Where the route is shown: the answer as it stood from each time on. */
  work?: [number, string][];
  start: number;
  heading: number;
  events: StoredEvent[];
}

export class Timeline {
  readonly duration: number;
  private readonly samples: Sample[];

  constructor(private readonly recording: Recording) {
    const { events, heading } = recording;
    this.duration = events.find((event) => event.kind === "stop")?.t ?? events.at(-1)?.t ?? 0;
    const fov = events.find((event) => event.kind === "show")?.fov ?? 1.65;
    this.samples = [[0, heading, 0, fov], ...events.flatMap((event) => (event.kind === "look" ? event.samples : []))];
  }

  at(time: number): { pose: Pose; next: number | undefined; choices: Record<number, Choice> } {
    const choices: Record<number, Choice> = {};
    let at = this.recording.start;
    let next: number | undefined;
    for (const event of this.recording.events) {
      if (event.t > time) next ??= event.kind === "move" ? event.to : undefined;
      else if (event.kind === "move") at = event.to;
      else if (event.kind === "choose") choices[event.highlight] = event.choice;
      else if (event.kind === "undo") delete choices[event.highlight];
    }
    return { pose: { at, ...this.view(time) }, next, choices };
  }

  /** Samples are taken only while the view changes, so it stood still until just before the next one. */
  private view(time: number): Omit<Pose, "at"> {
    const last = Math.max(
      0,
      this.samples.findLastIndex(([t]) => t <= time),
    );
    const [since, heading, elevation, fov] = this.samples[last]!;
    const [until, toHeading, toElevation] = this.samples[last + 1] ?? [Infinity, heading, elevation];
    const share = Math.max(0, 1 - (until - time) / Math.min(SAMPLE_MS, until - since)) || 0;
    return {
      heading: heading + share * wrap(toHeading - heading),
      elevation: elevation + share * (toElevation - elevation),
      fov,
    };
  }
}

/** What to list for an event; nothing for the ones that the view itself shows. */
export function describe(number: number, { events, segments = [] }: Recording): string | null {
  const event = events[number]!;
  const span = "highlight" in event ? segments.find((segment) => segment.highlight === event.highlight) : undefined;
  switch (event.kind) {
    case "move":
      return "Moved";
    case "open":
      return `Opened “${span?.text}”`;
    case "reason":
      return `Read why: “${span?.reason}”`;
    case "undo":
      return `Undid the choice for “${span?.text}”`;
    case "choose": {
      if (event.choice === "original") return `Kept “${span?.text}”`;
      if (event.choice === "none") return "Chose none of these";
      const words = span?.suggestions?.[event.choice];
      return words ? `Chose “${words}”` : `Deleted “${span?.text}”`;
    }
    case "check":
      return event.reached ? "Checked: at the goal" : "Checked: not at the goal";
    case "visibility":
      return event.visible ? "Came back" : events[number + 1]?.kind === "show" ? "Left the page" : "Hid the tab";
    case "show":
      return number ? "Loaded the page again" : null;
    case "stop":
      return "Stopped";
    case "answer":
      return typeof event.value === "number" ? `Answered ${event.question}` : null;
    case "edit":
      return event.pasted ? "Pasted" : null;
    case "submit":
      return "Handed in";
    default:
      return null;
  }
}

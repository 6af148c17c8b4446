/** The messages on the participant's socket. The server's side is in navstudy/web/participant/. */

export interface Viewpoint {
  position: [number, number, number];
  height: number;
  links: number[];
  folder: string;
  grid: number;
}

export interface Segment {
  text: string;
  highlight?: number;
  suggestions?: string[];
  reason?: string;
}

export interface Question {
  id: string;
  type: "scale" | "single" | "multiple" | "number" | "text";
  html: string;
  labels: string[];
  required: boolean;
  min?: number;
  max?: number;
  whole?: boolean;
}

/** A number is a suggestion's place in the list. */
export type Choice = number | "original" | "none";

export interface TrialState {
  type: "trial";
  number: number;
  routes: number;
  hasPractice: boolean;
  attempt: number | null;
  language: string;
  segments: Segment[];
  questions: Question[];
  goalCheck: boolean;
  checksLeft: number | null;
  /** The answer of the last goal check, unless the participant has moved since. */
  verdict: boolean | null;
  scene: Viewpoint[];
  t: number;
  seq: number;
  phase: "walking" | "rating";
  at: number;
  heading: number;
  elevation: number;
  choices: Record<string, Choice>;
}

export type Sample = [t: number, heading: number, elevation: number, fov: number];

export type Action =
  | { kind: "show"; width: number; height: number; fov: number }
  | { kind: "move"; to: number }
  | { kind: "look"; samples: Sample[] }
  | { kind: "open" | "undo" | "reason"; highlight: number }
  | { kind: "choose"; highlight: number; choice: Choice }
  | { kind: "visibility"; visible: boolean }
  | { kind: "check" | "stop" }
  | { kind: "rate"; answers: Record<string, number | string> };

export type LoggedEvent = Action & { seq: number; t: number };

export type Request =
  { type: "claim" | "state"; tab: string } | { type: "events"; tab: string; trial: number; events: LoggedEvent[] };

export type Reply =
  | TrialState
  | { type: "saved"; reached?: boolean | null }
  | { type: "refused"; reason: string }
  | { type: "over" | "replaced" | "retry" };

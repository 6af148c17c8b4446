/** The messages on the participant's socket. Written by `python -m tools.protocol`: do not edit. */

export type Answer = { kind: "answer"; question: string; value: number | string };

export type Choose = { kind: "choose"; highlight: number; choice: number | "original" | "none" };

export type CompareState = {
  route: number[];
  startHeading: number;
  step: number;
  furthest: number;
  answers: Record<string, number | string>;
  kind: "compare";
  instructions: string[];
};

export type Edit = { kind: "edit"; start: number; removed: number; text: string; pasted: boolean };

export type Events = { type: "events"; tab: string; trial: number; events: unknown[] };

export type FollowState = {
  kind: "follow";
  segments: Segment[];
  goalCheck: boolean;
  checksLeft: number | null;
  verdict: boolean | null;
  choices: Record<string, number | "original" | "none">;
};

export type GuidedState = {
  route: number[];
  startHeading: number;
  step: number;
  furthest: number;
  answers: Record<string, number | string>;
};

export type Look = { kind: "look"; samples: [number, number, number, number][] };

export type Mark = { first: number; last: number; correction: string | null };

export type MarkState = {
  route: number[];
  startHeading: number;
  step: number;
  furthest: number;
  answers: Record<string, number | string>;
  kind: "mark";
  pieces: string[];
  marks: Mark[];
  mostMarks: number;
  longestCorrection: number;
};

export type Marks = { kind: "marks"; marks: Mark[] };

export type Move = { kind: "move"; to: number };

export type Notice = { type: "over" | "replaced" | "retry" };

export type OnHighlight = { kind: "open" | "undo" | "reason"; highlight: number };

export type Plain = { kind: "check" | "stop" };

export type Question = {
  id: string;
  type: "scale" | "single" | "multiple" | "number" | "text";
  html: string;
  labels: string[];
  required: boolean;
  min?: number;
  max?: number;
  whole?: boolean;
};

export type Rate = { kind: "rate"; answers: Record<string, number | string> };

export type RateState = {
  route: number[];
  startHeading: number;
  step: number;
  furthest: number;
  answers: Record<string, number | string>;
  kind: "rate";
  instruction: string;
};

export type Refusal = { type: "refused"; reason: string };

export type Saved = { type: "saved"; reached?: boolean | null };

export type Segment = { text: string; highlight?: number; suggestions?: string[]; reason?: string };

export type SharedState = {
  type: "trial";
  number: number;
  routes: number;
  hasPractice: boolean;
  attempt: number | null;
  language: string;
  questions: Question[];
  graph: string;
  t: number;
  seq: number;
  phase: string;
  at: number;
  heading: number;
  elevation: number;
};

export type Show = { kind: "show"; width: number; height: number; fov: number };

export type StateRequest = { type: "claim" | "state"; tab: string };

export type Step = { kind: "move"; to: number; step: number };

export type Submit = { kind: "submit" };

export type Viewpoint = {
  position: [number, number, number];
  height: number;
  links: number[];
  folder: string;
  grid: number;
  turn?: number;
  rings?: [number, number, number][];
};

export type Visibility = { kind: "visibility"; visible: boolean };

export type WriteState = {
  route: number[];
  startHeading: number;
  step: number;
  furthest: number;
  answers: Record<string, number | string>;
  kind: "write";
  draft: string;
  shortest: number;
  longest: number;
  longestDraft: number;
  example: string;
};

export type Sample = [number, number, number, number];

export type Choice = number | "original" | "none";

export type Action =
  Show | Move | Look | OnHighlight | Choose | Visibility | Plain | Rate | Step | Answer | Submit | Edit | Marks;

export type LoggedEvent = Action & { seq: number; t: number };

export type TrialState = SharedState & (FollowState | WriteState | RateState | CompareState | MarkState);

export type Request = StateRequest | Events;

export type Reply = TrialState | Saved | Refusal | Notice;

/** The messages on the participant's socket. Written by `python -m tools.protocol`: do not edit. */

export type Choose = { kind: "choose"; highlight: number; choice: number | "original" | "none" };

export type Events = { type: "events"; tab: string; trial: number; events: unknown[] };

export type FollowState = {
  kind: "follow";
  segments: Segment[];
  goalCheck: boolean;
  checksLeft: number | null;
  verdict: boolean | null;
  choices: Record<string, number | "original" | "none">;
};

export type Look = { kind: "look"; samples: [number, number, number, number][] };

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
  scene: Viewpoint[];
  t: number;
  seq: number;
  phase: string;
  at: number;
  heading: number;
  elevation: number;
};

export type Show = { kind: "show"; width: number; height: number; fov: number };

export type StateRequest = { type: "claim" | "state"; tab: string };

export type Viewpoint = {
  position: [number, number, number];
  height: number;
  links: number[];
  folder: string;
  grid: number;
};

export type Visibility = { kind: "visibility"; visible: boolean };

export type Sample = [number, number, number, number];

export type Choice = number | "original" | "none";

export type Action = Show | Move | Look | OnHighlight | Choose | Visibility | Plain | Rate;

export type LoggedEvent = Action & { seq: number; t: number };

export type TrialState = SharedState & FollowState;

export type Request = StateRequest | Events;

export type Reply = TrialState | Saved | Refusal | Notice;

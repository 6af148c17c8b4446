/** The draft that is being edited: its history, and keeping the server's copy the same. */
import { sleep } from "../dom";
import type { Draft, Ends, Mark, Photos } from "./draft";
import { ask, Backup, Refusal } from "./server";

const UNDO_STEPS = 200;
const SAVE_AFTER_MS = 350;
const RETRY_MS = 2000;
const POLL_MS = 500;

export interface Doubt {
  kind: string;
  text: string;
  viewpoints: string[];
}

export interface Job {
  id: number;
  pending: boolean;
  status: string;
  stage: string;
  done: number;
  total: number;
  error: string;
}

export interface State {
  version: number;
  doubts: Doubt[] | null;
  applied: boolean;
  notes: string[];
  waiting: boolean;
  job: Job | null;
  draft?: Draft;
  photos?: Photos;
}

export type Action =
  | { do: "join"; marks: [Mark, Mark] }
  | { do: "measure"; ends: Ends; metres: number }
  | { do: "upload" | "place" | "fit" | "rooms" | "apply" | "revert" | "discard" | "dismiss" | "cancel" };

export class SceneDocument {
  draft: Draft;
  photos: Photos;
  /** Why the last request failed, and whether that was because someone else has saved. */
  trouble: { text: string; conflict: boolean } | null = null;
  onChange = () => {};
  private saved: Draft;
  private readonly past: Draft[] = [];
  private future: Draft[] = [];
  private readonly backup = new Backup<{ version: number; draft: Draft }>("draft");
  private queue: Promise<unknown> = Promise.resolve();
  private timer = 0;
  private acting = false;
  private polling = false;

  constructor(
    public state: State,
    readonly editable: boolean,
  ) {
    this.draft = this.saved = state.draft!;
    this.photos = state.photos!;
    const unsaved = editable ? this.backup.read() : null;
    if (unsaved && !same(unsaved.draft, this.draft)) {
      this.state = { ...state, version: unsaved.version };
      this.change(unsaved.draft);
    } else this.backup.write(null);
    void this.poll();
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && !this.backup.write({ version: this.state.version, draft: this.draft }))
        event.preventDefault();
    });
  }

  get unsaved(): boolean {
    return this.draft !== this.saved;
  }

  get locked(): boolean {
    return !this.editable || this.acting || Boolean(this.state.job?.pending);
  }

  get canUndo(): boolean {
    return !this.locked && this.past.length > 0;
  }

  get canRedo(): boolean {
    return !this.locked && this.future.length > 0;
  }

  change(draft: Draft): void {
    if (this.locked) return;
    this.remember();
    this.show(draft);
  }

  undo(): void {
    if (!this.canUndo) return;
    this.future.push(this.draft);
    this.show(this.past.pop()!);
  }

  redo(): void {
    if (!this.canRedo) return;
    this.past.push(this.draft);
    this.show(this.future.pop()!);
  }

  /** Save, and have the server do something to the draft. False if it did not. */
  async act(action: Action): Promise<boolean> {
    if (this.acting) return false;
    this.acting = true;
    this.onChange();
    const done = await this.send(action);
    this.acting = false;
    this.onChange();
    return done;
  }

  /** True once the server has everything. */
  async flush(): Promise<boolean> {
    return this.send();
  }

  /** After a conflict, keep this window's draft or the server's. Undo brings back the one that was given up. */
  async resolve(keepMine: boolean): Promise<void> {
    const mine = this.draft;
    try {
      this.take(await ask<State>("draft/"));
    } catch (error) {
      this.trouble = { text: (error as Error).message, conflict: true };
      return this.onChange();
    }
    this.trouble = null;
    this.backup.write(null);
    if (keepMine) this.change(mine);
    this.onChange();
  }

  private remember(): void {
    if (this.past.push(this.draft) > UNDO_STEPS) this.past.shift();
    this.future = [];
  }

  private show(draft: Draft): void {
    this.draft = draft;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.send(), SAVE_AFTER_MS);
    this.onChange();
  }

  private send(action?: Action): Promise<boolean> {
    const sent = this.queue.then(async () => {
      if (!action && !this.unsaved) return true;
      const { draft } = this;
      const version = this.state.version;
      if (this.unsaved) this.backup.write({ version, draft });
      try {
        const state = await ask<State>("draft/", { version, draft: this.unsaved ? draft : null, action });
        [this.saved, this.trouble] = [draft, null];
        this.take(state);
        this.backup.write(this.unsaved ? { version: state.version, draft: this.draft } : null);
      } catch (error) {
        const refused = error instanceof Refusal;
        this.trouble = { text: (error as Error).message, conflict: refused && error.status === 409 };
        if (this.unsaved && (action || !refused)) this.timer = setTimeout(() => void this.send(), RETRY_MS);
      }
      this.onChange();
      return !this.trouble;
    });
    this.queue = sent;
    return sent;
  }

  private take(state: State): void {
    if (state.draft && !same(state.draft, this.draft)) {
      if (this.draft.viewpoints.length) this.remember();
      this.draft = state.draft;
    }
    if (state.draft) this.saved = this.draft;
    this.photos = state.photos ?? this.photos;
    this.state = { ...state, doubts: state.doubts ?? this.state.doubts };
    void this.poll();
  }

  private async poll(): Promise<void> {
    if (this.polling) return;
    this.polling = true;
    while (this.state.job?.pending) {
      await sleep(POLL_MS);
      await ask<State>(`draft/?version=${this.state.version}`).then(
        (state) => ((this.trouble = null), this.take(state)),
        (error: Error) => (this.trouble = { text: error.message, conflict: false }),
      );
      this.onChange();
    }
    this.polling = false;
  }
}

/** Whatever the order of their keys, which a database may change. */
function same(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const entries = Object.entries(a);
  return entries.length === Object.keys(b).length && entries.every(([key, value]) => same(value, b[key as never]));
}

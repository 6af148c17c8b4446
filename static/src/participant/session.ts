import { sleep, socketUrl } from "../dom";
import type { LoggedEvent, Saved, TrialState } from "../protocol";
import { Channel } from "./channel";
import { Outbox } from "./outbox";

const HEARTBEAT_MS = 4000;

export type Saving = "saved" | "saving" | "offline";

export interface SessionListener {
  trial(state: TrialState): void;
  /** The server has committed these events of this tab. */
  confirmed(events: LoggedEvent[], reply: Saved): void;
  saving(state: Saving): void;
  replaced(): void;
  over(): void;
}

/** The conversation with the server: deliver the outbox first, then learn the state, and otherwise keep in touch. */
export class Session {
  private readonly tab = crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(16).padStart(16, "0");
  private readonly channel: Channel;
  private readonly outbox: Outbox;
  private wanted: "claim" | "state" | null = "claim";
  private troubled = false;
  private ended = false;
  private wake = () => {};

  constructor(
    readonly token: string,
    private readonly listener: SessionListener,
  ) {
    this.outbox = new Outbox(token, this.tab, () => this.end("replaced"));
    this.channel = new Channel(socketUrl(`/p/${token}/socket`), (troubled) => {
      this.troubled = troubled;
      this.report();
    });
  }

  get hasUnsavedWork(): boolean {
    return !this.ended && this.troubled && this.outbox.size > 0;
  }

  send(trial: number, event: LoggedEvent): void {
    if (this.ended) return;
    this.outbox.add(trial, event);
    this.report();
    this.wake();
  }

  /** Waits until every event is confirmed. False if the server cannot be reached. */
  async delivered(): Promise<boolean> {
    while (!this.ended && !this.troubled && this.outbox.size) await sleep(50);
    return !this.hasUnsavedWork;
  }

  /** Ask for what comes next. The answer arrives only after every event is confirmed. */
  advance(): void {
    this.wanted ??= "state";
    this.wake();
  }

  async run(): Promise<void> {
    while (!this.ended) {
      if (this.outbox.size) await this.deliver();
      else if (this.wanted) await this.learn(this.wanted);
      else await this.idle();
      this.report();
    }
  }

  private async deliver(): Promise<void> {
    const batch = this.outbox.nextBatch();
    const reply = await this.channel.ask({ type: "events", ...batch });
    if (this.ended) return;
    if (reply.type === "saved") {
      this.outbox.remove(batch.events.length);
      if (batch.tab === this.tab) this.listener.confirmed(batch.events, reply);
      return;
    }
    // The server's record went another way, so these events can no longer follow from it.
    this.outbox.remove(this.outbox.size);
    if (reply.type === "replaced" && batch.tab === this.tab) this.end("replaced");
    else this.advance();
  }

  private async learn(type: "claim" | "state"): Promise<void> {
    const reply = await this.channel.ask({ type, tab: this.tab });
    this.wanted = null;
    if (reply.type !== "trial") return this.end(reply.type === "over" ? "over" : "replaced");
    this.outbox.remove(this.outbox.size);
    if (!this.ended) this.listener.trial(reply);
  }

  private async idle(): Promise<void> {
    const woken = await new Promise<boolean>((resolve) => {
      this.wake = () => resolve(true);
      setTimeout(resolve, HEARTBEAT_MS, false);
    });
    if (woken || this.ended) return;
    const reply = await this.channel.ask({ type: "events", tab: this.tab, trial: 0, events: [] });
    if (reply.type === "replaced") this.end("replaced");
  }

  private end(how: "replaced" | "over"): void {
    if (this.ended) return;
    this.ended = true;
    this.channel.close();
    this.listener[how]();
  }

  private report(): void {
    if (!this.ended) this.listener.saving(this.troubled ? "offline" : this.outbox.size ? "saving" : "saved");
  }
}

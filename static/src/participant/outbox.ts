import type { LoggedEvent } from "../protocol";

const MAX_BATCH = 100;
const MAX_BYTES = 60_000; // the server closes a socket that sends more than 64 KiB at once

export interface Pending {
  /** The tab that made these events. The server takes them only if no other tab has claimed the participant since. */
  tab: string;
  trial: number;
  events: LoggedEvent[];
}

/** Events that the server has not confirmed. They are in site storage, so a reload or a closed tab loses none. */
export class Outbox {
  private pending: Pending;
  private readonly key: string;
  private readonly ownerKey: string;
  private yielded = false;

  constructor(
    token: string,
    private readonly tab: string,
    onTakenOver: () => void,
  ) {
    this.key = `navstudy.outbox.${token}`;
    this.ownerKey = `navstudy.owner.${token}`;
    localStorage.setItem(this.ownerKey, tab);
    const left = localStorage.getItem(this.key);
    this.pending = left ? (JSON.parse(left) as Pending) : { tab, trial: 0, events: [] };
    // A newer tab of this browser has read the same storage, and will deliver what is in it.
    addEventListener("storage", (event) => {
      if (event.key !== this.ownerKey || !event.newValue) return;
      this.yielded = true;
      onTakenOver();
    });
  }

  get size(): number {
    return this.pending.events.length;
  }

  add(trial: number, event: LoggedEvent): void {
    if (!this.size) this.pending = { tab: this.tab, trial, events: [] };
    this.pending.events.push(event);
    this.store();
  }

  nextBatch(): Pending {
    const events = this.pending.events.slice(0, MAX_BATCH);
    while (events.length > 1 && new Blob([JSON.stringify(events)]).size > MAX_BYTES) events.length >>= 1;
    return { ...this.pending, events };
  }

  remove(count: number): void {
    this.pending.events.splice(0, count);
    this.store();
  }

  private store(): void {
    if (this.yielded) return;
    try {
      if (this.size) localStorage.setItem(this.key, JSON.stringify(this.pending));
      else localStorage.removeItem(this.key);
    } catch {
      // Storage is full. The events are still in memory, and are sent from there.
    }
  }
}

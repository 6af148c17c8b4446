import type { Action, LoggedEvent, Sample, SharedState } from "../protocol";
import type { Direction } from "../viewer/panorama";

const SAMPLE_MS = 200;
const SAMPLES_PER_EVENT = 10;

/** Numbers and times one trial's events, and samples the view's direction while it changes. */
export class TrialLog {
  private seq: number;
  private readonly origin: number;
  private samples: Sample[] = [];
  private last: string;
  private sampler: number | undefined;

  constructor(
    state: SharedState,
    private readonly direction: () => Direction,
    private readonly send: (event: LoggedEvent) => void,
  ) {
    this.seq = state.seq;
    this.origin = performance.now() - state.t;
    this.last = this.pose().join();
    if (state.phase === "walking") this.sampler = window.setInterval(() => this.tick(), SAMPLE_MS);
  }

  /** The view is brought up to date first, so each event's direction is the one before it in the log. */
  add(action: Action): void {
    this.flush();
    this.emit(action);
  }

  flush(): void {
    if (this.sampler !== undefined) this.sample();
    if (this.samples.length) this.emit({ kind: "look", samples: this.samples.splice(0) });
  }

  stopSampling(): void {
    clearInterval(this.sampler);
    this.sampler = undefined;
    this.samples = [];
  }

  private tick(): void {
    if (!this.sample() || this.samples.length >= SAMPLES_PER_EVENT) this.flush();
  }

  private sample(): boolean {
    const pose = this.pose();
    if (pose.join() === this.last) return false;
    this.last = pose.join();
    this.samples.push([this.now(), ...pose]);
    return true;
  }

  private pose(): [number, number, number] {
    const { heading, elevation, fov } = this.direction();
    const round = (radians: number) => Math.round(radians * 1000) / 1000;
    return [round(heading), round(elevation), round(fov)];
  }

  private emit(action: Action): void {
    this.send({ ...action, seq: this.seq++, t: this.now() });
  }

  private now(): number {
    return Math.round(performance.now() - this.origin);
  }
}

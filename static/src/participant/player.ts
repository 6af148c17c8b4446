import { byId } from "../dom";
import { gettext } from "../i18n";
import type { Action, Saved, SharedState, Viewpoint } from "../protocol";
import { bindKeys } from "../viewer/keys";
import { Markers } from "../viewer/markers";
import { Panorama } from "../viewer/panorama";
import { graphAt } from "./graphs";
import { TrialLog } from "./log";
import { showProgress, showViewStatus, tickStep } from "./panel";
import type { Session } from "./session";

/**
 * Plays one trial after another: shows the view, and logs what every kind logs. Each kind's player extends it with
 * its own panel. `S` is what the kind's Stage tells the browser.
 */
export abstract class Player<S> {
  protected readonly viewer = byId("viewer");
  protected readonly panorama: Panorama;
  protected readonly markers: Markers;
  protected state: (SharedState & S) | null = null;
  protected scene: Viewpoint[] = [];
  protected log: TrialLog | null = null;

  constructor(
    imageRoot: string,
    protected readonly session: Session,
  ) {
    this.panorama = new Panorama(this.viewer, imageRoot, showViewStatus);
    this.markers = new Markers(this.viewer, this.panorama, (to) => void this.move(to));
    bindKeys(this.viewer, this.panorama, this.markers);
    document.addEventListener("visibilitychange", () => {
      this.flush();
      this.log?.add({ kind: "visibility", visible: !document.hidden });
    });
    addEventListener("pagehide", () => this.flush());
  }

  /** The first view is on screen: fill the panel. After a reload, `state` holds what was done before it. */
  protected abstract show(state: SharedState & S): void;

  /** Take the last trial off the panel. */
  protected abstract clear(): void;

  /** A ring on the floor was chosen. */
  protected abstract move(to: number): Promise<void>;

  /** The server has committed these events of this tab. */
  confirmed?(events: Action[], reply: Saved): void;

  async start(state: SharedState & S): Promise<void> {
    this.suspend();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    this.state = state;
    showProgress(state);
    this.clear();
    const scene = await graphAt(state.graph);
    if (this.state !== state) return;
    this.scene = scene;
    // Nothing is logged, and the clock stands, until there is something to see.
    if (!(await this.panorama.place(scene[state.at]!, () => this.panorama.look(state.heading, state.elevation))))
      return;
    const direction = () => this.panorama.direction;
    this.log = new TrialLog(state, direction, (event) => {
      if (event.kind === "look") tickStep("look");
      this.session.send(state.number, event);
    });
    const { clientWidth: width, clientHeight: height } = this.viewer;
    this.log.add({ kind: "show", width, height, fov: direction().fov });
    if (document.hidden) this.log.add({ kind: "visibility", visible: false });
    this.show(state);
  }

  suspend(): void {
    this.log?.stopSampling();
    this.log = null;
    this.panorama.cancel();
    this.markers.clear();
  }

  /** Log whatever is being held back. */
  flush(): void {
    this.log?.flush();
  }

  protected get walking(): boolean {
    return this.log !== null && this.state?.phase === "walking";
  }

  protected act(action: Action): void {
    if (this.walking) this.log?.add(action);
  }

  /** The trial's last event has been logged. */
  protected advance(): void {
    this.suspend();
    showViewStatus(gettext("Saving your answers. Please keep this tab open."));
    this.session.advance();
  }
}

import { byId } from "../dom";
import { gettext } from "../i18n";
import type { Action, TrialState } from "../protocol";
import { bindKeys } from "../viewer/keys";
import { Markers } from "../viewer/markers";
import { Panorama } from "../viewer/panorama";
import { Instruction } from "./instruction";
import { TrialLog } from "./log";
import { hideLead, showGoalCheck, showProgress, showVerdict, showViewStatus, tickStep } from "./panel";
import { askRatings } from "./ratings";
import type { Session } from "./session";

/** Plays one trial after another: joins the viewer, the instruction and the buttons to the log. */
export class TrialPlayer {
  private readonly viewer = byId("viewer");
  private readonly check = byId<HTMLButtonElement>("check");
  private readonly stop = byId<HTMLButtonElement>("stop");
  private readonly panorama: Panorama;
  private readonly markers: Markers;
  private readonly instruction = new Instruction((action) => this.act(action));
  private state: TrialState | null = null;
  private log: TrialLog | null = null;
  private checkedAt: number | null = null;

  constructor(
    imageRoot: string,
    private readonly session: Session,
  ) {
    this.panorama = new Panorama(this.viewer, imageRoot, showViewStatus);
    this.markers = new Markers(this.viewer, this.panorama, (to) => void this.move(to));
    bindKeys(this.viewer, this.panorama, this.markers);
    this.check.onclick = () => this.askCheck();
    const confirm = byId<HTMLDialogElement>("confirm-stop");
    this.stop.onclick = () => {
      this.panorama.cancel();
      confirm.returnValue = "";
      confirm.showModal();
    };
    confirm.onclose = () => confirm.returnValue === "stop" && void this.finish();
    document.addEventListener("visibilitychange", () =>
      this.log?.add({ kind: "visibility", visible: !document.hidden }),
    );
    addEventListener("pagehide", () => this.log?.flush());
  }

  async start(state: TrialState): Promise<void> {
    this.suspend();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    this.state = state;
    showProgress(state);
    showVerdict("");
    this.instruction.clear();
    // Nothing is logged, and the clock stands, until there is something to see.
    if (!(await this.panorama.place(state.scene[state.at]!, () => this.panorama.look(state.heading, state.elevation))))
      return;
    const direction = () => this.panorama.direction;
    this.log = new TrialLog(state, direction, (event) => {
      if (event.kind === "look") tickStep("look");
      this.session.send(state.number, event);
    });
    this.log.add({
      kind: "show",
      width: this.viewer.clientWidth,
      height: this.viewer.clientHeight,
      fov: direction().fov,
    });
    if (document.hidden) this.log.add({ kind: "visibility", visible: false });
    this.instruction.show(state);
    if (state.phase === "rating") return this.rate(state);
    this.checkedAt = null;
    this.check.hidden = !state.goalCheck;
    if (typeof state.verdict === "boolean") showGoalCheck(state.verdict);
    this.updateButtons();
    this.markers.show(state.scene, state.at);
    this.viewer.focus();
  }

  suspend(): void {
    this.log?.stopSampling();
    this.log = null;
    this.instruction.lock();
    this.panorama.cancel();
    this.markers.clear();
    this.updateButtons();
  }

  checked(reached: boolean): void {
    if (this.checkedAt === this.state?.at) showGoalCheck(reached);
    this.checkedAt = null;
    this.updateButtons();
  }

  private get walking(): boolean {
    return this.log !== null && this.state?.phase === "walking";
  }

  private act(action: Action): void {
    if (this.walking) this.log?.add(action);
  }

  private async move(to: number): Promise<void> {
    const state = this.state;
    if (!state || !this.walking) return;
    const moved = await this.panorama.walk(state.scene[state.at]!, state.scene[to]!, () => {
      state.at = to;
      this.act({ kind: "move", to });
      this.markers.clear();
      this.panorama.expect(state.scene[to]!.links.map((near) => state.scene[near]!));
      showVerdict("");
      hideLead();
      tickStep("move");
    });
    if (moved && this.walking && this.state === state) this.markers.show(state.scene, state.at);
  }

  private askCheck(): void {
    const state = this.state;
    if (!state || !this.walking || this.checkedAt !== null || state.checksLeft === 0) return;
    this.checkedAt = state.at;
    if (state.checksLeft !== null) state.checksLeft--;
    showVerdict(gettext("Checking…"));
    this.act({ kind: "check" });
    this.updateButtons();
  }

  private updateButtons(): void {
    const left = this.state?.checksLeft ?? null;
    this.check.textContent =
      left === null ? gettext("Am I at the goal?") : gettext("Am I at the goal? (%(left)s left)", { left });
    // Not `disabled`, which would drop the keyboard's focus for the moment that a check takes.
    this.check.setAttribute("aria-disabled", String(!this.walking || this.checkedAt !== null || left === 0));
    this.stop.disabled = !this.walking;
  }

  private async finish(): Promise<void> {
    const state = this.state;
    if (!state || !this.walking) return;
    this.act({ kind: "stop" });
    state.phase = "rating";
    this.log?.stopSampling();
    this.markers.clear();
    this.updateButtons();
    await this.rate(state);
  }

  private async rate(state: TrialState): Promise<void> {
    this.instruction.lock();
    if (state.questions.length) {
      const answers = await askRatings(state.questions, `navstudy.draft.${this.session.token}.${state.number}`);
      this.log?.add({ kind: "rate", answers });
    }
    this.suspend();
    showVerdict("");
    showViewStatus(gettext("Saving your answers. Please keep this tab open."));
    this.session.advance();
  }
}

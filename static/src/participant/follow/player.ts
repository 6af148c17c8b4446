import { byId } from "../../dom";
import { gettext } from "../../i18n";
import type { Action, FollowState, Saved, SharedState } from "../../protocol";
import { hideLead, showVerdict, tickStep } from "../panel";
import { Player } from "../player";
import type { Session } from "../session";
import { Instruction } from "./instruction";
import { askRatings } from "./ratings";

type State = SharedState & FollowState;

/** The participant walks where they like, may check for the goal, stops, and rates the route. */
export class FollowPlayer extends Player<FollowState> {
  private readonly check = byId<HTMLButtonElement>("check");
  private readonly stop = byId<HTMLButtonElement>("stop");
  private readonly instruction = new Instruction((action) => this.act(action));
  private checkedAt: number | null = null;

  constructor(imageRoot: string, session: Session) {
    super(imageRoot, session);
    this.check.onclick = () => this.askCheck();
    const confirm = byId<HTMLDialogElement>("confirm-stop");
    this.stop.onclick = () => {
      this.panorama.cancel();
      confirm.returnValue = "";
      confirm.showModal();
    };
    confirm.onclose = () => confirm.returnValue === "stop" && void this.finish();
  }

  protected clear(): void {
    showVerdict("");
    this.instruction.clear();
  }

  protected show(state: State): void {
    this.instruction.show(state);
    if (state.phase === "rating") return void this.rate(state);
    this.checkedAt = null;
    this.check.hidden = !state.goalCheck;
    if (typeof state.verdict === "boolean") showGoalCheck(state.verdict);
    this.updateButtons();
    this.markers.show(this.scene, state.at);
    this.viewer.focus();
  }

  override suspend(): void {
    super.suspend();
    this.instruction.lock();
    this.updateButtons();
  }

  override confirmed(events: Action[], { reached }: Saved): void {
    if (typeof reached !== "boolean" || !events.some((event) => event.kind === "check")) return;
    if (this.checkedAt === this.state?.at) showGoalCheck(reached);
    this.checkedAt = null;
    this.updateButtons();
  }

  protected async move(to: number): Promise<void> {
    const state = this.state;
    if (!state || !this.walking) return;
    const moved = await this.panorama.walk(this.scene[state.at]!, this.scene[to]!, () => {
      state.at = to;
      this.act({ kind: "move", to });
      this.markers.clear();
      this.panorama.expect(this.scene[to]!.links.map((near) => this.scene[near]!));
      showVerdict("");
      hideLead();
      tickStep("move");
    });
    if (moved && this.walking && this.state === state) this.markers.show(this.scene, state.at);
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

  private async rate(state: State): Promise<void> {
    this.instruction.lock();
    if (state.questions.length) {
      const answers = await askRatings(state.questions, `navstudy.draft.${this.session.token}.${state.number}`);
      this.log?.add({ kind: "rate", answers });
    }
    showVerdict("");
    this.advance();
  }
}

function showGoalCheck(reached: boolean): void {
  if (reached) showVerdict(gettext("Yes, you are at the goal."), "good");
  else showVerdict(gettext("No, this is not the goal."), "bad");
}

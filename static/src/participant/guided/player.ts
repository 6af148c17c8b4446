import { byId } from "../../dom";
import { gettext } from "../../i18n";
import type { Action, GuidedState, Question, SharedState } from "../../protocol";
import { QuestionField, showFaults } from "../../questions/field";
import { floorBearing, wrap } from "../../viewer/geometry";
import { hideLead, tickStep } from "../panel";
import { Player } from "../player";
import type { Session } from "../session";
import { enable, RouteBar } from "./route";

const TURN_MS_A_RADIAN = 330;
const TYPING_MS = 250;

/** Why the answer cannot be handed in yet, and how to take the participant to where they can mend it. */
export interface Problem {
  text: string;
  goTo: () => void;
}

/** Leads the participant along the route, asks the study's questions, and hands in the answer. */
export abstract class GuidedPlayer<S extends GuidedState> extends Player<S> {
  protected readonly submit = byId("submit");
  private readonly work = byId<HTMLFieldSetElement>("work");
  private readonly bar = new RouteBar((step) => void this.go(step));
  private readonly typed = new Map<string, () => Action | null>();
  private arriving: Promise<unknown> = Promise.resolve();
  private journey = 0;
  private fields: QuestionField[] = [];

  constructor(imageRoot: string, session: Session) {
    super(imageRoot, session);
    this.submit.onclick = () => this.handIn();
    this.viewer.addEventListener("keydown", (event) => {
      const step = this.state?.step ?? 0;
      const wanted = { Enter: step + 1, " ": step + 1, Backspace: step - 1, Home: 0 }[event.key];
      if (wanted === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat) void this.go(wanted);
    });
  }

  /** Fill in the kind's own part of the panel. */
  protected abstract showWork(state: SharedState & S): void;

  /** What keeps the kind's own work from being handed in. */
  protected unfinished?(): Problem | undefined;

  protected asked(question: Question): Question {
    return question;
  }

  protected clear(): void {
    this.work.hidden = true;
  }

  protected show(state: SharedState & S): void {
    this.fields = state.questions.map(
      (question) =>
        new QuestionField(this.asked(question), state.answers[question.id], (answer) => {
          const value = typeof answer === "number" ? answer : String(answer ?? "");
          if (value === "") delete state.answers[question.id];
          else state.answers[question.id] = value;
          this.soon(`question ${question.id}`, () => ({ kind: "answer", question: question.id, value }));
          if (typeof value === "number") this.flush();
        }),
    );
    byId("questions").replaceChildren(...this.fields.map((field) => field.element));
    this.work.hidden = this.work.disabled = this.work.inert = false;
    this.showWork(state);
    byId("panel-text").scrollTop = 0;
    this.showPlace(state);
    this.showRing(state);
    this.viewer.focus();
  }

  override suspend(): void {
    super.suspend();
    this.journey++;
    this.typed.clear();
    this.work.disabled = this.work.inert = true;
    enable(this.submit, false);
  }

  override flush(): void {
    const actions = [...this.typed.values()].map((make) => make());
    this.typed.clear();
    for (const action of actions) if (action) this.act(action);
    super.flush();
  }

  /** Typing is logged a few times a second, and at once before anything else happens or the page goes. */
  protected soon(field: string, make: () => Action | null): void {
    if (!this.typed.size) setTimeout(() => this.flush(), TYPING_MS);
    this.typed.set(field, make);
    this.update();
  }

  protected update(): void {
    const problem = this.problem()?.text ?? "";
    enable(this.submit, this.walking && !problem);
    // The words change only when they must, or a screen reader would announce them at every key.
    if (byId("problem").textContent !== problem) byId("problem").textContent = problem;
  }

  private problem(): Problem | undefined {
    const state = this.state;
    if (!state) return undefined;
    if (state.furthest < state.route.length - 1) {
      return { text: gettext("Walk to the end of the route first."), goTo: () => byId("route-next").focus() };
    }
    const open = state.questions.some(({ id, required }) => required && !Object.hasOwn(state.answers, id));
    const goTo = () => showFaults(this.fields);
    return this.unfinished?.() ?? (open ? { text: gettext("Answer the questions to go on."), goTo } : undefined);
  }

  private handIn(): void {
    if (!this.walking) return;
    const problem = this.problem();
    if (problem) return problem.goTo();
    this.flush();
    this.act({ kind: "submit" });
    this.advance();
  }

  protected move(): Promise<void> {
    return this.go((this.state?.step ?? 0) + 1);
  }

  /** The next step is walked to. One that has been seen is jumped to, facing as on first arriving there. */
  private async go(step: number): Promise<void> {
    const state = this.state;
    const to = state?.route[step];
    if (!state || !this.walking || to === undefined || step > Math.max(state.furthest, state.step + 1)) return;
    const journey = ++this.journey;
    const wanted = () => journey === this.journey;
    this.panorama.cancel();
    await this.arriving;
    const [here, there] = [this.scene[state.at]!, this.scene[to]!];
    const before = this.scene[state.route[step - 1] ?? -1];
    const heading = before ? floorBearing(before, there).heading : state.startHeading;
    const onward = step === state.step + 1;
    if (onward) await this.turnTo(heading, wanted);
    if (!wanted()) return;
    const onSeen = () => {
      this.flush();
      Object.assign(state, { at: to, step, furthest: Math.max(state.furthest, step) });
      this.act({ kind: "move", to, step });
      if (!onward) this.panorama.look(heading, 0);
      this.arriving = arrival;
      this.markers.clear();
      this.showPlace(state);
      hideLead();
    };
    const arrival: Promise<boolean> = onward
      ? this.panorama.walk(here, there, onSeen)
      : this.panorama.place(there, onSeen);
    if ((await arrival) && this.walking && this.state === state) this.showRing(state);
  }

  /** Turns are what instructions speak of, so they are shown and not cut. */
  private async turnTo(heading: number, wanted: () => boolean): Promise<void> {
    const from = this.panorama.direction;
    const turn = wrap(heading - from.heading);
    const still = document.hidden || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const [start, duration] = [performance.now(), still ? 0 : Math.abs(turn) * TURN_MS_A_RADIAN];
    for (let done = 0; done < 1 && wanted();) {
      if (duration) await new Promise(requestAnimationFrame);
      done = duration ? Math.min(1, (performance.now() - start) / duration) : 1;
      const eased = (1 - Math.cos(done * Math.PI)) / 2;
      this.panorama.look(from.heading + eased * turn, from.elevation * (1 - eased));
    }
  }

  private showPlace(state: SharedState & S): void {
    const seen = state.furthest === state.route.length - 1;
    this.bar.show(state);
    byId<HTMLFieldSetElement>("questions").disabled = !seen;
    if (seen) tickStep("move");
    this.update();
  }

  /** Only the route's next step has a ring. */
  private showRing({ at, route, step }: SharedState & S): void {
    const links = route.slice(step + 1, step + 2);
    const narrowed = this.scene.map((viewpoint, n) => (n === at ? { ...viewpoint, links } : viewpoint));
    this.markers.show(narrowed, at);
    this.viewer.classList.toggle("goal-ahead", step + 2 === route.length);
  }
}

/** Without control characters or half of a surrogate pair, which the server cannot store. */
export function wellFormed(text: string): string {
  return text.replace(/(?![\t\n])\p{Cc}|\p{Cs}/gu, " ");
}

import { byId } from "../../dom";
import { gettext } from "../../i18n";
import type { CompareState, Question, SharedState } from "../../protocol";
import { GuidedPlayer } from "../guided/player";

export class ComparePlayer extends GuidedPlayer<CompareState> {
  protected showWork({ instructions, language }: SharedState & CompareState): void {
    for (const [place, textContent] of instructions.entries()) {
      Object.assign(byId(`instruction-${place}`), { textContent, lang: language });
    }
  }

  protected override asked(question: Question): Question {
    return question.type === "text" ? question : { ...question, labels: ["A", "B", gettext("Neither")] };
  }
}

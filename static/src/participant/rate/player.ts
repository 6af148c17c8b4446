import { byId } from "../../dom";
import type { RateState, SharedState } from "../../protocol";
import { GuidedPlayer } from "../guided/player";

export class RatePlayer extends GuidedPlayer<RateState> {
  protected showWork({ instruction, language }: SharedState & RateState): void {
    Object.assign(byId("instruction"), { textContent: instruction, lang: language });
  }
}

import type { TrialState } from "../protocol";
import { FollowPlayer } from "./follow/player";
import type { Player } from "./player";
import type { Session } from "./session";

/** A kind that the server has and this lacks is a type error. */
export const PLAYERS: Record<TrialState["kind"], new (imageRoot: string, session: Session) => Player<unknown>> = {
  follow: FollowPlayer,
};

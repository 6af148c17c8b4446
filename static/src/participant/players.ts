import type { TrialState } from "../protocol";
import { ComparePlayer } from "./compare/player";
import { FollowPlayer } from "./follow/player";
import { MarkPlayer } from "./mark/player";
import type { Player } from "./player";
import { RatePlayer } from "./rate/player";
import type { Session } from "./session";
import { WritePlayer } from "./write/player";

/** A kind that the server has and this lacks is a type error. */
export const PLAYERS: Record<TrialState["kind"], new (imageRoot: string, session: Session) => Player<unknown>> = {
  follow: FollowPlayer,
  write: WritePlayer,
  rate: RatePlayer,
  compare: ComparePlayer,
  mark: MarkPlayer,
};

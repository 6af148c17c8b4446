import { deviceLacks, keepPersonalLink } from "./device";
import { byId } from "./dom";
import { gettext } from "./i18n";
import { returnKeysTo } from "./participant/focus";
import { offerLeaving } from "./participant/leaving";
import { halt, showSaving } from "./participant/panel";
import { PLAYERS } from "./participant/players";
import { signalMoreText } from "./participant/scrolling";
import { Session } from "./participant/session";
import type { TrialState } from "./protocol";
import { type FirstView, prefetchView } from "./viewer/panorama";

const imageRoot = `/s/${byId("walk").dataset.slug}/panoramas`;

function begin(): void {
  const { token = "", slug = "", id = "", kind, trials } = byId("walk").dataset;
  if (kind === "person") keepPersonalLink(slug, id);
  const session: Session = new Session(token, {
    trial: (state) => void player.start(state),
    confirmed: (events, reply) => player.confirmed?.(events, reply),
    saving: showSaving,
    replaced: () => {
      player.suspend();
      halt(
        gettext("The study is open somewhere else"),
        gettext("It goes on in the newer tab or window. You can close this one."),
      );
    },
    over: () => location.reload(),
  });
  const player = new PLAYERS[trials as TrialState["kind"]](imageRoot, session);
  returnKeysTo(byId("viewer"));
  signalMoreText(byId("panel-text"), byId("more"));
  offerLeaving(() => session.delivered());
  addEventListener("beforeunload", (event) => session.hasUnsavedWork && event.preventDefault());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  void session.run();
}

const first = JSON.parse(byId("first-view").textContent) as FirstView | null;
if (first) prefetchView(byId("viewer"), imageRoot, first);

if (deviceLacks()) {
  halt(
    gettext("This browser cannot run the study"),
    gettext("Your place is kept: open this page's address in a recent Chrome, Edge, Firefox or Safari."),
  );
} else {
  begin();
}

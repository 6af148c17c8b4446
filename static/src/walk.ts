import { deviceLacks, keepPersonalLink } from "./device";
import { byId } from "./dom";
import { gettext } from "./i18n";
import { returnKeysTo } from "./walk/focus";
import { offerLeaving } from "./walk/leaving";
import { halt, showSaving } from "./walk/panel";
import { signalMoreText } from "./walk/scrolling";
import { Session } from "./walk/session";
import { TrialPlayer } from "./walk/trial";

function begin(): void {
  const { token = "", slug = "", id = "", kind } = byId("walk").dataset;
  if (kind === "person") keepPersonalLink(slug, id);
  const session: Session = new Session(token, {
    trial: (state) => void player.start(state),
    checked: (reached) => player.checked(reached),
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
  const player = new TrialPlayer(`/s/${slug}/panoramas`, session);
  returnKeysTo(byId("viewer"));
  signalMoreText(byId("panel-text"), byId("more"));
  offerLeaving(() => session.delivered());
  addEventListener("beforeunload", (event) => session.hasUnsavedWork && event.preventDefault());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  void session.run();
}

if (deviceLacks()) {
  halt(
    gettext("This browser cannot run the study"),
    gettext("Your place is kept: open this page's address in a recent Chrome, Edge, Firefox or Safari."),
  );
} else {
  begin();
}

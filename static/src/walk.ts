import { deviceLacks, personalLinkKey } from "./device";
import { byId } from "./dom";
import { halt, showSaving } from "./walk/panel";
import { Session } from "./walk/session";
import { TrialPlayer } from "./walk/trial";

function begin(): void {
  const { token = "", slug = "", kind } = byId("walk").dataset;
  if (kind === "person") localStorage.setItem(personalLinkKey(slug), location.pathname);
  const session: Session = new Session(token, {
    trial: (state) => void player.start(state),
    checked: (reached) => player.checked(reached),
    saving: showSaving,
    replaced: () => {
      player.suspend();
      halt("The study is open somewhere else", "It goes on in the newer tab or window. You can close this one.");
    },
    over: () => location.reload(),
  });
  const player = new TrialPlayer(`/s/${slug}/panoramas`, session);
  byId("leave").onclick = () => byId<HTMLDialogElement>("confirm-leave").showModal();
  addEventListener("beforeunload", (event) => session.hasUnsavedWork && event.preventDefault());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  void session.run();
}

if (deviceLacks()) {
  halt(
    "This browser cannot run the study",
    "It needs WebGL 2 and cookies. Your place is kept: open this page's address in another browser.",
  );
} else {
  begin();
}

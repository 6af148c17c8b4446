import { byId, fetchWithin } from "../dom";
import { gettext } from "../i18n";

const PATIENCE_MS = 10_000;

/** Every `data-leave` button asks first. The page stays, and says why, unless the server confirms the leaving. */
export function offerLeaving(delivered: () => Promise<boolean>): void {
  const dialog = byId<HTMLDialogElement>("confirm-leave");
  const [leave, trouble] = [byId<HTMLButtonElement>("leave-for-good"), byId("leave-trouble")];
  for (const button of document.querySelectorAll<HTMLElement>("[data-leave]")) {
    button.onclick = () => {
      trouble.hidden = true;
      dialog.showModal();
    };
  }
  leave.onclick = async () => {
    leave.disabled = true;
    // Answers go first, since the last of them may complete the study and earn its code.
    const reply =
      (await delivered()) && (await fetchWithin(PATIENCE_MS, leave.formAction, { method: "POST" }).catch(() => null));
    if (reply && reply.ok) return location.reload();
    leave.disabled = trouble.hidden = false;
    trouble.textContent = gettext(
      "The study cannot be reached, so you have not left yet. Try again once you are online.",
    );
  };
}

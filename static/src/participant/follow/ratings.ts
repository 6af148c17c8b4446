import { byId } from "../../dom";
import type { Question } from "../../protocol";
import { QuestionForm } from "../../questions/form";

/** Resolves once every question is answered. Answers so far are kept under `draftKey`, and come back after a reload. */
export async function askRatings(questions: Question[], draftKey: string): Promise<Record<string, number | string>> {
  const dialog = byId<HTMLDialogElement>("ratings");
  const form = new QuestionForm(dialog.querySelector("form")!, byId("questions"), questions, draftKey);
  dialog.style.setProperty("--points", String(Math.max(...questions.map(({ labels }) => labels.length))));
  dialog.oncancel = (event) => event.preventDefault();
  // Browsers let a second Escape through whatever the page says.
  dialog.onkeydown = (event) => void (event.key === "Escape" && event.preventDefault());
  dialog.showModal();
  const answers = await form.submitted<number | string>();
  form.forget();
  dialog.close();
  return answers;
}

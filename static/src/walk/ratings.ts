import { byId, element } from "../dom";
import type { Question } from "../protocol";

/** Resolves once every question is answered. The dialog has no other way out. */
export function askRatings(questions: Question[]): Promise<Record<string, number>> {
  const dialog = byId<HTMLDialogElement>("ratings");
  const form = dialog.querySelector("form")!;
  byId("questions").replaceChildren(...questions.map(scale));
  dialog.oncancel = (event) => event.preventDefault();
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = () => {
      const answers = new FormData(form);
      resolve(Object.fromEntries(questions.map(({ id }) => [id, Number(answers.get(`rating-${id}`))])));
    };
  });
}

function scale(question: Question): HTMLElement {
  const legend = element("legend");
  legend.innerHTML = question.html; // the server's sanitised rendering of the researcher's Markdown
  const options = question.labels.map((label, place) => {
    const input = element("input", {
      type: "radio",
      name: `rating-${question.id}`,
      value: String(place + 1),
      required: "",
    });
    return element("label", {}, input, element("span", {}, label));
  });
  return element("fieldset", { class: "scale" }, legend, element("div", {}, ...options));
}

import { element } from "../dom";
import type { Question } from "../protocol";

export type Answers = Record<string, number>;

/** Questions in a form. What has been answered is kept in site storage until it is forgotten. */
export class QuestionForm {
  constructor(
    private readonly form: HTMLFormElement,
    list: HTMLElement,
    private readonly questions: Question[],
    private readonly draftKey: string,
  ) {
    const draft = JSON.parse(localStorage.getItem(draftKey) ?? "{}") as Answers;
    list.replaceChildren(...questions.map((question) => scale(question, draft[question.id])));
    form.oninput = () => localStorage.setItem(draftKey, JSON.stringify(this.answers));
  }

  submitted(): Promise<Answers> {
    return new Promise((resolve) => {
      this.form.onsubmit = (event) => {
        event.preventDefault();
        resolve(this.answers);
      };
    });
  }

  forget(): void {
    localStorage.removeItem(this.draftKey);
  }

  private get answers(): Answers {
    const given = new FormData(this.form);
    const answered = this.questions.filter(({ id }) => given.has(`rating-${id}`));
    return Object.fromEntries(answered.map(({ id }) => [id, Number(given.get(`rating-${id}`))]));
  }
}

function scale(question: Question, answer: number | undefined): HTMLElement {
  const legend = element("legend", { dir: "auto" });
  legend.innerHTML = question.html; // the server's sanitised rendering of the researcher's Markdown
  const options = question.labels.map((label, place) => {
    const attributes = { type: "radio", name: `rating-${question.id}`, value: String(place + 1), required: "" };
    const input = Object.assign(element("input", attributes), { checked: answer === place + 1 });
    return element("label", {}, input, element("span", { dir: "auto" }, label));
  });
  const row = element("div", {}, ...options);
  return element("fieldset", { class: "scale" }, legend, stackWhenTooWide(row));
}

/** A label that is cut off or wrapped onto a second row biases answers, so a row that does not fit becomes a list. */
function stackWhenTooWide(row: HTMLElement): HTMLElement {
  const fit = () => {
    row.classList.remove("stacked");
    row.classList.toggle("stacked", row.scrollWidth > row.clientWidth);
  };
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(row);
  return row;
}

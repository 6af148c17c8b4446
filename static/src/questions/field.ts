/** One question on the page, of any type. */
import { element } from "../dom";
import { gettext } from "../i18n";
import type { Question } from "../protocol";
import { numberFault, parseNumber } from "./numbers";

/** A label is its number, counting from 1. */
export type Answer = number | string | number[];

export class QuestionField {
  readonly element: HTMLElement;
  private readonly inputs: (HTMLInputElement | HTMLTextAreaElement)[];
  private readonly error = element("p", { class: "error", role: "alert" });

  constructor(
    readonly question: Question,
    answer?: Answer,
    onChange: (answer: Answer | undefined) => void = () => {},
  ) {
    const name = `answer-${question.id}`;
    const words = element("span", { id: `${name}-text`, dir: "auto" });
    words.innerHTML = question.html; // the server's sanitised rendering of the researcher's Markdown
    const legend = element("legend", {}, words);
    if (!question.required) legend.append(" ", element("small", {}, gettext("(optional)")));
    const body = question.labels.length ? choices(question, name, answer) : box(question, name, answer);
    this.element = element("fieldset", { class: `asked takes-${question.type}` }, legend, body, this.error);
    this.inputs = [...this.element.querySelectorAll<HTMLInputElement>("input, textarea")];

    // A radio button cannot be unticked, so an optional question has a button that does it.
    const clear = element("button", { type: "button", class: "quiet small" }, gettext("Clear my answer"));
    if (!question.required && ["scale", "single"].includes(question.type)) this.element.append(clear);
    clear.hidden = answer === undefined;
    clear.onclick = () => {
      for (const input of this.ticked) input.checked = false;
      this.inputs[0]?.focus();
      this.element.dispatchEvent(new Event("input", { bubbles: true }));
    };
    this.element.oninput = () => {
      clear.hidden = this.answer === undefined;
      if (this.error.textContent) this.check();
      onChange(this.answer);
    };
  }

  /** Undefined while there is no valid answer. */
  get answer(): Answer | undefined {
    const { type } = this.question;
    if (type === "text") return this.typed || undefined;
    if (type === "number") return numberFault(this.question, this.typed) ? undefined : parseNumber(this.typed);
    const numbers = this.ticked.map((input) => Number(input.value));
    return type === "multiple" && numbers.length ? numbers : numbers[0];
  }

  /** Says beside the question what is wrong with its answer, if anything. The browser would say it in its own language. */
  check(): boolean {
    const { type, required } = this.question;
    let fault = type === "number" && this.typed ? numberFault(this.question, this.typed) : "";
    if (!fault && required && this.answer === undefined) fault = gettext("Please answer this question.");
    this.error.textContent = fault;
    for (const input of this.inputs) input.setAttribute("aria-invalid", String(fault !== ""));
    return !fault;
  }

  focus(): void {
    this.inputs[0]?.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "center" });
    this.element.querySelector("legend")?.scrollIntoView({ block: "nearest" }); // where the whole does not fit
  }

  private get ticked(): HTMLInputElement[] {
    return [...this.element.querySelectorAll<HTMLInputElement>(":checked")];
  }

  /** Without what no database stores: control characters, and half of a pair that a length limit has cut. */
  private get typed(): string {
    return this.inputs[0]!.value.replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, "").trim();
  }
}

/** Marks every question that lacks a valid answer, goes to the first, and says whether there was one. */
export function showFaults(fields: QuestionField[]): boolean {
  const [faulty] = fields.filter((field) => !field.check());
  faulty?.focus();
  return faulty !== undefined;
}

function box(question: Question, name: string, answer: Answer | undefined): HTMLElement {
  const shared = { name, "aria-labelledby": `${name}-text`, autocomplete: "off" };
  const made =
    question.type === "text"
      ? element("textarea", { ...shared, rows: "3", dir: "auto", placeholder: " ", maxlength: String(question.max) })
      : element("input", { ...shared, dir: "ltr", inputmode: question.min! < 0 ? "text" : "decimal" });
  made.value = String(answer ?? "");
  return made;
}

function choices(question: Question, name: string, answer: Answer | undefined): HTMLElement {
  const type = question.type === "multiple" ? "checkbox" : "radio";
  const labels = question.labels.map((label, place) => {
    const input = element("input", { type, name, value: String(place + 1) });
    input.checked = [answer].flat().includes(place + 1);
    return element("label", {}, input, element("span", { dir: "auto" }, label));
  });
  if (question.type !== "scale") return element("div", { class: "stacked" }, ...labels);
  return stackWhenTooWide(element("div", {}, ...labels));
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

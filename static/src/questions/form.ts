import type { Question } from "../protocol";
import { type Answer, QuestionField, showFaults } from "./field";

export type Answers = Record<string, Answer>;

/** Questions in a form. What has been answered is kept in site storage until it is forgotten. */
export class QuestionForm {
  readonly fields: QuestionField[];

  constructor(
    private readonly form: HTMLFormElement,
    list: HTMLElement,
    questions: Question[],
    private readonly draftKey: string,
  ) {
    const draft = new Map(Object.entries(JSON.parse(localStorage.getItem(draftKey) ?? "{}") as Answers));
    const keep = () => localStorage.setItem(draftKey, JSON.stringify(this.answers));
    this.fields = questions.map((question) => new QuestionField(question, draft.get(question.id), keep));
    list.replaceChildren(...this.fields.map((field) => field.element));
  }

  /** Resolves once the form is submitted with nothing missing or wrong. A skipped question has no key. */
  submitted<T extends Answer = number>(): Promise<Record<string, T>> {
    return new Promise((resolve) => {
      this.form.onsubmit = (event) => {
        event.preventDefault();
        if (!showFaults(this.fields)) resolve(this.answers as Record<string, T>);
      };
    });
  }

  forget(): void {
    localStorage.removeItem(this.draftKey);
  }

  private get answers(): Answers {
    return Object.fromEntries(
      this.fields.flatMap(({ question, answer }) => (answer === undefined ? [] : [[question.id, answer]])),
    );
  }
}

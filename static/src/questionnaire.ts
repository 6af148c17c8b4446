/** A questionnaire before or after the routes. Answers stay in site storage until the server confirms them. */
import { keepPersonalLink } from "./device";
import { byId, element, fetchWithin, sleep } from "./dom";
import { gettext } from "./i18n";
import { offerLeaving } from "./participant/leaving";
import type { Question } from "./protocol";
import { type Answers, QuestionForm } from "./questions/form";

const PATIENCE_MS = 10_000;
const RETRY_MS = 2000;

const page = byId("questionnaire");
const { token, part, slug = "", id = "", kind } = page.dataset;
const { questions, headings } = JSON.parse(byId("data").textContent) as {
  questions: Question[];
  /** The text of each block, by the id of its first item. */
  headings: Record<string, string>;
};
const list = byId<HTMLFieldSetElement>("questions");
const draftKey = `navstudy.draft.${token}.${part}`;
const form = new QuestionForm(list.form!, list, questions, draftKey);

/** Sending twice is harmless, so it repeats on any doubt. False if the server will never take these answers. */
async function send(answers: Answers): Promise<boolean> {
  const request = { method: "POST", body: JSON.stringify(answers) };
  for (;;) {
    const reply = await fetchWithin(PATIENCE_MS, list.form!.action, request).catch(() => null);
    if (reply && reply.status < 500 && reply.status !== 429) return reply.ok;
    byId("sending").textContent = gettext("Offline: your answers are kept here, and are sent once you are online.");
    await sleep(RETRY_MS);
  }
}

for (const [first, html] of Object.entries(headings)) {
  const heading = element("h2", { dir: "auto" });
  heading.innerHTML = html; // the server's sanitised rendering of the researcher's Markdown
  form.fields.find(({ question }) => question.id === first)?.element.before(heading);
}
const scales = questions.filter(({ type }) => type === "scale");
page.style.setProperty("--points", String(Math.max(0, ...scales.map(({ labels }) => labels.length))));
if (kind === "person") keepPersonalLink(slug, id);
offerLeaving(() => Promise.resolve(!list.disabled));
// Another tab has had its answers confirmed, and those are the ones that count.
addEventListener("storage", ({ key, newValue }) => key === draftKey && newValue === null && location.reload());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const answers = await form.submitted<Answers[string]>();
list.disabled = byId<HTMLButtonElement>("send").disabled = true;
byId("sending").textContent = gettext("Saving your answers. Please keep this tab open.");
if (await send(answers)) form.forget();
location.reload();

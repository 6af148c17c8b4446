import { byId, element } from "./dom";
import type { Viewpoint } from "./protocol";
import { type Phrase, SpanEditor } from "./researcher/spans";
import { pageData, Tour } from "./researcher/tour";
import { floorBearing } from "./viewer/geometry";

interface Review {
  instruction: string;
  scene: Viewpoint[];
  route: number[];
  heading: number;
  places: (string | null)[];
  /** Absent on the page that edits the text. */
  spans?: Phrase[];
}

const { instruction, scene, route, heading, places, spans } = pageData<Review>();
const tour = new Tour(scene);
if (spans) new SpanEditor(instruction, spans);

/** Each step faces the way that a walker arrives, which is what left and right in the instruction refer to. */
const buttons = route.map((at, step) => {
  const name = step === 0 ? "Start" : step === route.length - 1 ? "Goal" : String(step);
  const button = element("button", { type: "button", class: "small" }, name, element("small", {}, places[at] ?? ""));
  button.onclick = () => {
    for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
    const facing = step ? floorBearing(scene[route[step - 1]!]!, scene[at]!).heading : heading;
    tour.show({ at, heading: facing, elevation: 0, fov: 1.75 }, route[step + 1]);
  };
  return button;
});
byId("steps").replaceChildren(...buttons);
buttons[0]?.click();

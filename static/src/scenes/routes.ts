/** The Routes page: routes are clicked on the map or walked in the viewer, and kept as a task set. */
import { byId, element } from "../dom";
import { button, counted, onClick, onEntered, rebuild } from "./controls";
import { type Draft, graphOf, metresBetween, type Photos, shortestPath } from "./draft";
import { SceneMap } from "./map";
import { ask, Backup } from "./server";
import { SceneView } from "./view";

interface Route {
  id: number | null;
  instr_id: string;
  path: string[];
  /** Null until it is chosen: then the route starts facing its first step. */
  heading: number | null;
  instruction: string;
}

interface RouteSet {
  name: string;
  url: string | null;
  frozen: boolean;
  routes: Route[];
  remark?: string;
}

export interface RoutesData {
  draft: Draft;
  photos: Photos;
  set: RouteSet;
}

const EMPTY: Route = { id: null, instr_id: "", path: [], heading: null, instruction: "" };

export class RouteMaker {
  private readonly view = new SceneView();
  private readonly map: SceneMap;
  private readonly backup = new Backup<Route>("route");
  private readonly text = byId<HTMLTextAreaElement>("instruction");
  private readonly draft: Draft;
  private set: RouteSet;
  private route = EMPTY;
  private at: string;
  private sending = false;

  constructor(private readonly data: RoutesData) {
    [this.draft, this.set] = [data.draft, data.set];
    this.at = data.draft.viewpoints.find((spot) => spot.placed)!.name;
    this.map = new SceneMap(() => ({
      draft: this.draft,
      at: this.at,
      heading: this.view.heading,
      route: this.route.path,
      otherRoutes: this.set.routes.map(({ path }) => path),
    }));
    this.view.onTurn = () => this.map.draw();
    this.view.onWalk = (to) => this.walk(to);
    this.map.onClick = ({ spot }) => spot && this.click(spot);
    this.text.oninput = () => this.edit({ instruction: this.text.value });
    onClick("start-here", () => this.edit({ path: [this.at], heading: this.view.heading }));
    onClick("face", () => this.edit({ heading: this.view.heading }));
    onClick("to-start", () => this.toStart());
    onClick("step-back", () => this.extend(this.route.path.slice(0, -1)));
    onClick("new-route", () => this.mayLeave() && this.open(EMPTY));
    onClick("save-route", () => this.save());
    onEntered("set-name", async ({ value }) => (await this.send(value)) && this.edit({ id: null, instr_id: "" }));
    byId("sample").onsubmit = (event) => {
      event.preventDefault();
      const number = (id: string) => byId<HTMLInputElement>(id).valueAsNumber;
      void this.send(this.name, { do: "sample", count: number("count"), metres: [number("least"), number("most")] });
    };
    const unsaved = this.backup.read();
    this.open(
      unsaved ? { ...unsaved, path: unsaved.path.filter((name) => graphOf(this.draft).spots.has(name)) } : EMPTY,
    );
    this.map.reveal(this.at);
  }

  private get name(): string {
    return byId<HTMLInputElement>("set-name").value;
  }

  private get heading(): number {
    const [a, b] = this.route.path.map((name) => graphOf(this.draft).spots.get(name)!);
    return this.route.heading ?? (a && b ? Math.atan2(b.x - a.x, b.y - a.y) : this.view.heading);
  }

  private get unsaved(): boolean {
    const content = ({ path, heading, instruction }: Route) => JSON.stringify([path, heading, instruction]);
    return content(this.route) !== content(this.set.routes.find(({ id }) => id === this.route.id) ?? EMPTY);
  }

  private mayLeave(): boolean {
    return !this.unsaved || !this.route.instruction || confirm("Give up the route that you have not saved?");
  }

  /** A click further off takes the shortest way there, and one on the route cuts it back. */
  private click(name: string): void {
    const { path } = this.route;
    if (!path.length || path.includes(name)) return this.extend([...path.slice(0, path.indexOf(name)), name]);
    const way = shortestPath(this.draft, path[path.length - 1]!, name);
    if (!way) return say(`No links lead to ${name}.`, true);
    const [a, b] = way.slice(-2).map((at) => graphOf(this.draft).spots.get(at)!);
    this.view.look(Math.atan2(b!.x - a!.x, b!.y - a!.y));
    this.extend([...path, ...way.slice(1)]);
  }

  /** Walking on from the route's end adds to it. Elsewhere it only looks around. */
  private walk(to: string): void {
    const { path } = this.route;
    if (path[path.length - 1] === this.at)
      this.extend(path[path.length - 2] === to ? path.slice(0, -1) : [...path, to]);
    else this.go(to);
  }

  private extend(path: string[]): void {
    this.edit({ path, heading: path[0] === this.route.path[0] ? this.route.heading : null });
    this.go(path[path.length - 1] ?? this.at);
  }

  private toStart(): void {
    this.view.look(this.heading);
    this.go(this.route.path[0] ?? this.at);
  }

  private go(name: string): void {
    this.at = name;
    this.map.reveal(name);
    this.show();
  }

  private open(route: Route): void {
    this.text.value = route.instruction;
    this.edit(route);
    this.toStart();
  }

  private edit(change: Partial<Route>): void {
    this.route = { ...this.route, ...change };
    this.backup.write(this.unsaved ? this.route : null);
    say("");
    this.show();
  }

  private async save(): Promise<void> {
    const { id, path, instruction } = this.route;
    if (!(await this.send(this.name, { do: "save", id, path, instruction, heading: this.heading }))) return;
    this.open(EMPTY);
    say(this.set.remark ?? "");
  }

  private async send(name: string, action?: object): Promise<boolean> {
    if (action && this.sending) return false;
    this.sending = Boolean(action);
    const query = `?${new URLSearchParams({ set: name })}`;
    try {
      this.set = await ask<RouteSet>(`routes/set/${query}`, action);
      history.replaceState(null, "", query);
      say(this.set.remark ?? "");
      return true;
    } catch (error) {
      say((error as Error).message, true);
      return false;
    } finally {
      this.sending = false;
      this.show();
    }
  }

  private metres(path: string[]): number {
    const { spots } = graphOf(this.draft);
    return path.slice(1).reduce((sum, to, step) => sum + metresBetween(spots.get(path[step]!)!, spots.get(to)!), 0);
  }

  private show(): void {
    const { path, heading, instr_id } = this.route;
    const { routes, url, frozen } = this.set;
    const size = (steps: string[]) => `${steps.length} viewpoints, ${this.metres(steps).toFixed(1)} m`;
    const facing = heading === null ? "It starts facing its first step." : "Its starting view is set.";
    byId("route-title").textContent = instr_id ? `Route ${instr_id}` : "New route";
    byId("route-size").textContent =
      path.length > 1
        ? `${size(path)}. ${facing}`
        : path.length
          ? "Now click the goal on the map, or walk there."
          : "Click its start on the map, or walk there and start here.";
    byId("start-here").hidden = path.length > 0;
    byId("face").hidden = path[0] !== this.at;
    byId("to-start").hidden = !path.length || path[0] === this.at;
    byId("step-back").hidden = byId("new-route").hidden = !path.length;
    byId<HTMLButtonElement>("save-route").disabled = path.length < 2 || frozen;
    byId("set-frozen").hidden = !frozen;
    Object.assign(byId("set-link"), { hidden: !url, href: url ?? "" });
    const covered = new Set(routes.flatMap((route) => route.path)).size;
    const all = this.draft.viewpoints.filter((spot) => spot.placed).length;
    byId("coverage").textContent = routes.length
      ? `${counted(routes.length, "route")}, through ${covered} of ${all} viewpoints`
      : "No routes yet";
    rebuild("route-list", [routes, this.route.id, frozen], () =>
      routes.map((route) => {
        const words = route.instruction || element("span", { class: "muted" }, "No instruction yet");
        const row = element(
          "button",
          { class: "route-row", "aria-current": `${route.id === this.route.id}` },
          element("strong", {}, route.instr_id),
          element("span", { dir: "auto" }, words),
          element("span", { class: "muted" }, size(route.path)),
        );
        row.onclick = () => this.mayLeave() && this.open(route);
        const remove = async () => {
          if (route.instruction && !confirm(`Remove ${route.instr_id}, with its instruction?`)) return;
          const removed = await this.send(this.set.name, { do: "remove", id: route.id });
          if (removed && route.id === this.route.id) this.open(EMPTY);
        };
        return element("li", {}, row, frozen ? "" : button("Remove", remove, "quiet"));
      }),
    );
    this.view.show(this.draft, this.data.photos, this.at);
    this.map.draw();
  }
}

function say(text: string, bad = false): void {
  Object.assign(byId("remark"), { textContent: text, className: bad ? "error" : "muted" });
  if (bad) byId("remark").scrollIntoView({ block: "nearest" });
}

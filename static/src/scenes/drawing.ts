/** Paints the map. Everything of one colour is one path, which keeps thousands of viewpoints smooth. */
import { type Draft, type Ends, graphOf, levelOf, metresBetween, type Spot } from "./draft";

export type Point = [number, number];

export interface Picture {
  draft: Draft;
  floor: number;
  /** Where the viewer stands, and which way it faces. */
  at?: string;
  heading?: number;
  link?: Ends | null;
  /** A link that is being drawn. */
  band?: [Point, Point] | null;
  warned?: Set<string>;
  route?: string[];
  otherRoutes?: string[][];
  movingPlan?: boolean;
}

export interface Frame {
  width: number;
  height: number;
  /** Pixels to a metre. */
  zoom: number;
  toScreen: (x: number, y: number) => Point;
}

const [INK, ACCENT, AMBER, BLUE, GREY] = ["#17211f", "#0f6b63", "#c77700", "#1d7fe0", "#84918d"];
const ROOM_COLOURS = ["#0f6b63", "#7a4fb5", "#b4480f", "#2a6fb0", "#8a7500", "#b03a72", "#3d7d2a"];
const FONT = "Inter, system-ui, sans-serif";

/** Stairs show on both floors that they join. */
export function onFloor(draft: Draft, spot: Spot, floor: number): boolean {
  return spot.placed && Math.abs(levelOf(draft, spot) - floor) < 0.85;
}

export function paint(pen: CanvasRenderingContext2D, frame: Frame, picture: Picture, plan?: HTMLImageElement): void {
  const { draft, floor } = picture;
  const { spots } = graphOf(draft);
  const place = (spot: Spot) => frame.toScreen(spot.x, spot.y);
  const named = (name: string) => place(spots.get(name)!);
  const inView = ([x, y]: Point) => x > -60 && y > -60 && x < frame.width + 60 && y < frame.height + 60;
  const here = new Set(draft.viewpoints.filter((spot) => onFloor(draft, spot, floor)));
  const radius = Math.max(2, Math.min(7, frame.zoom / 4));

  function lines(paths: Point[][], colour: string, width: number, dashes: number[] = []): void {
    pen.beginPath();
    for (const path of paths) path.forEach(([x, y], step) => (step ? pen.lineTo(x, y) : pen.moveTo(x, y)));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: paths.length > 500 ? "butt" : "round" });
    pen.setLineDash(dashes);
    pen.stroke();
    pen.setLineDash([]);
  }

  function dots(points: Point[], colour: string, size: number): void {
    pen.fillStyle = colour;
    for (const [x, y] of points.filter(inView)) {
      if (size < 3.5) pen.fillRect(x - size, y - size, 2 * size, 2 * size);
      else {
        pen.beginPath();
        pen.arc(x, y, size, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  function text(words: string, [x, y]: Point, colour: string, halo = true): void {
    Object.assign(pen, { font: `600 11px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: colour, strokeStyle: "#ffffffe6", lineWidth: 3 });
    if (halo) pen.strokeText(words, x, y);
    pen.fillText(words, x, y);
  }

  Object.assign(pen, { fillStyle: "#fbfcfb", lineJoin: "round" });
  pen.fillRect(0, 0, frame.width, frame.height);
  paintPlan(pen, frame, picture, plan);

  const kinds = { plain: [] as Point[][], stairs: [] as Point[][], doubtful: [] as Point[][] };
  for (const { ends, doubtful } of draft.links) {
    const [a, b] = [spots.get(ends[0])!, spots.get(ends[1])!];
    if (!here.has(a) && !here.has(b)) continue;
    const line = [place(a), place(b)];
    const off = (axis: 0 | 1, size: number) => line.every((p) => p[axis] < 0) || line.every((p) => p[axis] > size);
    if (off(0, frame.width) || off(1, frame.height)) continue;
    kinds[doubtful ? "doubtful" : Math.abs(a.z - b.z) > 0.4 ? "stairs" : "plain"].push(line);
  }
  const walked = (path: string[]) =>
    path.slice(1).flatMap((to, step) => {
      const ends = [spots.get(path[step]!), spots.get(to)];
      return ends.every(Boolean) && ends.some((end) => here.has(end!)) ? [ends.map((end) => place(end!))] : [];
    });
  lines((picture.otherRoutes ?? []).flatMap(walked), "#bfe3db", 2 * radius);
  lines(kinds.plain, GREY, frame.zoom < 12 ? 1 : 1.8);
  lines(kinds.stairs, INK, 5, [0.1, 8]);
  lines(kinds.doubtful, AMBER, 2.2, [6, 6]);
  lines(walked(picture.route ?? []), "#b4480f", 4);
  if (picture.link) lines([picture.link.map(named)], BLUE, 4);
  if (picture.band) lines([picture.band.map(([x, y]) => frame.toScreen(x, y))], BLUE, 2, [5, 5]);

  const at = spots.get(picture.at ?? "");
  if (at && here.has(at)) {
    const [[x, y], up] = [place(at), (picture.heading ?? 0) - Math.PI / 2];
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, 42, up - 0.6, up + 0.6);
    pen.fillStyle = "#ffc94d99";
    pen.fill();
  }
  const shown = [...here].filter((spot) => inView(place(spot)));
  dots(shown.filter(({ name }) => picture.warned?.has(name)).map(place), "#ffd98a", radius + 5);
  const rooms = new Map<string, Spot[]>();
  for (const spot of shown) (rooms.get(spot.room) ?? rooms.set(spot.room, []).get(spot.room)!).push(spot);
  for (const [room, members] of rooms) dots(members.map(place), colourOf(room), radius);
  if (at && here.has(at)) {
    dots([place(at)], "#fff", radius + 4);
    dots([place(at)], INK, radius + 2);
  }
  if (frame.zoom > 14 && shown.length < 300) {
    for (const spot of shown) {
      const [x, y] = place(spot);
      const first = rooms.get(spot.room)![0] === spot;
      const label = spot.room ? (first ? spot.room : "") : frame.zoom > 28 ? spot.name : "";
      text(label.length > 16 ? `${label.slice(0, 15)}…` : label, [x, y + radius + 11], colourOf(spot.room));
    }
  }
  for (const [letter, name] of [
    ["S", picture.route?.[0]],
    ["G", picture.route?.slice(1).pop()],
  ] as const) {
    if (!name || !here.has(spots.get(name)!)) continue;
    dots([named(name)], "#b4480f", 10);
    text(letter, named(name), "#fff", false);
  }
  if (picture.link && draft.scale_known) {
    const [a, b] = picture.link.map((name) => spots.get(name)!) as [Spot, Spot];
    const [x, y] = frame.toScreen((a.x + b.x) / 2, (a.y + b.y) / 2);
    text(`${metresBetween(a, b).toFixed(1)} m`, [x, y - 12], BLUE);
  }

  const metres = [0.5, 1, 2, 5, 10, 20, 50, 100, 500, 5000].find((step) => step * frame.zoom > 45) ?? 50_000;
  const [left, right, y] = [16, 16 + metres * frame.zoom, frame.height - 14];
  if (draft.scale_known)
    lines(
      [
        [
          [left, y],
          [right, y],
        ],
      ],
      INK,
      2,
    );
  text(draft.scale_known ? `${metres} m` : "Scale unknown", [draft.scale_known ? (left + right) / 2 : 58, y - 10], INK);
}

function paintPlan(pen: CanvasRenderingContext2D, frame: Frame, picture: Picture, image?: HTMLImageElement): void {
  const plan = picture.draft.plans.find(({ floor }) => floor === picture.floor);
  if (!plan || !image?.naturalWidth) return;
  const width = plan.width * frame.zoom;
  const height = (width * image.naturalHeight) / image.naturalWidth;
  pen.save();
  pen.translate(...frame.toScreen(plan.x, plan.y));
  pen.rotate(plan.turn);
  Object.assign(pen, { globalAlpha: picture.movingPlan ? 0.85 : 0.5, strokeStyle: BLUE, lineWidth: 2 });
  pen.drawImage(image, -width / 2, -height / 2, width, height);
  if (picture.movingPlan) pen.strokeRect(-width / 2, -height / 2, width, height);
  pen.restore();
}

function colourOf(room: string): string {
  const hash = [...room].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0);
  return room ? ROOM_COLOURS[hash % ROOM_COLOURS.length]! : ACCENT;
}

/** Sends files in pieces. The server knows how much of each it has, so an upload goes on where it broke off. */
import { sleep } from "../dom";
import { ask, Refusal } from "./server";

const PIECE = 8 * 2 ** 20;
const MAX_BYTES = 5 * 2 ** 30;
const AT_ONCE = 3;

/** A file, with its path in the folder that was chosen. */
export type Chosen = [string, File];

export function chosenFiles(input: HTMLInputElement): Chosen[] {
  return [...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]);
}

export async function droppedFiles(transfer: DataTransfer): Promise<Chosen[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const files: Chosen[] = [];
  for (const entry of entries) {
    if (entry.isFile) {
      files.push([entry.fullPath.slice(1), await new Promise((ok, no) => (entry as FileSystemFileEntry).file(ok, no))]);
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const more = () => new Promise<FileSystemEntry[]>((ok, no) => reader.readEntries(ok, no));
    for (let batch = await more(); batch.length; batch = await more()) entries.push(...batch);
  }
  return files;
}

/** Gives what was left out, and whether anything arrived. */
export async function upload(
  chosen: Chosen[],
  accepts: string[],
  progress: (text: string, share: number) => void,
): Promise<{ problems: string[]; arrived: boolean }> {
  const visible = chosen.filter(([name]) => !/(^|\/)(\.|__MACOSX)/.test(name));
  const accepted = ([name]: Chosen) => accepts.some((suffix) => name.toLowerCase().endsWith(suffix));
  const [waiting, others] = [visible.filter(accepted), visible.filter((file) => !accepted(file))];
  const names =
    others
      .slice(0, 8)
      .map(([name]) => name)
      .join(", ") + (others.length > 8 ? ", …" : "");
  const problems = others.length ? [`Left out, as they are not photos, archives, tables or tours: ${names}`] : [];
  const total = waiting.reduce((sum, [, file]) => sum + file.size, 0);
  if (total > MAX_BYTES) return { problems: ["That is more than the limit of 5 GB."], arrived: false };
  let [sent, arrived] = [0, false];
  const megabytes = (bytes: number) => Math.ceil(bytes / 2 ** 20).toLocaleString("en");
  const report = (trouble = "") =>
    progress(trouble || `Uploading: ${megabytes(sent)} of ${megabytes(total)} MB`, sent / total);

  async function send([name, file]: Chosen): Promise<void> {
    let offset = 0;
    let length = Math.min(file.size, 2 ** 17); // a first small piece asks how much the server has
    do {
      const query = new URLSearchParams({
        name,
        size: `${file.size}`,
        stamp: `${file.lastModified}`,
        offset: `${offset}`,
      });
      const bytes = await file.slice(offset, offset + length).arrayBuffer();
      try {
        const { received } = await ask<{ received: number }>(`upload/?${query}`, new Blob([bytes]));
        [sent, offset, length] = [sent + received - offset, received, PIECE];
        report();
      } catch (error) {
        if (error instanceof Refusal) throw error;
        report(`${(error as Error).message} The upload will go on by itself.`);
        await sleep(2000);
      }
    } while (offset < file.size);
    arrived = true;
  }

  async function work(): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const [name] = next;
      await send(next).catch((error: Error) =>
        problems.push(error instanceof Refusal ? error.message : `${name} cannot be read.`),
      );
    }
  }

  report();
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { problems: [...new Set(problems)], arrived };
}

/** A floor plan, shrunk here so that the server need not. Gives its name on the server. */
export async function uploadPlan(file: File): Promise<string> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error("A floor plan should be a JPEG, PNG or WebP picture. Take a screenshot of a PDF.");
  });
  const scale = Math.min(1, 2400 / Math.max(picture.width, picture.height));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: Math.ceil(picture.width * scale),
    height: Math.ceil(picture.height * scale),
  });
  const pen = canvas.getContext("2d")!;
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const jpeg = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
  return (await ask<{ image: string }>("plans/", jpeg!)).image;
}

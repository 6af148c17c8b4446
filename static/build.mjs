// Bundles the browser's code into static/dist, with compressed copies for the server to send as they are.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { build } from "esbuild";

const source = fileURLToPath(new URL("src/", import.meta.url));
const outdir = fileURLToPath(new URL("dist/", import.meta.url));
const entries = [
  "walk.ts",
  "join.ts",
  "exit.ts",
  "questionnaire.ts",
  "scenes.ts",
  "page.ts",
  "replay.ts",
  "review.ts",
  "site.css",
  "logo.svg",
];

await build({
  entryPoints: entries.map((name) => source + name),
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome105", "firefox121", "safari15"],
  loader: { ".svg": "copy" },
  legalComments: "eof",
  logLevel: "warning",
});

for (const name of readdirSync(outdir).filter((name) => /\.(js|css)$/.test(name))) {
  const content = readFileSync(outdir + name);
  writeFileSync(`${outdir}${name}.gz`, gzipSync(content, { level: 9 }));
  writeFileSync(`${outdir}${name}.br`, brotliCompressSync(content));
}

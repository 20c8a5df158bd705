import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Plugin } from "vite";

type Locked = { version: string; license?: string; dev?: boolean };

const ALLOWED = ["0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT", "Unlicense"];
// These tools leave a little of their own code in what they build.
const TOOLS = ["rolldown", "tailwindcss", "vite"];
// Its packages are published without the licence of their repository.
const RRWEB = /^(@rrweb\/|rrweb|rrdom)/;
const HEADING = "The Pilothouse web app holds code from these packages, under the terms that follow each name.";
const RULE = `\n\n${"-".repeat(79)}\n`;

const here = (path: string) => new URL(path, import.meta.url);

/** Goes by the lock file, since the bundler cannot see what rrweb's own build has taken in. */
export function notices(): Plugin {
  return {
    name: "third-party-notices",
    apply: "build",
    buildStart() {
      const locked: Record<string, Locked> = JSON.parse(readFileSync(here("package-lock.json"), "utf8")).packages;
      const parts = Object.entries(locked)
        .filter(([folder, { dev }]) => folder && (!dev || TOOLS.includes(nameOf(folder))) && existsSync(here(folder)))
        .map(([folder, entry]) => noticeOf(folder, entry));
      this.emitFile({ type: "asset", fileName: "THIRD-PARTY-NOTICES.txt", source: [HEADING, ...parts].join(RULE) });
    },
  };
}

function nameOf(folder: string): string {
  return folder.replace(/.*node_modules\//, "");
}

function noticeOf(folder: string, { version, license = "none" }: Locked): string {
  const name = nameOf(folder);
  if (!ALLOWED.includes(license)) throw new Error(`${name} has the licence ${license}, which we may not bundle.`);
  const own = readdirSync(here(folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!own && !RRWEB.test(name)) throw new Error(`${name} has no licence file to ship with its code.`);
  const text = readFileSync(here(own ? `${folder}/${own}` : "rrweb-LICENSE.txt"), "utf8");
  // Vite's file goes on to list what its own program holds, none of which reaches a page.
  return `${name} ${version} (${license})\n\n${text.replace(/# Licenses of bundled dependencies.*/s, "").trim()}`;
}

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "vite";

const entry = fileURLToPath(new URL("src/browser/capture.ts", import.meta.url));

/** Builds the script that records an agent's browser into `host/`. The browser host reads it, and no page links it. */
export function capture(): Plugin {
  return {
    name: "capture",
    apply: "build",
    async writeBundle({ dir = "" }) {
      await build({
        configFile: false,
        logLevel: "warn",
        publicDir: false,
        build: {
          outDir: resolve(dir, "host"),
          emptyOutDir: false,
          lib: { entry, name: "capture", formats: ["iife"], fileName: () => "capture.js" },
        },
      });
    },
  };
}

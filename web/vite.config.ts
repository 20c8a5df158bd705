import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";
import { capture } from "./capture-build.ts";
import { handoff } from "./handoff-build.ts";
import { notices } from "./notices-build.ts";
import { sessionPlayer } from "./player-build.ts";

/** The saved theme must apply before the first paint. Modules run too late and the CSP forbids inline scripts. */
function blockingThemeScript(): Plugin {
  const source = readFileSync(new URL("src/shell/theme-boot.js", import.meta.url), "utf8");
  const fileName = `assets/theme-${createHash("sha256").update(source).digest("hex").slice(0, 8)}.js`;
  return {
    name: "blocking-theme-script",
    apply: "build",
    buildStart() {
      this.emitFile({ type: "asset", fileName, source });
    },
    transformIndexHtml: () => [{ tag: "script", attrs: { src: `./${fileName}` }, injectTo: "head" }],
  };
}

const server = process.env.PILOTHOUSE_URL ?? "http://127.0.0.1:4318";

export default defineConfig({
  base: "./",
  plugins: [react(), tailwindcss(), blockingThemeScript(), handoff(), capture(), sessionPlayer(), notices()],
  resolve: { tsconfigPaths: true },
  html: { cspNonce: "__CSP_NONCE__" },
  build: {
    outDir: "../src/pilothouse/app/static",
    emptyOutDir: true,
    // The first page is two files. Left alone, each new page would split more of it into small ones, which zip badly.
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            { name: "shell", tags: ["$initial"], priority: 1 },
            { name: "traces", test: /src\/traces\/list\/page/ },
          ],
        },
      },
    },
  },
  server: { proxy: { "/api": { target: server, changeOrigin: true, headers: { origin: server } } } },
});

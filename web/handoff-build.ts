import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import ts from "typescript";
import { build, type InlineConfig, type Plugin } from "vite";

const root = fileURLToPath(new URL("src/handoff", import.meta.url));
const SDK_EXPORTS = ["types", "error", "browser"];

/** Builds the embedded viewer and the SDK into `browser/`. They are served with no sign-in, so they share no file. */
export function handoff(): Plugin {
  return {
    name: "handoff",
    apply: "build",
    async writeBundle({ dir = "" }) {
      const outDir = resolve(dir, "browser");
      const shared: InlineConfig = { root, configFile: false, logLevel: "warn" };
      await build({
        ...shared,
        base: "./",
        plugins: [react(), tailwindcss()],
        resolve: { tsconfigPaths: true },
        build: { outDir, emptyOutDir: false, rolldownOptions: { input: resolve(root, "view/index.html") } },
      });
      await build({
        ...shared,
        plugins: [sdkTypes()],
        build: {
          outDir,
          emptyOutDir: false,
          minify: false,
          lib: { entry: "sdk/index.ts", formats: ["es"], fileName: () => "sdk.js" },
        },
      });
    },
  };
}

function sdkTypes(): Plugin {
  const declarationOf = (name: string) =>
    ts
      .transpileDeclaration(readFileSync(resolve(root, `sdk/${name}.ts`), "utf8"), {})
      .outputText.replace(/^import .*\n/gm, "");
  return {
    name: "sdk-types",
    buildStart() {
      this.emitFile({ type: "asset", fileName: "sdk.d.ts", source: SDK_EXPORTS.map(declarationOf).join("") });
    },
  };
}

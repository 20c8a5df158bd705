import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "vite";

const root = fileURLToPath(new URL("src/sessions/frame/page", import.meta.url));

/** Builds the frame that recorded pages play in. Its policy allows one script, so it shares no file with the app. */
export function sessionPlayer(): Plugin {
  return {
    name: "session-player",
    apply: "build",
    async writeBundle({ dir = "" }) {
      await build({
        root,
        configFile: false,
        logLevel: "warn",
        base: "./",
        resolve: { tsconfigPaths: true },
        html: { cspNonce: "__CSP_NONCE__" },
        build: {
          outDir: resolve(dir),
          emptyOutDir: false,
          modulePreload: false,
          rolldownOptions: { input: resolve(root, "session_player.html") },
        },
      });
    },
  };
}

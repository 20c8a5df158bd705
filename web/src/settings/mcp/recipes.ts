type Step = { text: string; code: string };

const quotedForShell = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

const json = (server: object) => JSON.stringify({ mcpServers: { pilothouse: server } }, null, 2);

/** Each keeps the key in the user's own settings, and so out of their repository. */
export function recipes(url: string, key: string): { value: string; label: string; steps: Step[] }[] {
  const bearer = `Bearer ${key}`;
  const headers = { Authorization: bearer };
  return [
    {
      value: "claude-code",
      label: "Claude Code",
      steps: [
        {
          text: "Run this in your project’s folder.",
          code: `claude mcp add --transport http pilothouse ${quotedForShell(url)} --header "Authorization: ${bearer}"`,
        },
        { text: "It should now be listed as connected.", code: "claude mcp list" },
      ],
    },
    {
      value: "codex",
      label: "Codex",
      steps: [
        {
          text: "Add this to ~/.codex/config.toml, and start Codex again. Its /mcp command then lists the tools.",
          code: `[mcp_servers.pilothouse]\nurl = ${JSON.stringify(url)}\nhttp_headers = { Authorization = "${bearer}" }`,
        },
      ],
    },
    {
      value: "cursor",
      label: "Cursor",
      steps: [{ text: "Add this to ~/.cursor/mcp.json, and start Cursor again.", code: json({ url, headers }) }],
    },
    {
      value: "other",
      label: "Other",
      steps: [
        {
          text: "Any client of Streamable HTTP works, with the key as a Bearer token. Many take this form.",
          code: json({ type: "http", url, headers }),
        },
      ],
    },
  ];
}

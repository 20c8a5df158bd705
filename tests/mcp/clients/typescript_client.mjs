// Connects the official client to a URL. It prints the tools, then makes a call for each line that it reads.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const fromWeb = createRequire(new URL("../../../web/", import.meta.url));
const { Client, StreamableHTTPClientTransport } = fromWeb("@modelcontextprotocol/client");

const [url, mode] = process.argv.slice(2);
const requestInit = { headers: { Authorization: `Bearer ${process.env.KEY}` } };
const client = new Client({ name: "tests", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
console.log(JSON.stringify((await client.listTools()).tools.map((tool) => tool.name)));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();

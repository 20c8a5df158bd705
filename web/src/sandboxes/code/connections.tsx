export function CodingAgentConnections() {
  return null;
}

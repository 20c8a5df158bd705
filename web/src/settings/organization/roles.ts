import type { Schemas } from "@/api/client";

export type Role = Schemas["RoleChange"]["role"];

export const ROLES: Record<Role, { label: string; can: string }> = {
  viewer: { label: "Viewer", can: "Reads everything, and changes nothing." },
  member: { label: "Member", can: "Builds, runs and evaluates agents, answers them, and makes keys of their own." },
  admin: { label: "Admin", can: "Does all that a member does, and manages members, credentials, settings and data." },
};

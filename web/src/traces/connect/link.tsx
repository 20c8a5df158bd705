import { Link } from "@tanstack/react-router";
import { Cable } from "lucide-react";
import { buttonStyle } from "@/ui/button";

export const CONNECT = { to: "/traces", search: { connect: "true" } } as const;

export function ConnectLink() {
  return (
    <Link {...CONNECT} className={buttonStyle()}>
      <Cable />
      Connect an app
    </Link>
  );
}

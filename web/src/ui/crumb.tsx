import { createLink } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { ComponentProps } from "react";

/** A step of the way back, before a page's title. Being a parent of the page does not make it the current one. */
export const Crumb = createLink(({ className, ...link }: ComponentProps<"a">) => (
  <>
    <a
      {...link}
      aria-current={false}
      className={clsx(
        "max-w-24 shrink-0 truncate rounded font-medium text-muted hover:text-ink sm:max-w-56",
        className,
      )}
    />
    <ChevronRight className="-mx-1 text-muted" />
  </>
));

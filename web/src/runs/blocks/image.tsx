import clsx from "clsx";
import { ExternalLink, ImageIcon, ImageOff } from "lucide-react";
import { useState } from "react";
import { MOUNT_PATH } from "@/api/mount";
import type { Shape } from "./shapes";

const OUR_BLOB = /^api\/(?:runs\/\w+\/attachments|traces\/[\w.:-]+\/files)\/[\w.-]+$/;

type Props = { url: string; alt: string; small?: boolean };

/**
 * Only `data:` images and the console's own blobs load by themselves: the model chose the address, and fetching it
 * tells its host. The page's policy lets no other host's image in, so those open in a tab of their own.
 */
export function Picture({ url, alt, small }: Props) {
  const [asked, setAsked] = useState<string>();
  const [failed, setFailed] = useState<string>();
  const address = URL.parse(url, document.baseURI);
  const inline = /^data:image\//i.test(url);
  const sameOrigin = address?.origin === location.origin;
  const path = address?.pathname ?? "";
  const ours = sameOrigin && path.startsWith(MOUNT_PATH) && OUR_BLOB.test(path.slice(MOUNT_PATH.length));
  const box = "flex w-fit max-w-full items-center gap-2.5 self-start rounded-lg border bg-sunken px-3 py-2 text-left";

  if (!address || failed === url || !(inline || /^https?:$/.test(address.protocol))) {
    return (
      <p className={clsx(box, "text-muted")}>
        <ImageOff />
        <span className="min-w-0">
          {alt.trim() ? `This image cannot be shown: ${alt}` : "This image cannot be shown"}
        </span>
      </p>
    );
  }
  if (inline || ours || asked === url) {
    return (
      <img
        src={address.href}
        alt={alt.trim()}
        decoding="async"
        onError={() => setFailed(url)}
        className={clsx("max-w-full self-start rounded-lg border object-contain", small ? "max-h-28" : "max-h-96")}
      />
    );
  }
  return (
    <button
      type="button"
      title={address.href.slice(0, 500)}
      onClick={() => (sameOrigin ? setAsked(url) : window.open(address, "_blank", "noreferrer"))}
      className={clsx(box, "hover:bg-hover")}
    >
      <ImageIcon className="size-5 text-muted" />
      <span className="min-w-0">
        <span className="block font-medium">
          {sameOrigin ? "Load" : "Open"} image from {address.host}
        </span>
        {!small && alt && <span className="block text-sm text-muted">{alt}</span>}
      </span>
      {!sameOrigin && <ExternalLink className="text-muted" />}
    </button>
  );
}

export function ImageBlock({ url, alt, caption }: Shape<"image">) {
  return (
    <figure className="space-y-1.5 wrap-anywhere">
      <Picture url={url} alt={alt} />
      {caption && <figcaption className="text-sm text-muted">{caption}</figcaption>}
    </figure>
  );
}

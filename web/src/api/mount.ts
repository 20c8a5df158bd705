/** The server writes its prefix into `<base>`, so every address of ours is resolved against that. */
export const mountUrl = (path: string): URL => new URL(path.replace(/^\//, ""), document.baseURI);

export const MOUNT_PATH = mountUrl("").pathname;

/** Has the browser save what an address holds. */
export function saveFile(href: string, name = ""): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** A name with slashes is told from others by its end, so it is cut at its start. */
export function PathText({ text }: { text: string }) {
  return (
    <span title={text} dir={text.includes("/") ? "rtl" : undefined} className="block min-w-0 truncate text-left">
      <bdi>{text}</bdi>
    </span>
  );
}

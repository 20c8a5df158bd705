import { type ReactNode, useEffect, useRef, useState } from "react";

const MARGIN = "3000px 0px";

/** With `sparing`, content far from the screen gives way to an empty box of its height, unless it has the focus. */
export function Nearby({ sparing, children }: { sparing: boolean; children: () => ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState<number>();
  useEffect(() => {
    if (!sparing) return;
    const options = { rootMargin: MARGIN, scrollMargin: MARGIN };
    const observer = new IntersectionObserver((entries) => {
      const { isIntersecting, target, boundingClientRect } = entries.at(-1) as IntersectionObserverEntry;
      setHeight(isIntersecting || target.contains(document.activeElement) ? undefined : boundingClientRect.height);
    }, options);
    observer.observe(box.current as HTMLElement);
    return () => observer.disconnect();
  }, [sparing]);
  const spared = sparing && height !== undefined;
  return (
    <div ref={box} style={spared ? { height } : undefined}>
      {!spared && children()}
    </div>
  );
}

import { useEffect, useRef, useState } from "react";

/**
 * The newest value, unless someone is pointing or typing in the element that gets `holder`: then what they see stays
 * where it is, so that a click cannot land on something that has just slid under it.
 */
export function useSteady<T>(newest: T) {
  const element = useRef<HTMLDivElement>(null);
  const pointing = useRef(false);
  const [shown, setShown] = useState(newest);
  const release = () => setShown(newest);

  function follow() {
    pointing.current &&= element.current !== null;
    if (!pointing.current && !element.current?.querySelector(":focus-visible")) release();
  }
  useEffect(follow);

  const holder = {
    ref: element,
    onPointerMove: () => {
      pointing.current = true;
    },
    onPointerLeave: () => {
      pointing.current = false;
      follow();
    },
  };
  return { shown, holder, release };
}

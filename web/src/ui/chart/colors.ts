const token = (name: string) => `var(--color-${name})`;

export const CHART_COLORS = {
  primary: token("series-1"),
  secondary: token("series-2"),
  tertiary: token("series-3"),
  rest: token("series-rest"),
  failure: token("fault-3"),
};

/** For things that are merely different from each other. Whatever does not fit is gathered under `rest`. */
export const SERIES_COLORS = [1, 2, 3, 4, 5].map((n) => token(`series-${n}`));

export const FAULT_COLORS = [1, 2, 3, 4].map((n) => token(`fault-${n}`));

import { sum } from "@/lib/collections";
import type { Bucket } from "./queries";

const POINTS = 24;

/** 60 and 84 buckets do not divide into 24, so a point covers two to four of them, and amounts are averaged. */
function sparkline(series: Bucket[], point: (buckets: Bucket[]) => number | null): (number | null)[] {
  const edge = (index: number) => Math.floor((index * series.length) / POINTS);
  return Array.from({ length: POINTS }, (_, index) => point(series.slice(edge(index), edge(index + 1))));
}

export const amountLine = (series: Bucket[], amount: (bucket: Bucket) => number) =>
  sparkline(series, (buckets) => (buckets.length ? sum(buckets, amount) / buckets.length : null));

export const perRequestLine = (series: Bucket[], amount: (bucket: Bucket) => number) =>
  sparkline(series, (buckets) => {
    const requests = sum(buckets, (bucket) => bucket.requests);
    return requests ? sum(buckets, amount) / requests : null;
  });

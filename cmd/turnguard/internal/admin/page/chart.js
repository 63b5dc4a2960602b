import { clock, colour, el, link, sum, svg } from "./dom.js";
import { chosen, narrow } from "./state.js";

// builtIn says what the findings of turnguard's own guards are.
const builtIn = new Map(Object.entries({
  recovery: "blocks",
  repair: "bad histories",
  replies: "bad replies",
  gate: "risky calls",
  delivery: "unsent files",
  claims: "not backed",
  finish: "early stops",
}));

// notGuards are counted as if they were.
export const notGuards = ["provider", "unguarded"];

// guardsIn names every guard that a policy has or that has acted, hooks included.
export function guardsIn({ policies, activity }) {
  const names = new Set([
    ...policies.filter(p => p.routed).flatMap(p => Object.keys(p.modes)), ...activity.map(count => count.guard)]);
  const others = [...names].filter(name => !builtIn.has(name) && !notGuards.includes(name));
  return [...[...builtIn.keys()].filter(name => names.has(name)), ...others.sort()];
}

const width = 200, height = 62, top = 13, bottom = height - 15;

// charts draws a card for each guard. Choosing a card shows only that guard's findings.
export function charts(overview, counts, period) {
  return guardsIn(overview).map(guard => {
    const about = builtIn.get(guard) ?? "findings";
    const own = counts.filter(count => count.guard === guard);
    const total = (mode, shadow) => el("span", `total ${mode}`,
      el("b", "", sum(own.filter(count => Boolean(count.shadow) === shadow)).toLocaleString()), " " + mode);
    const isChosen = chosen().guard === guard;
    return link(`card ${colour(guard)}${isChosen ? " chosen" : ""}`,
      narrow({ guard: isChosen ? "" : guard, rule: "" }),
      el("span", "title", el("h3", "", guard), el("span", "muted", about)),
      el("span", "totals", total("enforced", false), total("shadow", true)),
      bars(bucket(overview.now, own, period), `${guard}: ${about} over time`));
  });
}

function bucket(now, counts, { minutes, step }) {
  const size = step * 60_000;
  const first = Math.floor((Date.parse(now) - minutes * 60_000) / size);
  const buckets = Array.from({ length: minutes / step + 1 },
    (_, i) => ({ time: (first + i) * size, enforced: 0, shadow: 0 }));
  for (const count of counts) {
    const b = buckets[Math.floor(count.minute * 1000 / size) - first];
    if (b) b[count.shadow ? "shadow" : "enforced"] += count.n;
  }
  return buckets;
}

function bars(buckets, label) {
  const peak = Math.max(...buckets.map(b => b.enforced + b.shadow));
  const tall = n => (bottom - top) * n / Math.max(peak, 3);
  const slot = width / buckets.length;
  const bar = (i, mode, n, below) => n === 0 ? [] : svg("rect", {
    class: mode, x: slot * (i + 0.15), width: slot * 0.7, y: bottom - tall(below + n), height: tall(n),
  });
  const stacks = buckets.map((b, i) => svg("g", {},
    svg("title", {}, `${clock(b.time, false)}: ${b.enforced} enforced, ${b.shadow} shadow`),
    ...[bar(i, "enforced", b.enforced, 0), bar(i, "shadow", b.shadow, b.enforced)].flat()));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    svg("line", { x1: 0, x2: width, y1: bottom, y2: bottom }),
    svg("text", { x: 0, y: 9 }, peak > 0 ? `peak ${peak.toLocaleString()}` : ""),
    svg("text", { x: 0, y: height - 2 }, clock(buckets[0].time, false)),
    svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"),
    ...stacks);
}

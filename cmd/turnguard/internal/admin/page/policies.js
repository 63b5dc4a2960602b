import { guardsIn } from "./chart.js";
import { colour, el, empty, link, percent, sum, table, tags } from "./dom.js";
import { chosen, closed, narrow } from "./state.js";

// policies is a table of each policy's requests, and of what each guard found in them. Without counts it
// has only the modes.
export function policies(overview, counts) {
  const configured = new Map(overview.policies.filter(p => p.routed).map(p => [p.name, p]));
  const columns = [...guardsIn(overview), "unguarded"];
  const seen = [...overview.requests, ...counts ?? []];
  const names = new Set([...configured.keys(), ...seen.map(count => count.policy ?? "")]);
  const rows = [...names].filter(name => !chosen().policy || name === chosen().policy).sort().map(name => {
    const policy = configured.get(name);
    const requests = requestsOf(overview, name);
    const cell = guard => {
      const mode = policy && Object.hasOwn(policy.modes, guard) ? policy.modes[guard] : "";
      const own = (counts ?? []).filter(count => (count.policy ?? "") === name && count.guard === guard);
      // What was found in the other mode, before a switch, stands apart and says so.
      const now = own.filter(count => !mode || mode === modeOf(count));
      const count = (some, filter, label = "") => sum(some) > 0 &&
        link("count", narrow({ policy: name, guard, rule: "", ...filter }), sum(some).toLocaleString() + label);
      const earlier = [["shadow", " in shadow"], ["enforce", " enforced"]].map(([other, label]) =>
        mode && other !== mode && count(own.filter(c => modeOf(c) === other), { mode: other }, label));
      return el("span", `cell ${colour(guard)}`,
        mode && el("span", `mode ${mode}`, mode),
        count(now, {}) || counts && el("span", "muted", "0"),
        sum(now) > 0 && requests > 0 && el("span", "muted", percent(sum(now), requests)),
        ...earlier.map(node => node && el("span", "earlier", node)));
    };
    const title = el("span", "about", name ? link("name", narrow({ policy: name }), name) : "No policy",
      el("span", "muted", policy ? policy.preset : name && "no longer routed"));
    const total = counts && el("b", "", requests.toLocaleString());
    return [title, total, ...columns.map(cell)];
  });
  return [table("policies", ["policy", "requests", ...columns], rows)];
}

function modeOf({ shadow }) {
  return shadow ? "shadow" : "enforce";
}

function requestsOf(overview, policy) {
  return sum(overview.requests.filter(count => (count.policy ?? "") === policy));
}

// rules is a table of how often each rule fired, and how often it was marked right.
export function rules(overview, shown) {
  if (shown.length === 0) return [empty("No finding is on record", "Choose a longer period, or fewer filters.")];
  return [table("rules", ["rule", "policy", "findings", "of requests", "marked", "right"], shown.map(rule => {
    const marked = rule.right + rule.wrong;
    const requests = requestsOf(overview, rule.policy);
    const covered = overview.policies.find(p => p.name === rule.policy)?.tools ?? {};
    const its = { view: "", policy: rule.policy, guard: rule.guard, rule: rule.rule, tenant: "", ...closed };
    return [
      el("span", "about", tags(rule.guard, rule.shadow),
        link("name", narrow({ ...its, mode: modeOf(rule) }), rule.rule || rule.guard),
        Object.hasOwn(covered, rule.rule) && el("code", "muted", covered[rule.rule].join(", "))),
      rule.policy,
      el("b", "", rule.n.toLocaleString()),
      requests > 0 && percent(rule.n, requests),
      marked > 0 ? `${rule.right} right, ${rule.wrong} wrong` : el("span", "muted", "none yet"),
      marked > 0 && el("span", "rate", meter(rule.right / marked), el("b", "", percent(rule.right, marked))),
    ];
  }))];
}

function meter(value) {
  return Object.assign(el("meter"), { low: 0.7, high: 0.9, optimum: 1, value });
}

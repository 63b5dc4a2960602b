import { url } from "./api.js";
import { clock, colour, el, empty, link, plural, set, table } from "./dom.js";
import { chosen } from "./state.js";

// tools shows, for each policy, the tools in its traffic and the rules that matched none of them.
export function tools(report, window) {
  const shown = report.policies.filter(policy => !chosen().policy || policy.name === chosen().policy);
  if (shown.length === 0) {
    return [el("section", "", empty("No tools seen yet", "They appear as soon as a request offers or calls one."))];
  }
  const scope = el("p", "muted scope",
    `Tools are sampled by whole hours, from ${clock(report.since, false)} on, and cover all tenants.`);
  return [scope, ...shown.map(policy => set(el("section", "",
    el("div", "heading", el("h2", "", `Policy ${policy.name}`),
      el("span", "muted", `${plural(policy.tools.length, "tool")} in ${plural(policy.requests, "sampled request")}`),
      set(link("step", url("suggest", { window, policy: policy.name }), "Download a suggested policy"),
        { download: "" })),
    listed("unmatched", "Rules that never matched in this period", policy.unmatched),
    listed("doubtful", "Rules that may be misspelt", policy.doubtful),
    table("tools", ["tool", "offered", "calls", "failed", "roles", "arguments", "result"], policy.tools.map(row)),
    policy.left_out && el("p", "muted note", "There are more tools than fit here.")),
  { "data-key": policy.name }))];
}

function row(tool) {
  const roles = tool.roles.map(({ guard, role }) =>
    el("span", `tags ${colour(guard)}`, el("span", "tag", `${guard}: ${role}`)));
  return [
    el("span", "", el("code", "name", tool.name), tool.via && el("span", "muted", ` via ${tool.via}`)),
    ...[tool.offered, tool.calls, tool.failed].map(n => el("span", n > 0 ? "" : "muted", n.toLocaleString())),
    roles.length > 0 ? el("span", "about", ...roles) : el("span", "muted", "none"),
    shape(tool.arguments), shape(tool.result),
  ];
}

function shape(fields = {}) {
  return el("span", "about", ...Object.entries(fields).map(([name, type]) =>
    el("code", "", name, el("span", "muted", ` ${type}`))));
}

function listed(className, title, rules = []) {
  return rules.length > 0 && el("div", `warning ${className}`, el("strong", "", title),
    el("ul", "", ...rules.map(({ key, pattern, why, rule }) =>
      el("li", "", el("code", "", `${key}: ${pattern}`), " ", why, rule && ` (${rule})`))));
}

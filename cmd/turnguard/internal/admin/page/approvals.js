import { clock, el, empty, link, quote, set } from "./dom.js";
import { closed, href } from "./state.js";

// order holds the ids on screen. While the view is open no row moves or goes, so a click decides the call it aimed at.
let order = [];

export function forgetOrder() {
  order = [];
}

// approvals lists the calls that await an operator, oldest first, and below them the newest of the others.
export function approvals(all, overview) {
  const byID = new Map(all.map(a => [a.id, a]));
  const pending = all.filter(a => a.status === "pending").toReversed();
  const settled = order.length === 0 ? all.filter(a => a.status !== "pending").slice(0, 25) : [];
  order = [...new Set([...order, ...[...pending, ...settled].map(a => a.id)])];
  if (order.length === 0) return [empty("No call awaits an operator", "A rule with ask_operator puts calls here.")];
  return order.filter(id => byID.has(id)).map(id => row(byID.get(id), overview));
}

function row(a, overview) {
  const off = (a.status !== "pending" || !overview.may_decide) && { disabled: "" };
  const button = (decision, className, label) =>
    set(el("button", className, label), { "data-decision": decision, ...off });
  const conversation = href({ ...closed, view: "", id: a.conversation, of: a.tenant });
  return set(el("div", "approval",
    el("p", "about", el("span", `tag ${a.status}`, a.status), el("time", "", clock(a.created)),
      el("span", "name", a.rule), link("id", conversation, a.conversation),
      el("span", "muted", `tenant ${overview.tenants[a.tenant] ?? a.tenant.slice(0, 8)} · ` +
        (a.by ? `decided by ${a.by}` : `expires ${clock(a.expires)}`))),
    el("p", "", a.why),
    quote(a.masked ? "call, in which *** hides a secret" : "call", a.call),
    el("div", "actions",
      set(el("input"), { placeholder: a.reason || "Reason", "aria-label": "Reason", ...off }),
      button("approve", "right", "Approve"), button("deny", "wrong", "Deny"))),
  { "data-key": a.id });
}

import { clock, el, empty, link, plural, quote, set, tags } from "./dom.js";
import { href } from "./state.js";

// timeline shows conversations, each with its newest request first.
export function timeline(report, tenants) {
  const { untouched } = report;
  if (report.conversations.length === 0) {
    const where = untouched?.conversation ? `conversation ${untouched.conversation}` : "its conversation";
    return [empty(`Nothing is on record for ${report.id}`, untouched
      ? `Nor for any other request of ${where}. No guard acted, or its events have expired or were forgotten.`
      : "No guard acted on it, or the id is unknown, has expired or was forgotten.")];
  }
  return report.conversations.map((c, i) => set(el("article", "",
    untouched && i === 0 &&
      el("p", "note", `No guard's act is on record for ${report.id} itself. This is its conversation.`),
    c.earlier && el("p", "note",
      "This is an id that the conversation had earlier. Others that began with the same words may share it."),
    el("p", "about",
      c.id ? link("id", href({ id: c.id, of: c.tenant, finding: "" }), c.id) : el("span", "id", "No conversation"),
      el("span", "muted", facts(c.tenant && `tenant ${tenants[c.tenant] ?? c.tenant}`, cost(c)))),
    el("ol", "", ...c.requests.toReversed().map(r => request(r, r.id === report.id)))),
  { "data-key": `${c.tenant} ${c.id}` }));
}

function request(r, asked) {
  return set(el("li", asked ? "asked" : "",
    el("p", "about", el("time", "", clock(r.time)), el("code", "", r.id),
      el("span", "muted", facts(r.policy && `policy ${r.policy}`, r.dialect, r.extra_calls > 0 && cost(r)))),
    el("div", "sides",
      el("h4", "", "What the runtime got"), el("h4", "", "What happened out of its sight"),
      ...(r.events ? replies(r) : []),
      ...(r.edits ?? []).flatMap(edit)),
    r.unsent_answer && el("div", "warning unsent",
      el("strong", "", "An answer has not gone out. "), r.unsent_answer.why, quote("model", r.unsent_answer.text))),
  { "data-key": r.id });
}

function replies(r) {
  return [
    el("div", "got", el("span", "label", "Its reply"), r.runtime_saw, quote("text", r.runtime_text)),
    el("div", "", el("span", "label", "The guards"),
      ...r.events.filter(e => e.event !== "sent").map(e => event(e, r.unsent_answer)),
      r.upstream_ids && el("p", "muted", "Upstream ids: ", el("code", "", r.upstream_ids.join(", ")))),
  ];
}

function edit(e) {
  return [
    el("div", "", el("span", "label", "Its history"), e.runtime),
    el("div", `edit ${e.kind}`, el("span", "label", "The provider's history"), e.provider,
      quote("model", e.answer), quote("turnguard", e.text)),
  ];
}

function event(e, unsent) {
  const guard = e.event === "unguarded" ? "unguarded" : e.guard || "proxy";
  return el("div", "event", tags(guard, e.mode === "shadow"), " ", e.summary,
    quote("evidence", e.evidence), quote("fix", e.required_fix),
    e.text !== unsent?.text && quote(e.text_is, e.text),
    e.redacted &&
      el("p", "muted", "In shadow, tools' arguments and output are not stored. The audit log has the rest."));
}

function facts(...parts) {
  return parts.filter(Boolean).join(" · ");
}

function cost({ extra_calls, extra_tokens }) {
  return `${plural(extra_calls, "extra call")}, ${plural(extra_tokens, "extra token")}`;
}

import { url } from "./api.js";
import { clock, el, empty, link, plural, set, tags } from "./dom.js";
import { chosen, href } from "./state.js";

// findings lists one page. Opening a row pins the page, so that live traffic cannot push the row away.
export function findings(page, overview) {
  const { policy, guard, mode, tenant, rule } = chosen();
  if (page.findings.length + page.gone + page.newer === 0) {
    return [policy || guard || mode || tenant || rule
      ? empty("No finding matches", "Choose a longer period, or fewer filters.")
      : empty("No finding is on record for this period",
        "What a guard does, or in shadow would do, appears here within seconds. Tools shows what is in the traffic.")];
  }
  return [
    ...page.findings.map(finding => row(finding, page.from, overview)),
    page.gone > 0 &&
      el("p", "muted note", `${plural(page.gone, "finding")} on this page: forgotten, or no longer stored.`),
  ];
}

function row(f, from, overview) {
  const opens = href({ id: f.request_id, of: f.tenant, finding: f.key, from });
  const tenant = overview.tenants[f.tenant] ?? f.tenant?.slice(0, 8);
  const evidence = f.evidence || f.text;
  const node = el("div", f.key === chosen().finding ? "finding chosen" : "finding",
    link("open", opens,
      el("span", "about", el("time", "", clock(f.time)), tags(f.counted_as, f.mode === "shadow"),
        el("span", "policy", f.policy), el("code", "muted", f.conversation || f.request_id)),
      el("span", "", f.summary),
      evidence && el("span", "evidence", evidence),
      f.redacted && !f.markable && el("span", "muted",
        "Its evidence is not stored in shadow. Judge it on the replica that served it, or from the audit log.")),
    el("div", "actions",
      tenant && link("muted", href({ tenant: overview.tenants[f.tenant] ?? f.tenant, from: "" }), `tenant ${tenant}`),
      !f.markable && f.verdict && el("span", "muted", `marked ${f.verdict}`),
      ...(f.markable ? marks(f, overview.read_only) : [])));
  return set(node, { "data-key": f.key });
}

function marks(f, readOnly) {
  const button = (verdict, label) => set(el("button", verdict, label), {
    "data-finding": f.key, "data-verdict": f.verdict === verdict ? "none" : verdict,
    "aria-pressed": f.verdict === verdict, ...(readOnly && { disabled: "", title: "This token is read-only" }),
  });
  const test = set(link("test", url("test", { finding: f.key }), "Test"),
    { download: "", title: "Download the start of a policy test" });
  return [button("right", "Right"), button("wrong", "Wrong"), test];
}

export function paging(page) {
  const step = (label, enabled, from) =>
    enabled ? link("step", href({ from }), label) : set(el("button", "step", label), { disabled: "" });
  const last = page.newer + page.findings.length + page.gone;
  return last === 0 ? [] : [
    el("span", "muted", `${page.newer + 1}–${last}`),
    step("Newer", page.newer > 0, page.previous),
    step("Older", page.next, page.next),
  ];
}

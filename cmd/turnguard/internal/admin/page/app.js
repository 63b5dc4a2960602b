import { Refused, ask } from "./api.js";
import { approvals, forgetOrder } from "./approvals.js";
import { charts, guardsIn, notGuards } from "./chart.js";
import { $, clock, el, empty, link, set, show, warning } from "./dom.js";
import { findings, paging } from "./findings.js";
import { policies, rules } from "./policies.js";
import { chosen, closed, href, narrow } from "./state.js";
import { timeline } from "./timeline.js";
import { tools } from "./tools.js";

const refreshEvery = 5000;
const views = { triage: showTriage, rules: showRules, tools: showTools, approvals: showApprovals };
const view = () => Object.hasOwn(views, chosen().view) ? chosen().view : "triage";
const filters = $("filters").elements;

// latest tells a slow refresh that a newer one has begun.
let latest = 0;

// unsaved says why the last mark or decision was not saved. It stays on screen until one is.
let unsaved = ["", ""];

async function save(what, path, values, json) {
  const failure = await ask(path, values, "POST", json).then(() => "", error => error.message);
  unsaved = [`The ${what} was not saved.`, failure];
  refresh();
}

// listed is where the findings on screen begin, and pointing says that a pointer or a finger is on them.
let listed = "", pointing = false;

async function refresh() {
  const turn = ++latest;
  const current = answer => turn === latest ? answer : new Promise(() => {});
  const get = (path, values) => ask(path, { window: period().window, ...values }).then(current);
  let overview;
  try {
    overview = await get("overview", { step: `${period().step}m`, events: "0" });
    showServer(overview);
    if (!overview.store_error) await views[view()](overview, get);
  } catch (error) {
    if (turn === latest) showFailure(error, overview);
  }
}

function period() {
  const { minutes, step } = (filters.period.selectedOptions[0] ?? filters.period.options[1]).dataset;
  return { minutes: Number(minutes), step: Number(step), window: `${minutes}m` };
}

function showFailure(error, overview) {
  const refused = error instanceof Refused;
  // What the old token opened must not stay on screen.
  if (refused) clear();
  // Nor may one conversation stand in for another that was asked for.
  if (!refused && chosen().id !== shown) {
    shown = undefined;
    show("timeline", [chosen().id && empty(`${chosen().id} could not be looked up`, error.message)]);
  }
  const title = refused ? "The token was refused. Reload the page to enter another."
    : overview ? "The lookup failed." : "The proxy does not answer, so this page is out of date.";
  show("warnings", [warning(title, error.message), warning(...unsaved)]);
}

function clear() {
  for (const part of document.querySelectorAll("main .filled")) part.replaceChildren();
}

function showServer(overview) {
  $("config").textContent = `config ${overview.config_hash}, loaded ${clock(overview.loaded_at)}`;
  if (overview.store_error) {
    clear();
    show("policies", policies(overview, null));
  }
  const blind = [...new Set(overview.activity.filter(c => c.rule === "unknown_protocol").map(c => c.policy))];
  show("warnings", [
    warning("Draining.", overview.draining && "This replica is shutting down."),
    warning("Started with --shadow.", overview.forced_shadow && "No guard enforces, whatever the config file says."),
    warning("The config file was not loaded again, and the old config still applies.", overview.reload_error),
    warning("The config has warnings.", overview.notes?.map(note => "\n" + note).join("")),
    warning("The gate cannot see this agent's calls.", blind.length > 0 && `Under policy ${blind.join(", ")}, ` +
      "a prompt teaches calls as text in a form that is not known. Add a `protocols` entry."),
    warning(...unsaved),
    warning("These keys have changed, and need a restart:", overview.restart_needed?.join(", ")),
    warning("The store does not answer, so activity cannot be shown.", overview.store_error),
  ]);
  const names = [...overview.policies.filter(p => p.routed).map(p => p.name), ...overview.requests.map(c => c.policy)];
  offer("policy", "All policies", names);
  offer("guard", "All guards", [...guardsIn(overview), ...notGuards]);
  show("tenants", [...new Set(Object.values(overview.tenants))].map(name => new Option(name)));
}

// offer fills a filter with values, and with the one in the URL even if it is none of them.
function offer(name, all, values) {
  const value = chosen()[name] ?? "";
  const others = [...new Set([...values, value])].filter(Boolean);
  show(name, [new Option(all, ""), ...others.map(other => new Option(other, other))]);
  $(name).value = value;
}

// matches applies the filters on policy and mode to a count or a rule.
function matches({ policy, shadow }) {
  const want = chosen();
  return (!want.policy || policy === want.policy) && (!want.mode || (want.mode === "shadow") === Boolean(shadow));
}

async function showTriage(overview, get) {
  const counts = overview.activity.filter(matches);
  show("charts", charts(overview, counts, period()));
  show("policies", policies(overview, counts));
  await Promise.all([showFindings(overview, get), showConversation(overview, get)]);
}

// showFindings holds the list still under a pointer, so that a click marks the row that was aimed at.
async function showFindings(overview, get) {
  const { policy, guard, mode, tenant, rule, from } = chosen();
  const load = start => get("findings", { policy, guard, mode, tenant, rule, from: start });
  const held = () => from ?? (pointing ? listed : "");
  const start = held();
  let page = await load(start);
  if (held() !== start) page = await load(held());
  show("findings", findings(page, overview));
  show("paging", paging(page));
  listed = page.from;
}

// turnPage lets go of the list, and shows its top.
function turnPage() {
  listed = "";
  $("findings").scrollTop = 0;
  if ($("list").getBoundingClientRect().top < 0) $("list").scrollIntoView();
}

// shown is the id whose conversation is on screen.
let shown;

async function showConversation(overview, get) {
  const { id, of } = chosen();
  show("timeline", id ? timeline(await get("explain", { id, tenant: of, whole: "1" }), overview.tenants)
    : [empty("Choose a finding, or enter an id",
      "You will see what the runtime got, and what happened out of its sight.")]);
  if (id && id !== shown) {
    $("timeline").scrollTop = 0;
    const start = $("timeline").querySelector(".asked:not(:first-child)") ?? $("conversation").firstElementChild;
    start.scrollIntoView({ block: "nearest" });
  }
  shown = id;
}

function showRules(overview) {
  const { guard } = chosen();
  show("rules", rules(overview, overview.rules.filter(rule => matches(rule) && (!guard || rule.guard === guard))));
}

async function showTools(_, get) {
  show("tools", tools(await get("tools"), period().window));
}

async function showApprovals(overview, get) {
  $("exact").disabled = !overview.may_decide;
  show("approvals", approvals((await get("approvals", { exact: $("exact").checked && "1" })).approvals, overview));
}

// selected holds the filters of the list on screen.
let selected;

// showChoices makes the controls say what the URL does.
function showChoices() {
  const choices = chosen();
  for (const name of ["period", "mode", "tenant"]) filters[name].value = choices[name] ?? "";
  show("views", Object.keys(views).map(name =>
    set(link("", href({ view: name === "triage" ? "" : name }), name), { "aria-current": name === view() })));
  show("narrowed", [
    choices.rule && link("step", narrow({ rule: "" }), `rule ${choices.rule} ×`),
    choices.tenant && el("span", "muted", view() === "triage"
      ? "The tenant narrows the list only: the counts cover all tenants." : "This view covers all tenants."),
  ]);
  const selection = JSON.stringify(["period", "policy", "guard", "mode", "tenant", "rule"].map(name => choices[name]));
  if (selection !== selected) turnPage();
  selected = selection;
  if (view() !== "approvals") forgetOrder();
  show("close", [choices.id && link("step", href(closed), "Close")]);
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.includes(view());
  document.body.classList.toggle("reading", Boolean(choices.id) && view() === "triage");
  refresh();
}

$("search").addEventListener("submit", submit => {
  submit.preventDefault();
  location.hash = href({ ...closed, view: "", tenant: "", id: submit.target.elements.query.value.trim() });
  refresh();
});
$("filters").addEventListener("submit", submit => submit.preventDefault());
$("filters").addEventListener("change", ({ target }) => {
  location.hash = narrow({ [target.name]: target.value.trim(), ...(target.name === "guard" && { rule: "" }) });
});
$("findings").addEventListener("click", ({ target, detail }) => {
  const { finding, verdict } = target.dataset;
  // The second half of a double click would take the mark back.
  if (verdict && detail <= 1) save("mark", "mark", { finding, verdict });
});
$("approvals").addEventListener("click", ({ target, detail }) => {
  const { decision } = target.dataset, row = target.closest(".approval");
  if (!decision || detail > 1) return;
  save("decision", `approvals/${encodeURIComponent(row.dataset.key)}`, {},
    { decision, by: $("by").value, reason: row.querySelector("input").value });
});
$("exact").addEventListener("change", refresh);
$("findings").addEventListener("pointerenter", () => pointing = true);
// A finger leaves after every touch, and may be on its way to the next.
$("findings").addEventListener("pointerleave", ({ pointerType }) => pointing = pointerType === "touch");
$("paging").addEventListener("click", ({ target }) => {
  if (!target.href) return;
  turnPage();
  if (target.href === location.href) refresh();
});
addEventListener("hashchange", showChoices);
setInterval(() => document.hidden || refresh(), refreshEvery);
showChoices();

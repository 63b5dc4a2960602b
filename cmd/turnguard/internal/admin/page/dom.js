// Everything on the page is built here. Strings become text nodes, never markup.

export const $ = id => document.getElementById(id);

export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

// show makes an element's content equal to nodes. It changes the old nodes in place, so that the reader keeps
// their focus, selection and scroll position.
export function show(id, nodes) {
  patch($(id), nodes.filter(Boolean));
}

function patch(parent, nodes) {
  const key = node => node.dataset?.key;
  const wanted = new Set(nodes.map(key));
  [...parent.children].filter(old => key(old) && !wanted.has(key(old))).forEach(old => old.remove());
  nodes.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (old?.nodeName !== node.nodeName || key(old) !== key(node)) parent.insertBefore(node, old ?? null);
    else if (!old.isEqualNode(node)) update(old, node);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

function update(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = node.data;
    return;
  }
  old.getAttributeNames().filter(name => !node.hasAttribute(name)).forEach(name => old.removeAttribute(name));
  for (const { name, value } of node.attributes) old.setAttribute(name, value);
  patch(old, [...node.childNodes]);
}

export function link(className, href, ...children) {
  return set(el("a", className, ...children), { href });
}

// table labels each cell with its column, which a narrow screen shows in place of the head.
export function table(className, columns, rows) {
  const cell = (content, i) => set(el(i === 0 ? "th" : "td", "", content), { "data-label": columns[i] });
  return el("table", className,
    el("thead", "", el("tr", "", ...columns.map(name => el("th", "", name)))),
    el("tbody", "", ...rows.map(row => el("tr", "", ...row.map(cell)))));
}

export function empty(title, advice) {
  return el("div", "empty", el("strong", "", title), el("p", "", advice));
}

export function warning(title, text) {
  return text && el("p", "warning", el("strong", "", title + " "), text);
}

export function quote(source, text) {
  return text && el("blockquote", "", el("cite", "", source), el("span", "", text));
}

// colour is the class that gives a guard its colour. A hook's name must not pass for any other class.
export function colour(guard) {
  return `by-${guard.replace(/\W/g, "")}`;
}

// tags names a guard, and says so if it acted only in shadow.
export function tags(guard, shadow) {
  return el("span", `tags ${colour(guard)}`,
    el("span", "tag", guard), shadow && el("span", "tag shadow", "shadow"));
}

export function clock(time, seconds = true) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], {
    hourCycle: "h23", hour: "2-digit", minute: "2-digit",
    ...(seconds && { second: "2-digit" }),
    ...(!today && { month: "short", day: "numeric" }),
  });
}

export function plural(n, noun) {
  return `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
}

// percent never rounds up to 100%, which would say that there was no exception.
export function percent(part, whole) {
  const share = part / whole;
  const digits = share > 0.99 && share < 1
    ? { maximumFractionDigits: 1, roundingMode: "floor" } : { maximumSignificantDigits: 2 };
  return share.toLocaleString([], { style: "percent", ...digits });
}

export function sum(counts) {
  return counts.reduce((total, count) => total + count.n, 0);
}

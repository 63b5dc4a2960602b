import { query } from "./state.js";

// Refused is the error for a token that no longer opens the listener.
export class Refused extends Error {}

export function url(path, values) {
  // fetch refuses a URL that holds credentials, as the page's own may.
  return new URL(`api/v1/${path}?${query(values)}`, location.origin + location.pathname);
}

export async function ask(path, values, method = "GET", json) {
  // The header keeps the browser's password dialog from holding up a refusal.
  const response = await fetch(url(path, values), {
    method, headers: { "X-Requested-With": "turnguard" }, body: JSON.stringify(json),
  });
  const body = await response.json();
  if (response.status === 401) throw new Refused(body.error);
  if (!response.ok) throw new Error(body.error);
  return body;
}

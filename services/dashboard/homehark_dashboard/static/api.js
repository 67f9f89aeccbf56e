// Talks to the service. Every address is relative, so it all works under an ingress prefix.

let token = localStorage.getItem("homehark-token") ?? "";

export function setToken(given) {
  token = given.trim();
  localStorage.setItem("homehark-token", token);
}

export async function request(path, query = {}, options = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { headers, ...options }).catch(() => {
    throw new Error("The dashboard's service is not answering.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export const get = async (path, query) => (await request(path, query)).json();
export const post = async (path, body, query) => (await request(path, query, { method: "POST", body })).json();

export async function command(device, name, payload = "") {
  await post("command", JSON.stringify({ device, name, payload: String(payload) }));
}

export function socket(path) {
  const hex = [...new TextEncoder().encode(token)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const url = new URL(`api/${path}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return new WebSocket(url, hex ? ["homehark", hex] : ["homehark"]);
}

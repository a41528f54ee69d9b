// What the server offers: its sources and collections, its model, and what this browser may change.

import { get } from "./api.js";

export const server = {};

export async function refreshServer() {
  const before = JSON.stringify(server);
  Object.assign(server, await get("/server"));
  if (JSON.stringify(server) !== before) dispatchEvent(new Event("siftwell:server"));
}

export function collections() {
  return server.sources.filter((source) => source.kind === "collection");
}

/** A message without its advice for the command line, and with each upload by its own name. */
export function forThePage(message) {
  const command = server.confined ? /`siftwell \w/ : /`siftwell \w|(^|\s)--[a-z]{2}|SIFTWELL_|_API_KEY/;
  const inBrackets = message.replace(/; [^;()]*(?=\))/g, (clause) => (command.test(clause) ? "" : clause));
  const kept = inBrackets.split(/(?<=[.;])\s+/).filter((clause, at) => !at || !command.test(clause));
  return byOwnName(kept.join(" ").replace(/;$/, message.endsWith(".") ? "." : "")).replace(/`([a-z]+(?:_[a-z]+)+)`/g, "the setting $1");
}

export function byOwnName(text) {
  const [before, ...places] = text.split(server.uploads);
  const named = (rest) => rest.replace(/^.\w+([\\/]?)/, (_, slash) => (slash ? "" : "the uploads"));
  return before + places.map(named).join("");
}

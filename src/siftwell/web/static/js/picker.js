// Choosing where a question is asked.

import { counted, dropdown, fill, h, icon } from "./dom.js";
import { server } from "./server.js";

const TYPES = { document: "documents", paper: "papers", news: "news", code: "code", discussion: "discussions" };

const isUsual = (offer) => server.confined || offer.kind !== "collection";
const memory = () => `sources:${JSON.stringify(server.sources.filter(isUsual).map((offer) => offer.name))}`;

export function rememberSources(names) {
  localStorage.setItem(memory(), JSON.stringify(names));
}

/** Without `given`, the last choice made on this server applies, and at first what the server was started for. */
export function sourcePicker(given) {
  const offers = [...server.sources.map((source) => ({ ...source, names: [source.name] })), ...documentsIn(given)];
  const usual = offers.filter(isUsual);
  const wanted = given ?? JSON.parse(localStorage.getItem(memory())) ?? [];
  const known = offers.filter((offer) => wanted.includes(offer.names[0]));
  // If the chosen collection is gone, nothing is chosen: a question meant for it must not go to the web unasked.
  const first = given || wanted.length ? known : usual;
  const boxes = new Map(
    offers.map((offer) => [offer, h("input", { type: "checkbox", checked: first.includes(offer), onchange: changed })]),
  );
  const label = h("span.label");
  const picked = () => offers.filter((offer) => boxes.get(offer).checked);
  const chosen = () => picked().flatMap((offer) => offer.names);

  function changed() {
    if (!given && chosen().length) rememberSources(chosen());
    draw();
  }

  function draw() {
    const now = picked();
    const isAsUsual = now.length === usual.length && usual.every((offer) => now.includes(offer));
    const many = !isAsUsual ? counted(now.length, "source") : server.confined ? "All sources" : "The web";
    const sign = icon(now.some((offer) => offer.public) ? "globe" : "folder");
    fill(label, sign, h("span", {}, now.length === 1 ? now[0].label : now.length ? many : "Choose sources"));
  }

  function only(...some) {
    for (const [offer, box] of boxes) box.checked = some.includes(offer);
    changed();
  }

  const row = (offer) => {
    const about = offer.types.map((type) => TYPES[type]).join(", ") || (offer.public ? "web" : "your files");
    const alone = { type: "button", "aria-label": `Only ${offer.label}`, onclick: () => only(offer) };
    return h(
      "div.choice",
      {},
      h("label", { title: offer.name }, boxes.get(offer), h("span", {}, offer.label), h("small", {}, about)),
      offers.length > 1 && h("button.quiet.only", alone, "only"),
    );
  };
  draw();
  const choose = (name, some) => h("button.quiet", { type: "button", onclick: () => only(...some) }, name);
  const foot =
    offers.length > 1
      ? h("div.buttons", {}, choose("Choose all", offers), usual.length < offers.length && choose("The web", usual))
      : h("p.hint", {}, "This server searches only this.");
  const ownFirst = offers.toSorted((one, other) => one.public - other.public);
  return { chosen, element: dropdown(label, h("div.choices", {}, ownFirst.map(row)), foot) };
}

/** The single documents that a conversation keeps to, as one choice. */
function documentsIn(given = []) {
  const names = given.filter((name) => !server.sources.some((source) => source.name === name));
  const label = counted(names.length, "chosen document");
  return names.length ? [{ name: names.join("\n"), names, label, kind: "collection", public: false, types: [] }] : [];
}

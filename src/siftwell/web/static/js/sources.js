// Every source with its scores, and what was left out.

import { h, icon, meter, outLink } from "./dom.js";
import { openReader } from "./reader.js";

const TRUST_PARTS = {
  source_count: "Confirmations",
  authority: "Authority",
  recency: "Recency",
  consistency: "Consistency",
  completeness: "Completeness",
};
const RELEVANCE_PARTS = [
  ["addresses", "Addresses the question", 30],
  ["covers", "Covers aspects", 40],
  ["standing", "Recent, authoritative", 30],
];

/** Opens a source's page with all that the report quotes from it. */
export function openSource(view, source, opener) {
  const lines = [...view.outline.answer, ...view.outline.parts.flatMap((part) => part.lines)];
  const all = lines.flatMap((line) => line.marks).flatMap((mark) => mark.citations);
  openReader(view, [{ source, opener, citations: all.filter((citation) => citation.source_id === source.source_id) }]);
}

export function sourcesPanel(view) {
  if (!view.sources.length) return h("p.empty", {}, "No page was read, so there is none to show.");
  const group = (name, cited) => {
    const members = view.sources.filter((source) => source.cited === cited);
    return (
      members.length > 0 && [
        h("h2.label", {}, name),
        h(
          "div.sources",
          {},
          members.map((source) => entry(view, source)),
        ),
      ]
    );
  };
  return [group("Cited", true), group("Read, but not cited", false)];
}

function entry(view, source) {
  const score = (name, text, share) => h("span.score", {}, h("small", {}, name), h("b", {}, text), meter(share));
  const part = (name, text, share) => h("div.measure", {}, h("span", {}, name), meter(share), h("b", {}, text));
  const original = view.sources.find((other) => other.source_id === source.reprint_of);
  const trust = Object.entries(source.trust ? TRUST_PARTS : {}).map(([key, name]) =>
    part(name, source.trust[key].toFixed(2), source.trust[key]),
  );
  const relevance = RELEVANCE_PARTS.map(([key, name, most]) =>
    part(name, `${Math.round(source.relevance_parts[key])}/${most}`, source.relevance_parts[key] / most),
  );
  return h(
    "details.source",
    {},
    h(
      "summary",
      {},
      icon("right"),
      h(
        "span.who",
        {},
        h("span.name", { dir: "auto" }, source.title),
        h("small", {}, [source.site, source.date, source.how_read].filter(Boolean).join(" · ")),
      ),
      score("Relevance", Math.round(source.relevance), source.relevance / 100),
      score("Trust", source.trust_score.toFixed(2), source.trust_score),
    ),
    h(
      "div.body",
      {},
      source.reason && h("p", {}, source.reason),
      original && h("p", {}, `It has the same text as “${original.title}”, so the two count once.`),
      h(
        "div.measures",
        {},
        h("div", {}, h("h3.label", {}, "Relevance"), relevance),
        trust.length > 0 && h("div", {}, h("h3.label", {}, "Trust"), trust),
      ),
      h(
        "p.hint",
        {},
        source.round ? `Found in round ${source.round}` : "Taken over from the earlier run",
        source.found_by.length > 0 && ` by ${source.found_by.join(", ")}`,
      ),
      h(
        "div.buttons",
        {},
        h(
          "button",
          { onclick: (event) => openSource(view, source, event.currentTarget) },
          icon("file"),
          "Open the saved page",
        ),
        outLink(source.link, "The original", icon("external")),
      ),
    ),
  );
}

export function leftOutPanel(view) {
  if (!view.dropped.length && !view.problems.length) {
    return h("p.empty", {}, "Nothing was left out: no result was dropped by a filter, and no source or page failed.");
  }
  const group = (name, rows) => rows.length > 0 && [h("h2.label", {}, name), h("ul.left-out", {}, rows)];
  const row = (name, address, why) =>
    h("li", {}, h("span.name", {}, name), address && h("small", {}, address), h("p", {}, why));
  return [
    group(
      "Dropped by a filter",
      view.dropped.map(({ title, url, link, reason }) =>
        row(title || url || "Untitled", outLink(link, url) || url, reason),
      ),
    ),
    group(
      "Could not be searched or read",
      view.problems.map(({ where, cause }) => row(where, null, cause)),
    ),
  ];
}

// Every source with its scores, and what was left out.

import { credit } from "./credit.js";
import { h, icon, meter, outLink, whole } from "./dom.js";
import { openReader } from "./reader.js";
import { forThePage } from "./server.js";

const TRUST_PARTS = {
  source_count: ["Confirmations", "0.40 for one source alone, and more for each independent one that agrees"],
  authority: ["Authority", "How far its site, or your own files, are trusted"],
  recency: ["Recency", "How new it is; lowest if it has no date"],
  consistency: ["Consistency", "How far other sources agree with it; 0.50 with none to compare"],
  completeness: ["Completeness", "Full for a document at hand; for a search result, its title, snippet and date"],
};
const RELEVANCE_PARTS = [
  ["addresses", "On the question", "How well its best passage fits the question", 30],
  ["covers", "Covers aspects", "How much of what was asked it covers", 40],
  ["standing", "Standing", "Authority mixed with recency (full if age does not matter), scaled by the two above", 30],
];
const MOST_SKIPPED = 200;

/** Opens a source's page with all that the report quotes from it. */
export function openSource(view, source, opener) {
  const citations = view.citations.filter((citation) => citation.source_id === source.source_id);
  openReader([{ from: `/app/runs/${view.run_id}`, source, opener, citations }]);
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
  const part = (name, meaning, text, share) =>
    h("div.measure", {}, h("span", {}, name), meter(share), h("b", {}, text), h("small", {}, meaning));
  const original = view.sources.find((other) => other.source_id === source.reprint_of);
  const trust = Object.entries(source.trust ? TRUST_PARTS : {}).map(([key, [name, meaning]]) =>
    part(name, meaning, source.trust[key].toFixed(2), source.trust[key]),
  );
  const relevance = RELEVANCE_PARTS.map(([key, name, meaning, most]) =>
    part(name, meaning, `${whole(source.relevance_parts[key])}/${most}`, source.relevance_parts[key] / most),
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
      score("Relevance", whole(source.relevance), source.relevance / 100),
      score("Trust", source.trust_score.toFixed(2), source.trust_score),
    ),
    h(
      "div.body",
      {},
      credit(source),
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

function nameAndFolder(path) {
  const [, folder, name] = path.match(/^(.*[\\/])?([^\\/]+[\\/]?)$/) ?? [];
  return name && !path.includes("://") ? [name, folder] : [path, null];
}

export function leftOutCount({ dropped, problems, skipped }) {
  return dropped.length + problems.length + skipped.length;
}

export function leftOutPanel(view) {
  if (!leftOutCount(view)) {
    return h("p.empty", {}, "Nothing was left out: no file was skipped, no result was dropped, and nothing failed.");
  }
  const unnamed = view.skipped.length - MOST_SKIPPED;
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
      view.problems.map(({ where, cause }) => row(where, null, forThePage(cause.replace(`${where} has `, "it has ")))),
    ),
    group(
      "Files that were skipped or taken out",
      view.skipped.slice(0, MOST_SKIPPED).map(({ path, reason }) => row(...nameAndFolder(path), forThePage(reason))),
    ),
    unnamed > 0 && h("p.hint", {}, `The JSON export names the other ${unnamed.toLocaleString("en")}.`),
  ];
}

// How well the question was covered: aspects against sources, the rounds, and the quality score.

import { counted, h, icon, meter } from "./dom.js";
import { openSource } from "./sources.js";

const CRITERIA = {
  coverage: "Coverage",
  relevance: "Relevance",
  stability: "Stability",
  time: "Time",
  diversity: "Diversity",
};

export function coveragePanel(view, edit) {
  if (!view.rounds.length) return h("p.empty", {}, "No round was finished, so there is nothing to measure.");
  const { quality } = view;
  const measures = Object.entries(quality.parts).map(([name, value]) =>
    h("div.measure", {}, h("span", {}, name), meter(value / 100), h("b", {}, Math.round(value))),
  );
  return [
    h(
      "div.heading",
      {},
      h("h2.label", {}, "Which source covers which aspect"),
      h("button.quiet", { onclick: edit }, icon("list"), "Edit aspects"),
    ),
    grid(view),
    h("h2.label", {}, "Coverage by round"),
    h(
      "ol.rounds",
      {},
      view.rounds.map((one) => round(one, view.target)),
    ),
    h("p.hint", {}, `The tick marks the target of ${view.target}. It stopped because ${view.stopped}.`),
    view.status !== "not_found" && [
      h("h2.label", {}, "Quality"),
      h(
        "div.quality",
        {},
        h("p", {}, h("b", {}, quality.score.toFixed(1)), h("span", {}, `of 100, ${quality.band}`)),
        h("div", {}, measures),
      ),
    ],
  ];
}

/** Aspects are sentences and so are titles, so the columns carry letters, which a key above spells out. */
function grid(view) {
  const letter = (at) => (at < 26 ? String.fromCharCode(65 + at) : at + 1);
  const missing = (aspect) => view.missing_aspects.includes(aspect);
  const useful = view.sources.filter((source) => source.cited || source.covers.length);
  const key = view.aspects.map((aspect, at) => {
    const count = useful.filter((source) => source.covers.includes(aspect)).length;
    return h(
      "li",
      { "data-missing": missing(aspect) },
      h("span.number", {}, letter(at)),
      h("span", { dir: "auto" }, aspect),
      h("small", {}, missing(aspect) ? "not found" : counted(count, "source")),
    );
  });
  const head = view.aspects.map((aspect, at) =>
    h(
      "th",
      { scope: "col", title: aspect, "aria-label": aspect, "data-missing": missing(aspect) },
      h("span.number", {}, letter(at)),
    ),
  );
  const rows = useful.map((source) => {
    const name = h(
      "button",
      { title: source.title, onclick: (event) => openSource(view, source, event.currentTarget) },
      source.title,
    );
    const cells = view.aspects.map((aspect) => {
      const covers = source.covers.includes(aspect);
      return h(
        "td",
        { title: aspect },
        h("span.dot", { role: "img", "data-on": covers, "aria-label": covers ? "covers" : "does not cover" }),
      );
    });
    return h("tr", {}, h("th", { scope: "row" }, name), cells);
  });
  const others = view.sources.length - useful.length;
  return [
    h("ol.key", {}, key),
    rows.length > 0 &&
      h(
        "div.grid",
        {},
        h("table", {}, h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Source"), head)), h("tbody", {}, rows)),
      ),
    others > 0 && h("p.hint", {}, `${counted(others, rows.length ? "other page" : "page")} covered no aspect.`),
  ];
}

function round({ number, coverage, queries, criteria, pages_read }, target) {
  const criterion = ([key, name]) =>
    h(
      "li",
      { "data-done": criteria[key], "aria-label": `${name}: ${criteria[key] ? "met" : "not met"}` },
      icon(criteria[key] ? "check" : "close"),
      name,
    );
  return h(
    "li",
    {},
    h(
      "div.bar",
      { "--target": target / 100 },
      h("strong", {}, `Round ${number}`),
      meter(coverage / 100),
      h("b", {}, Math.round(coverage)),
    ),
    h(
      "ul.queries",
      {},
      queries.map((query) => h("li", {}, icon("search"), h("span", {}, query))),
    ),
    h("ul.criteria", {}, h("li", {}, counted(pages_read, "new page")), Object.entries(CRITERIA).map(criterion)),
  );
}

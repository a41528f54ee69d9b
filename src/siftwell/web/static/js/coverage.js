// How well the question was covered: aspects against sources, the rounds, and the quality score.

import { counted, h, icon, meter, whole } from "./dom.js";
import { queryList } from "./live.js";
import { openSource } from "./sources.js";

const CRITERIA = {
  coverage: "Coverage",
  relevance: "Relevance",
  stability: "Stability",
  time: "Time",
  diversity: "Diversity",
};

function meanings(rule) {
  const strict = "This run was to stop when all five held.";
  const target = "This run was to stop on coverage alone; the other four are for your information.";
  return h(
    "details.about",
    {},
    h("summary", {}, icon("right"), "What the five criteria mean"),
    h(
      "dl",
      {},
      Object.entries({
        Coverage: `It is at least ${rule.target_coverage}, with ${whole(100 * rule.target_aspect_share)}% of the aspects covered.`,
        Relevance: `The useful pages score ${rule.target_relevance} or more on average.`,
        Stability: `Coverage moved by less than ${rule.stable_within} points since the round before.`,
        Time: `Under ${rule.quick_seconds} seconds have passed.`,
        Diversity: `The evidence comes from ${rule.target_domains} or more sites or documents.`,
      }).map(([name, text]) => [h("dt", {}, name), h("dd", {}, text)]),
    ),
    h("p", {}, rule.stop === "strict" ? strict : target),
  );
}

export function coveragePanel(view, edit) {
  if (!view.rounds.length) return h("p.empty", {}, "No round was finished, so there is nothing to measure.");
  const { quality, rule } = view;
  const measures = Object.entries(quality.parts).map(([name, value]) =>
    h("div.measure", {}, h("span", {}, name), meter(value / 100), h("b", {}, whole(value))),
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
      view.rounds.map((one) => round(one, view)),
    ),
    h(
      "p.hint",
      {},
      rule && `The tick marks the target of ${rule.target_coverage}. `,
      `It stopped because ${view.stopped}.`,
    ),
    rule && meanings(rule),
    view.status !== "not_found" && [
      h("h2.label", {}, "Quality"),
      h(
        "div.quality",
        {},
        h("p", {}, h("b", {}, quality.score.toFixed(1)), h("span", {}, `of 100, ${quality.band}`)),
        h("div", {}, measures),
      ),
      h("p.hint", {}, "Quality rates the search, and not the answer. For that, see the confidence above."),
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

function round({ number, coverage, queries, criteria, pages_read }, { rule, sources }) {
  const listed = sources.filter((source) => source.round === number).length;
  const pages = counted(pages_read, "new page") + (listed < pages_read ? `, ${listed} of them judged` : "");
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
      rule ? { "--target": rule.target_coverage / 100, "data-target": true } : {},
      h("strong", {}, `Round ${number}`),
      meter(coverage / 100),
      h("b", {}, whole(coverage)),
    ),
    queryList(queries),
    h("ul.criteria", {}, h("li", {}, pages), Object.entries(CRITERIA).map(criterion)),
  );
}

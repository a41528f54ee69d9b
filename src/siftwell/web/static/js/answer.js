// The report as it is read: the short answer, the excerpts or a model's text, and the numbered citations.

import { credit } from "./credit.js";
import { h, icon } from "./dom.js";
import { queryList } from "./live.js";
import { drawNodes, drawSpans, markedColumn } from "./nodes.js";
import { openReader } from "./reader.js";
import { byOwnName, forThePage } from "./server.js";

export function answerPanel(view, { draft = false, edit }) {
  const { layout } = view;
  const cited = citing(view);
  const lang = layout.language;
  const answer = h(
    "div.answer",
    { lang },
    layout.short_answer.length > 0 && h("p.short", { dir: "auto" }, drawSpans(layout.short_answer, cited.shortMark)),
    layout.answer.map(cited.excerpt),
  );
  if (draft) return answer;
  const part = ({ heading, excerpts, kind }) =>
    kind === "disagreement"
      ? h(
          "section.part.disagreement",
          {},
          h("h3", {}, icon("alert"), heading),
          h("div.sides", {}, excerpts.map(cited.excerpt)),
        )
      : h("section.part", { lang }, heading && h("h3", { dir: "auto" }, heading), excerpts.map(cited.excerpt));
  const parts = layout.parts.map(part);
  const unplaced = layout.references.filter(({ number }) => !cited.placed.has(number));
  const cards = (heading, items) =>
    items.length > 0 && h("section.references", {}, h("h3.label", {}, heading), h("ol", {}, items));
  return [
    view.has_answer && answer,
    parts,
    layout.missing.length > 0 &&
      view.sources.length > 0 &&
      h(
        "section.part.missing",
        {},
        h("h3", {}, "Not found"),
        h(
          "ul",
          {},
          layout.missing.map((text) => h("li", {}, text)),
        ),
      ),
    cards("Citations", unplaced.map(cited.reference)),
    cards(view.has_answer ? "See also" : "The nearest places", layout.see_also.map(cited.pointer)),
    layout.headline.tone === "none" && nothingFound(view, edit),
    about(view),
  ];
}

function nothingFound(view, edit) {
  return h(
    "div.nothing",
    {},
    h("h3.label", {}, "Searched for"),
    queryList(view.rounds.flatMap((round) => round.queries)),
    h("button", { onclick: edit }, "Edit and ask again"),
  );
}

function about({ layout, imported }) {
  const facts = layout.facts.filter(([name]) => name !== "Tried"); // the queries are listed in full above
  return h(
    "details.about",
    { open: imported },
    h("summary", {}, icon("right"), "About this run"),
    h(
      "dl",
      {},
      layout.notes.length > 0 && [
        h("dt", {}, "Notes"),
        h(
          "dd",
          {},
          layout.notes.map((note) => h("p", {}, forThePage(note))),
        ),
      ],
      facts.map(([name, text]) => [h("dt", {}, name), h("dd", {}, byOwnName(text))]),
    ),
  );
}

/** Draws what cites, and remembers the citations in reading order, so that the reader can step through them. */
function citing(view) {
  const from = `/app/runs/${view.run_id}`;
  const references = new Map(view.layout.references.map((reference) => [reference.number, reference]));
  const sourceOf = ({ source_id }) => view.sources.find((source) => source.source_id === source_id);
  const placed = new Set(); // the numbers whose place is named above an excerpt
  const stops = [];

  function stopAt(button, { number, link, citations }, offset, column) {
    const at = stops.length;
    const reference = references.get(number);
    stops.push({ from, number, link, citations, offset, column, source: sourceOf(reference), opener: button });
    button.setAttribute("aria-label", `Citation ${number}: ${reference.label}`);
    button.title = reference.label;
    button.addEventListener("click", () => openReader(stops, at));
    return button;
  }

  const mark = (one) => stopAt(h("button.cite", {}, one.number), one);

  /** A value from a table opens at its cell, as its excerpt does. */
  function shortMark(one) {
    const shown = view.layout.answer.find(({ origin }) => origin?.marks[0].number === one.number);
    return stopAt(h("button.cite", {}, one.number), one, undefined, markedColumn(shown?.nodes ?? []));
  }

  function excerpt({ nodes, origin }) {
    if (!origin) return h("div.prose", {}, drawNodes(nodes, mark));
    const [own, ...others] = origin.marks;
    const source = sourceOf(references.get(own.number));
    const where = h("small", {}, [source.site, origin.details].filter(Boolean).join(" · "));
    const name = h("span.who", {}, h("span.name", { dir: "auto" }, origin.label), where);
    const deciding = own.citations.find(({ offset, source_id }) => view.deciding.includes(`${source_id}:${offset}`));
    const button = h("button.origin", {}, h("span.cite", {}, own.number), name);
    stopAt(button, own, deciding?.offset, markedColumn(nodes));
    placed.add(own.number);
    return h(
      "figure.excerpt",
      {},
      h("figcaption", {}, button, others.map(mark)),
      credit(source),
      h("blockquote.prose", {}, drawNodes(nodes, mark)),
    );
  }

  function card(sign, label, details, onclick, preview) {
    const text = h(
      "span",
      {},
      h("span.name", { dir: "auto" }, label),
      preview && h("span.preview", { dir: "auto" }, preview),
      h("small", {}, details.filter(Boolean).join(" · ")),
    );
    return h("li", {}, h("button", { onclick }, sign, text));
  }

  function reference(one) {
    const { number, label, details, link } = one;
    const source = sourceOf(one);
    return card(h("span.number", {}, number), label, [source.site, details], ({ currentTarget: opener }) => {
      const citations = stops.filter((stop) => stop.number === number).flatMap((stop) => stop.citations);
      openReader([{ from, number, link, citations, source, opener }]);
    });
  }

  function pointer(one) {
    const source = sourceOf(one);
    const open = ({ currentTarget: opener }) =>
      openReader([{ from, link: one.link, offset: one.place.offset, source, opener }]);
    return card(icon(source.link ? "globe" : "file"), one.label, [source.site], open, one.preview);
  }

  return { mark, shortMark, excerpt, reference, pointer, placed };
}

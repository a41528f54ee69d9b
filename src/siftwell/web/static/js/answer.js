// The report as it is read: the answer, the evidence by aspect, and the numbered citations.

import { h, icon } from "./dom.js";
import { openReader } from "./reader.js";

export function answerPanel(view, { draft = false, edit }) {
  const { outline } = view;
  const cited = citing(view);
  const answer = h("div.answer", { lang: outline.language }, outline.answer.map(cited.line));
  if (draft) return answer;
  const parts = outline.parts.map((part) => PARTS[part.kind](part, cited, view));
  const facts = outline.facts.filter(([name]) => name !== "Tried"); // the queries are listed in full above
  return [
    outline.answer.length ? answer : nothingFound(view, edit),
    parts,
    outline.references.length > 0 &&
      h("section.references", {}, h("h2.label", {}, "Citations"), h("ol", {}, outline.references.map(cited.reference))),
    h(
      "details.about",
      { open: view.imported || !outline.answer.length },
      h("summary", {}, icon("right"), "About this run"),
      h(
        "dl",
        {},
        outline.caveats.map((part) => [
          h("dt", {}, part.heading),
          h(
            "dd",
            {},
            part.lines.map((line) => h("p", {}, line.text)),
          ),
        ]),
        facts.map(([name, text]) => [h("dt", {}, name), h("dd", {}, text)]),
      ),
    ),
  ];
}

const PARTS = {
  evidence: (part, cited, view) =>
    h(
      "section.part",
      { lang: view.outline.language },
      h("h2", { dir: "auto" }, part.heading),
      part.lines.map(cited.line),
    ),
  disagreement: (part, cited) =>
    h(
      "section.part.disagreement",
      {},
      h("h2", {}, icon("alert"), part.heading),
      h("div.sides", {}, part.lines.map(cited.line)),
    ),
  plain: (part) =>
    h(
      "section.part.missing",
      {},
      h("h2", {}, part.heading),
      h(
        "ul",
        {},
        part.lines.map((line) => h("li", {}, line.text)),
      ),
    ),
};

function nothingFound(view, edit) {
  const tried = view.rounds.flatMap((round) => round.queries);
  if (!tried.length || !view.sources.length) return null;
  return h(
    "div.nothing",
    {},
    h(
      "p",
      {},
      "No passage that was read settles this question, so nothing is quoted. Other words or other sources may do better.",
    ),
    h("h2.label", {}, "Searched for"),
    h(
      "ul.queries",
      {},
      tried.map((query) => h("li", {}, icon("search"), h("span", {}, query))),
    ),
    h("button", { onclick: edit }, "Edit and ask again"),
  );
}

/** Draws lines and references, and remembers their citations in reading order, so that the reader can step through. */
function citing(view) {
  const references = new Map(view.outline.references.map((reference) => [reference.number, reference]));
  const sourceOf = (number) => view.sources.find((source) => source.source_id === references.get(number).source_id);
  const stops = [];

  function mark({ number, link, citations }) {
    const { label } = references.get(number);
    const at = stops.length;
    const button = h(
      "button.cite",
      { title: label, "aria-label": `Citation ${number}: ${label}`, onclick: () => openReader(view, stops, at) },
      number,
    );
    stops.push({ number, link, citations, source: sourceOf(number), opener: button });
    return button;
  }

  function line({ text, marks, remark, code, about, under }) {
    const ending = h("span.marks", {}, marks.map(mark));
    const term = about && h("code.term", {}, about);
    const items = under.map((item) =>
      item.code ? h("pre", { tabindex: 0 }, item.text) : h("p.item", { dir: "auto" }, item.text),
    );
    const said = code
      ? h("div.code", {}, h("pre", { tabindex: 0 }, text), ending)
      : h("p", { dir: "auto" }, term, term && " ", text, ending);
    return h("div.line", {}, code && term, said, items, remark && h("small.remark", {}, remark));
  }

  function reference({ number, label, details, link }) {
    const source = sourceOf(number);
    const onclick = ({ currentTarget }) => {
      const citations = stops.filter((stop) => stop.number === number).flatMap((stop) => stop.citations);
      openReader(view, [{ number, link, citations, source, opener: currentTarget }]);
    };
    const where = h("small", {}, [source.site, details].filter(Boolean).join(" · "));
    return h(
      "li",
      {},
      h("button", { onclick }, h("span.number", {}, number), h("span", {}, h("span.name", {}, label), where)),
    );
  }

  return { line, reference };
}

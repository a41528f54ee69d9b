// The report's own table: it sorts, each cell opens on what it rests on, and a breakdown has its bars.

import { counted, h, icon } from "./dom.js";

const FIGURE = /^[^\p{L}\d]{0,4}\d[\d\s.,'’]*[^\d\s]{0,4}$/u;

const wordsOf = (spans) =>
  spans
    .filter((span) => !span.mark)
    .map((span) => span.text)
    .join("")
    .trim();

const isFigure = (text) => text.length < 30 && FIGURE.test(text);

/** `draw` gives the elements of some spans, and `mark` the button of a citation. */
export function resultTable([header, ...rows], draw, mark) {
  const columns = header.cells.map((_, at) => columnOf(rows.map((row) => row.cells[at] ?? [])));
  const hasBars = rows.some((row) => row.share);
  const hasMarks = rows.some((row) => row.mark);
  const lines = rows.map((row) => {
    const opener = row.mark && mark(row.mark);
    const cell = (spans, at) => {
      const element = h(columns[at]?.isFigures ? "td.figure" : "td", { dir: "auto" }, draw(spans));
      const button = element.querySelector("button") ?? opener;
      if (!button) return element;
      element.classList.add("opens");
      element.onclick = ({ target }) => target.closest("button") || String(getSelection()) || button.click();
      return element;
    };
    const bar = hasBars && h("td.chart", {}, h("span", { "--share": row.share ?? 0, "aria-hidden": true }));
    return h("tr", {}, row.cells.map(cell), bar, hasMarks && h("td.opener", {}, opener));
  });
  const body = h("tbody", {}, lines);

  function sort(chosen) {
    const sign = heads[chosen].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[chosen].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const { keys } = columns[chosen];
    const order = lines.map((_, at) => at).sort((a, b) => compare(keys[a], keys[b], sign));
    body.replaceChildren(...order.map((at) => lines[at]));
  }

  const heads = header.cells.map((spans, at) =>
    h(
      columns[at].isFigures ? "th.figure" : "th",
      { scope: "col" },
      h("button.quiet", { onclick: () => sort(at), dir: "auto", title: "Sort" }, wordsOf(spans), icon("up")),
    ),
  );
  const blank = [hasBars && h("td.chart"), hasMarks && h("td.opener")];
  const options = { tabindex: 0, role: "group", "aria-label": `A table of ${counted(rows.length, "row")}` };
  return h("div.table.result", options, h("table", {}, h("thead", {}, h("tr", {}, heads, blank)), body));
}

/** What a citation's query was, to stand above the table that it read. */
export function queryNote(citations = []) {
  const computed = citations.find((citation) => citation.computed)?.computed;
  if (!computed) return null;
  const { words, query, rows, total, first_rows } = computed;
  const taken = `It took in ${rows.toLocaleString("en")} of ${counted(total, "row")}.`;
  const listed = h("pre", {}, first_rows.join("\n") + (first_rows.length < rows ? "\n…" : ""));
  return h(
    "section.query",
    { "aria-label": "The query", tabindex: 0 },
    words && h("p", {}, `The query gives ${words}.`),
    h("pre", {}, query),
    first_rows.length > 0 ? h("details", {}, h("summary", {}, taken), listed) : h("p", {}, taken),
  );
}

/** A cell that was not found sorts last, whichever way. */
function columnOf(cells) {
  const isState = (span) => span.style === "aside" || span.style === "warning";
  const texts = cells.map((spans) => wordsOf(spans.filter((span) => !isState(span))));
  const filled = texts.filter(Boolean);
  const isFigures = filled.length > 0 && filled.every(isFigure);
  const keyOf = isFigures ? numberReader(filled) : (dayReader(filled) ?? String);
  return { isFigures, keys: texts.map((text) => (text ? keyOf(text) : null)) };
}

function numberReader(texts) {
  const point = texts.some((text) => /,\d\d?(?![\d.])|\.\d{3}[.,]/.test(text)) ? "," : ".";
  return (text) => {
    const size = parseFloat(text.replace(new RegExp(`[^\\d${point}]`, "g"), "").replace(",", "."));
    return /^\D*[-−(]|-$/.test(text) ? -size : size;
  };
}

function dayReader(texts) {
  const parts = (text) => text.match(/^(\d\d?)([./-])(\d\d?)\2(\d{4})\b/);
  if (texts.every(parts)) {
    const isMonthFirst = texts.some((text) => parts(text)[3] > 12);
    return (text) => {
      const [, first, , second, year] = parts(text);
      return isMonthFirst ? Date.UTC(year, first - 1, second) : Date.UTC(year, second - 1, first);
    };
  }
  const isInWords = (text) => /^(\d\d? )?\p{L}{3,}\.? (\d\d?,? )?\d{4}$/u.test(text) && Date.parse(text);
  return texts.every(isInWords) ? Date.parse : null;
}

function compare(a, b, sign) {
  if (a === null || b === null) return (a === null) - (b === null);
  return sign * (typeof a === "number" ? a - b : a.localeCompare(b, undefined, { numeric: true }));
}

// A report's paragraphs, lists, code and tables. `mark` draws a citation's number.

import { h } from "./dom.js";
import { resultTable } from "./result_table.js";

const TAGS = {
  marked: "mark",
  code: "code",
  strong: "strong",
  emphasis: "em",
  aside: "span.aside",
  warning: "span.warning",
};
const STANDINGS = {
  inference: "An inference from the cited passages",
  gap: "What the sources do not say",
  unconfirmed: "The cited passages were not found to say this",
  contradicted: "The sources contradict this",
};
const MOST_COLUMNS = 8; // a row with more is wrapped, each cell under its header

export function drawSpans(spans, mark) {
  return spans.map((span) => {
    if (span.mark) return h("span.marks", {}, mark(span.mark));
    const words = TAGS[span.style] ? h(TAGS[span.style], {}, span.text) : span.text;
    return STANDINGS[span.standing] ? h(`span.${span.standing}`, { title: STANDINGS[span.standing] }, words) : words;
  });
}

export function drawNodes(nodes, mark) {
  const drawn = [];
  for (const node of nodes) {
    if (node.kind !== "item") {
      drawn.push(drawNode(node, mark));
      continue;
    }
    const list = node.number ? "ol" : "ul";
    if (drawn.at(-1)?.localName !== list) drawn.push(h(list));
    // A step keeps the number that its author gave it, whatever was cut before it.
    const number = node.number && h("span.step", {}, `${node.number} `);
    const own = h("p", { dir: "auto" }, number, drawSpans(node.spans, mark));
    drawn.at(-1).append(h("li", { dir: "auto" }, own, drawNodes(node.children, mark)));
  }
  return drawn;
}

function drawNode({ kind, spans, rows, tail, is_result }, mark) {
  if (is_result) return resultTable(rows, (cell) => drawSpans(cell, mark), mark);
  if (kind === "table") return drawTable(rows, mark);
  const words = drawSpans(spans, mark);
  if (kind === "code")
    return h("div.code", {}, h("pre", { tabindex: 0 }, words), tail.length > 0 && h("p", {}, drawSpans(tail, mark)));
  if (kind === "cut") return h("p.cut", { title: "Some of the section is left out here" }, words);
  return h({ heading: "h4", field: "p.field" }[kind] ?? "p", { dir: "auto" }, words);
}

/** The column of the one cell that answers, if there is such a cell. */
export function markedColumn(nodes) {
  const isMarked = (cell) => cell.some((span) => span.style === "marked");
  const row = nodes.flatMap((node) => node.rows).find(({ cells }) => cells.filter(isMarked).length === 1);
  return row?.cells.findIndex(isMarked);
}

/** Scrolls a table sideways to one of its cells. */
export function revealCell(cell) {
  const frame = cell?.closest(".table");
  if (!frame) return;
  const [inner, outer] = [cell.getBoundingClientRect(), frame.getBoundingClientRect()];
  if (inner.left < outer.left || inner.right > outer.right) {
    frame.scrollLeft += Math.min(inner.left - outer.left, inner.left + inner.width / 2 - outer.left - outer.width / 2);
  }
}

function drawTable(rows, mark) {
  const columns = Math.max(...rows.map((row) => row.cells.length));
  const heads = rows.findLast((row) => row.kind === "header")?.cells;
  const isWide = heads && columns > MOST_COLUMNS && rows.some((row) => row.kind === "row");
  const draw = ({ kind, cells }) => {
    if (kind === "caption") return h("caption", { dir: "auto" }, drawSpans(cells[0], mark));
    const tag = kind === "header" ? "th" : "td";
    const padded = cells.length === 1 ? cells : Array.from({ length: columns }, (_, at) => cells[at] ?? []);
    const options = { dir: "auto", colspan: cells.length === 1 && columns };
    const head = (at) => isWide && cells.length > 1 && (heads[at] ?? []).map((span) => span.text).join("");
    return h(
      `tr.${kind}`,
      {},
      padded.map((cell, at) => h(tag, { ...options, "data-head": head(at) }, drawSpans(cell, mark))),
    );
  };
  const table = h(isWide ? "div.table.wide" : "div.table", { tabindex: 0 }, h("table", {}, rows.map(draw)));
  requestAnimationFrame(() => revealCell(table.querySelector("td mark")?.closest("td")));
  return table;
}

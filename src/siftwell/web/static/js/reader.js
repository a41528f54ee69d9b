// A page with its quotes marked: beside the report where there is room, and over it where there is none.

import { post } from "./api.js";
import { credit } from "./credit.js";
import { callout, counted, fill, h, icon, iconButton, nameOf, namesake, outLink } from "./dom.js";
import { revealCell } from "./nodes.js";
import { showPdf } from "./pdf.js";
import { queryNote } from "./result_table.js";

const DEEPEST_SECTION = 6;
const NUMBERED = /^\(?(\d+(\.\d+)*|[a-zA-Z]|[ivxlcIVXLC]+)[.)](\s|$)/;

const box = document.getElementById("reader");
const roomy = matchMedia("(min-width: 1080px)");
let current = null;
let prefersText = false;

/**
 * `stops` are the places between which the arrows move. Each has the `source`, the API path that it comes `from` and
 * its `opener`; and may have `citations`, or an `offset` and a table's `column` to show, a `number` and a `link`.
 */
export function openReader(stops, at = 0) {
  const stop = stops[at];
  const { source } = stop;
  const step = (by) => stops[at + by] && openReader(stops, at + by);
  const arrow = (name, label, by) =>
    Object.assign(
      iconButton(name, label, () => step(by)),
      { disabled: !stops[at + by] },
    );
  const views = h("div.switch");
  const body = h("div.reading");
  const about = [source.author, source.date, source.how_read].filter(Boolean).join(" · ");
  const kind = stop.from.startsWith("/app/runs/") ? "Saved page" : "Document";
  select({ ...stop, step, name: nameOf(stop.opener) });
  fill(
    box,
    h(
      "header",
      {},
      h(
        "div.controls",
        {},
        h("span.label", {}, stop.number ? `Citation ${stop.number}` : kind),
        views,
        stops.length > 1 && [arrow("left", "Previous citation", -1), arrow("right", "Next citation", 1)],
        iconButton("close", "Close", () => box.close()),
      ),
      h("h2", { id: "reader-title", dir: "auto" }, source.title),
      h(
        "p.address",
        { title: source.address },
        outLink(stop.link ?? source.link, h("bdi", {}, source.address), icon("external")) ||
          h("span.path", {}, h("bdi", {}, source.address)),
      ),
      about && h("p.hint", {}, about),
      credit(source),
    ),
    body,
  );
  if (!box.open && roomy.matches) box.show();
  else if (!box.open) {
    box.showModal();
    history.pushState({ reader: true }, ""); // so that a phone's Back closes it
  }
  if (roomy.matches) stop.opener.scrollIntoView({ block: "nearest" });
  show(body, views, stop);
}

export function closeReader() {
  select(null);
  box.close();
}

function select(stop) {
  current?.opener.classList.remove("chosen");
  stop?.opener.classList.add("chosen");
  current = stop;
}

function fetchText(stop, whole) {
  const { source, citations = [], offset } = stop;
  return post(`${stop.from}/page`, { doc_id: source.doc_id, citations, offset, whole });
}

async function show(body, views, stop, focus) {
  const page = h("div.page", { tabindex: 0, role: "document", "aria-label": "The page" }, h("span.spinner"));
  fill(body, queryNote(stop.citations), page);
  page.focus({ preventScroll: true });
  let saved;
  try {
    saved = await fetchText(stop, false);
  } catch (error) {
    return fill(page, callout("bad", error.message));
  }
  const choice = (name, asText) => {
    const onclick = () => show(body, views, stop, name, (prefersText = asText));
    return h("button.quiet", { "aria-pressed": prefersText === asText, name, onclick }, name);
  };
  fill(views, saved.pdf_page && [choice("Page", false), choice("Text", true)]);
  if (focus) views.querySelector(`[name=${focus}]`).focus();
  let instead;
  if (saved.pdf_page && !prefersText) {
    try {
      await showPdf(page, stop, saved.pdf_page);
      return page.classList.add("printed");
    } catch (error) {
      instead = `The printed page cannot be shown: ${error.message.replace(/\.?$/, ".")}`;
      fill(views);
    }
  }
  const blocks = drawText(page, stop, saved, instead);
  const place = blocks[saved.focus - saved.left_before];
  if (saved.focus === null || !place) return;
  scrollTo(page, place.querySelector("mark") ?? place, page.clientHeight * 0.28);
  const cell = place.cells?.[stop.column];
  cell?.classList.add("answering");
  revealCell(cell);
}

/** Returns the element of each block. */
function drawText(page, stop, saved, instead) {
  const blocks = saved.blocks.map(block);
  if (stop.offset != null) blocks[saved.focus - saved.left_before]?.classList.add("deciding");
  async function showWhole(above) {
    const edge = above ? 0 : blocks.length - 1;
    const height = blocks[edge].getBoundingClientRect().top - page.getBoundingClientRect().top;
    let all;
    try {
      all = drawText(page, stop, await fetchText(stop, true), instead);
    } catch (error) {
      return blocks[edge][above ? "before" : "after"](callout("bad", error.message));
    }
    const next = all[saved.left_before + edge + (above ? -1 : 1)];
    scrollTo(page, all[saved.left_before + edge], height);
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  }
  const rest = (count, above) =>
    count > 0 &&
    h(
      "button.rest",
      { onclick: () => showWhole(above) },
      `Show the whole page (${counted(count, "more paragraph")} ${above ? "above" : "below"})`,
    );
  page.parentNode?.querySelector(".callout.instead")?.remove();
  if (instead) page.before(h("div.callout.note.instead", {}, icon("alert"), h("div", {}, instead)));
  fill(
    page,
    saved.lost_quotes.map((quote) => callout("bad", `This quote is not in the saved page: “${quote}”`)),
    saved.notes.map((note) => callout("note", note)),
    rest(saved.left_before, true),
    laidOut(saved, blocks),
    rest(saved.left_after, false),
  );
  return blocks;
}

function scrollTo(page, element, height) {
  page.scrollTop += element.getBoundingClientRect().top - page.getBoundingClientRect().top - height;
}

function block({ kind, level, depth, stretches, cells }) {
  const marked = (parts) => parts.map(([words, quoted]) => (quoted ? h("mark", {}, words) : words));
  if (kind === "header" || kind === "row") {
    const colspan = cells.length === 1 && 99;
    return h(
      "tr",
      {},
      cells.map((cell) => h(kind === "row" ? "td" : "th", { colspan, dir: "auto" }, marked(cell))),
    );
  }
  const heading = level > DEEPEST_SECTION ? "h4" : "h3";
  const item = NUMBERED.test(stretches.map(([words]) => words).join("")) ? "p.step" : "p.item";
  const tag = { heading, item, code: "pre", caption: "caption", field: "p.field" }[kind] ?? "p";
  return h(tag, { dir: "auto", "--depth": kind === "item" ? Math.max(1, depth) : depth }, marked(stretches));
}

/** Puts rows into their tables, and a line before each page of a PDF. */
function laidOut(saved, elements) {
  let table;
  return saved.blocks.map(({ page, opens_table, header }, at) => {
    const element = elements[at];
    const turned = page && page !== saved.blocks[at - 1]?.page;
    const folio = turned && h("p.folio", {}, `Page ${saved.page_labels[page - 1] || page}`);
    if (!element.matches("tr, caption")) return [folio, element];
    const repeated = header.length ? [block({ kind: "header", cells: header.map((text) => [[text]]) })] : [];
    const rows = [...repeated, element];
    if (!opens_table && !turned) return void table.append(...rows);
    table = h("table", {}, rows);
    return [folio, h("div.table", { tabindex: 0 }, table)];
  });
}

box.addEventListener("close", () => {
  if (box.open) return; // opened again before this event came
  if (history.state?.reader) history.back();
  // This event comes a frame late, when the user may be typing elsewhere already.
  if (current && !document.activeElement.matches("textarea, input")) {
    const main = document.getElementById("main");
    (current.opener.isConnected ? current.opener : (namesake(main, current.name) ?? main)).focus();
  }
  select(null);
});
box.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const frame = event.target.closest(".table, .page");
  const pans = frame && frame.scrollWidth > frame.clientWidth; // a zoomed page or a wide table takes the arrows
  if (by && !pans && !event.altKey && !event.shiftKey && !event.metaKey) current.step(by);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog:modal")) box.close();
});
addEventListener("popstate", () => box.matches(":modal") && box.close());
roomy.addEventListener("change", () => box.close());

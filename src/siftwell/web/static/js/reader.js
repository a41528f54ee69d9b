// The saved page, with the quote highlighted: beside the report where there is room, and over it where there is none.

import { post } from "./api.js";
import { callout, counted, fill, h, icon, iconButton, outLink } from "./dom.js";

const DEEPEST_SECTION = 6;

const box = document.getElementById("reader");
const roomy = matchMedia("(min-width: 1080px)");
let current = null;

/** `stops` are `{source, citations, opener, number, link}`: the places between which the arrows move. */
export function openReader(view, stops, at = 0) {
  const stop = stops[at];
  const { source } = stop;
  const step = (by) => stops[at + by] && openReader(view, stops, at + by);
  const arrow = (name, label, by) =>
    Object.assign(
      iconButton(name, label, () => step(by)),
      { disabled: !stops[at + by] },
    );
  const page = h("div.page", { tabindex: 0, role: "document", "aria-label": "The saved page" }, h("span.spinner"));
  const about = [source.author, source.date, source.how_read].filter(Boolean).join(" · ");
  select({ ...stop, step });
  fill(
    box,
    h(
      "header",
      {},
      h(
        "div.controls",
        {},
        h("span.label", {}, stop.number ? `Citation ${stop.number} · saved page` : "Saved page"),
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
    ),
    page,
  );
  if (!box.open && roomy.matches) box.show();
  else if (!box.open) {
    box.showModal();
    history.pushState({ reader: true }, ""); // so that a phone's Back closes it
  }
  if (roomy.matches) stop.opener.scrollIntoView({ block: "nearest" });
  page.focus({ preventScroll: true });
  load(page, view, stop, false);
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

async function load(page, view, stop, whole) {
  let saved;
  try {
    saved = await post(`/app/runs/${view.run_id}/page`, {
      doc_id: stop.source.doc_id,
      citations: stop.citations,
      whole,
    });
  } catch (error) {
    return fill(page, callout("bad", error.message));
  }
  const rest = (count, where) =>
    count > 0 &&
    h(
      "button.rest",
      { onclick: () => load(page, view, stop, true) },
      `Show the whole page (${counted(count, "more paragraph")} ${where})`,
    );
  fill(
    page,
    saved.lost_quotes.map((quote) => callout("bad", `This quote is not in the saved page: “${quote}”`)),
    saved.notes.map((note) => callout("note", note)),
    rest(saved.left_before, "above"),
    blocks(saved.blocks),
    rest(saved.left_after, "below"),
  );
  const quote = page.querySelector("mark");
  if (quote)
    page.scrollTop += quote.getBoundingClientRect().top - page.getBoundingClientRect().top - page.clientHeight * 0.28;
}

function blocks(all) {
  return all.map(({ kind, level, page, stretches }, at) => {
    const heading = level > DEEPEST_SECTION ? "h4" : "h3";
    const tag = { heading, code: "pre", item: "p.item", row: "p.row" }[kind] ?? "p";
    const text = stretches.map(([words, quoted]) => (quoted ? h("mark", {}, words) : words));
    return [
      page && page !== all[at - 1]?.page && h("p.folio", {}, `Page ${page}`),
      h(tag, { dir: "auto" }, text),
    ].filter(Boolean);
  });
}

box.addEventListener("close", () => {
  if (box.open) return; // opened again before this event came
  if (history.state?.reader) history.back();
  // This event comes a frame late, when the user may be typing elsewhere already.
  if (!document.activeElement.matches("textarea, input")) current?.opener.focus();
  select(null);
});
box.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.shiftKey && !event.metaKey) current.step(by);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog:modal")) box.close();
});
addEventListener("popstate", () => box.matches(":modal") && box.close());
roomy.addEventListener("change", () => box.close());

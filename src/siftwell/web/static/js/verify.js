// Checking a run's quotes against its saved pages, and against the originals.

import { post } from "./api.js";
import { callout, counted, fill, h, icon, modal } from "./dom.js";
import { byOwnName, forThePage } from "./server.js";

const KINDS = { altered: "altered", changed: "changed", gone: "gone", unchecked: "not checked" };
const AROUND = 120; // characters that are shown before and after the changes in a long paragraph

export function verify(view) {
  const result = h("div.verdict", { role: "status" });
  async function check(live) {
    const doing = live ? "Reading the originals" : "Comparing the quotes with their pages";
    fill(result, h("p", {}, h("span.spinner"), doing));
    try {
      fill(result, outcome(await post(`/runs/${view.run_id}/verify?live=${live}`)));
    } catch (error) {
      fill(result, callout("bad", forThePage(error.message)));
    }
  }
  modal("Verify the quotes", (close) => [
    result,
    h(
      "div.buttons",
      {},
      h("button", { onclick: () => check(true) }, "Check the originals too"),
      h("button.primary", { onclick: close, autofocus: true }, "Done"),
    ),
  ]);
  check(false);
}

function outcome({ ok, live, quotes, pages, reworded, faults, uploads }) {
  const originals = pages > uploads && `${counted(pages - uploads, "original")}, as read just now`;
  const read = [originals, uploads > 0 && counted(uploads, "uploaded file")].filter(Boolean).join(", and ");
  const where = live ? read : counted(pages, "saved page");
  const byCopy = "Only the uploaded copy can be checked. If your own file has changed since, upload it again.";
  const checked = `${counted(quotes, "quote")} in ${where}`;
  const byModel = `A language model worded ${counted(reworded, "sentence")}. Only the quotes behind them are compared.`;
  const counts = [...Map.groupBy(faults, (fault) => fault.kind)].map(([kind, some]) => `${some.length} ${KINDS[kind]}`);
  return [
    ok
      ? h("p.good", {}, icon("check"), `Every quote stands word for word: ${checked}.`)
      : h("p", {}, h("strong", {}, `Of ${checked}: ${counts.join(", ")}.`)),
    [...Map.groupBy(faults, (fault) => fault.cause).values()].map(group),
    uploads > 0 && h("p.hint", {}, byCopy),
    reworded > 0 && h("p.hint", {}, byModel),
  ];
}

/** The server counts characters, and not UTF-16 units. */
function marked(text, spans, tag, [head, tail]) {
  const characters = [...text];
  const cuts = [head, ...spans.flat(), characters.length - tail];
  const pieces = cuts.slice(1).map((end, at) => characters.slice(cuts[at], end).join(""));
  return [head > 0 && "…", pieces.map((piece, at) => (at % 2 ? h(tag, {}, piece) : piece)), tail > 0 && "…"];
}

/** How much to leave out at the start and the end, where both wordings agree. */
function margins({ text, now, removed, added }) {
  const ends = (words, spans) => (spans.length ? [[spans[0][0], [...words].length - spans.at(-1)[1]]] : []);
  const both = [...ends(text, removed), ...ends(now, added)];
  const agreed = (side) => (both.length ? Math.min(...both.map((one) => one[side])) : 0);
  return [0, 1].map((side) => (agreed(side) > 2 * AROUND ? agreed(side) - AROUND : 0));
}

/** The faults of one cause. Where nothing could be compared, the places say enough. */
function group(faults) {
  const [{ kind, cause }] = faults;
  const places = new Set(faults.map((fault) => fault.where.split("#")[0]));
  const fault = (one) =>
    h(
      "div.fault",
      {},
      h("small", {}, byOwnName(one.where)),
      h("q", {}, marked(one.text, one.removed, "del", margins(one))),
      one.now && h("p", {}, "It now says: ", h("q", {}, marked(one.now, one.added, "mark", margins(one)))),
    );
  return callout(
    kind === "unchecked" ? "note" : "bad",
    h("p.cause", {}, forThePage(cause)),
    kind === "unchecked" ? [...places].map((place) => h("p", {}, h("small", {}, byOwnName(place)))) : faults.map(fault),
  );
}

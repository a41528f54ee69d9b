// What can be done with a finished run.

import { get, send } from "./api.js";
import { composer } from "./composer.js";
import { attempt, confirm, dropdown, h, icon, modal, toast } from "./dom.js";
import { go, historyChanged } from "./route.js";
import { verify } from "./verify.js";

const TABLE_FORMATS = [
  ["xlsx", "Excel", "the table, with its quotes"],
  ["csv", "CSV", "the table, with its quotes"],
];
const FORMATS = [
  ["html", "Web page", "prints well"],
  ["markdown", "Markdown", "with footnotes"],
  ["docx", "Word", "DOCX"],
  ["bibtex", "BibTeX", "references"],
  ["csl-json", "CSL-JSON", "references"],
  ["json", "JSON", "all the data"],
  ["siftwell", "To import and verify", "with the cited sections"],
];

export function actions(view, edit) {
  const exported = (format) => send("GET", `/runs/${view.run_id}/export?format=${format}`);
  const quoted = view.sources.some((source) => source.cited);
  const copy = async () => {
    await navigator.clipboard.writeText(await (await exported("markdown")).text());
    toast("Copied as Markdown");
  };
  const hasTable = view.layout.answer.some(({ nodes }) => nodes.some((node) => node.is_result));
  const formats = [...(hasTable ? TABLE_FORMATS : []), ...FORMATS].map(([format, name, about]) =>
    option(async () => save(await exported(format)), name, h("small", {}, about)),
  );
  return h(
    "div.actions",
    {},
    dropdown(
      [icon("download"), h("span.word", {}, "Export")],
      navigator.clipboard && option(copy, "Copy", h("small", {}, "as Markdown")),
      formats,
    ),
    dropdown(
      [icon("more"), h("span.word", {}, "More")],
      option(edit, icon("list"), "Edit aspects"),
      quoted && option(() => verify(view), icon("shield"), "Verify the quotes"),
      option(() => deleteRuns(view, false), icon("trash"), "Delete this question"),
      Object.assign(
        option(() => deleteRuns(view, true), icon("trash"), "Delete the conversation"),
        { name: "whole" },
      ),
    ),
  );
}

function option(work, ...label) {
  const onclick = attempt(async ({ target }) => {
    const menu = target.closest("details");
    menu.open = false;
    menu.firstChild.focus();
    await work();
  });
  return h("button.quiet.option", { onclick }, label);
}

export function editAspects(view) {
  modal("Edit the aspects, and ask again", (close) => [
    composer({
      placeholder: "The question",
      question: view.question,
      aspects: view.editable_aspects.length ? view.editable_aspects : [""],
      mode: view.mode,
      given: view.searched ?? [], // a question about files that this server lacks must not go to the web unawares
      follow: () => (view.searched && view.follows) || undefined,
      onAsked(runId) {
        close();
        go(`/runs/${runId}`);
      },
    }),
    h(
      "div.buttons",
      {},
      h("p.hint", {}, "This asks again. The present answer stays in your history."),
      h("button", { onclick: close }, "Cancel"),
    ),
  ]);
}

async function save(reply) {
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: reply.headers.get("Content-Disposition").match(/"(.+)"/)[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function deleteRuns(view, whole) {
  const { turns } = await get(`/app/conversations/${view.run_id}`);
  const ids = turns.map((turn) => turn.run_id);
  const doomed = whole ? ids : [view.run_id];
  const kept = ids.filter((id) => !doomed.includes(id));
  const what = kept.length || ids.length === 1 ? "question" : "conversation";
  const text =
    "Its answers, and the pages that no other question read, are removed for good. Your own files are not touched.";
  confirm(`Delete this ${what}?`, text, "Delete", async () => {
    for (const id of doomed) await send("DELETE", `/runs/${id}`);
    historyChanged();
    go(kept.length ? `/runs/${kept.at(-1)}` : "/");
    toast(`The ${what} was deleted`);
  });
}

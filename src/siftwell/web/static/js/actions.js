// What can be done with a finished run.

import { post, send } from "./api.js";
import { composer } from "./composer.js";
import { attempt, callout, counted, dropdown, fill, h, icon, modal, toast } from "./dom.js";
import { go, historyChanged } from "./route.js";

const FORMATS = [
  ["html", "Web page", "prints well"],
  ["markdown", "Markdown", "with footnotes"],
  ["docx", "Word", "DOCX"],
  ["bibtex", "BibTeX", "references"],
  ["csl-json", "CSL-JSON", "references"],
  ["json", "JSON", "all the data"],
  ["siftwell", "Whole run", "to import and verify"],
];

export function actions(view, edit) {
  const exported = (format) => send("GET", `/runs/${view.run_id}/export?format=${format}`);
  const quoted = view.outline.references.length > 0;
  const copy = async () => {
    await navigator.clipboard.writeText(await (await exported("markdown")).text());
    toast("Copied as Markdown");
  };
  const formats = FORMATS.map(([format, name, about]) =>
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
      option(() => confirmDeletion(view), icon("trash"), "Delete this run"),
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

export function editAspects(view, server) {
  const { question } = view.outline;
  modal("Edit the aspects, and ask again", (close) => [
    composer(server, {
      placeholder: "The question",
      question,
      aspects: view.aspects,
      sources: view.searched ?? undefined,
      follow: view.searched ? view.follows?.run_id : undefined,
      onAsked: close,
    }),
    h(
      "div.buttons",
      {},
      h("p.hint", {}, "This makes a new run. The present one stays in your history."),
      h("button", { onclick: close }, "Cancel"),
    ),
  ]);
}

async function save(reply) {
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: reply.headers.get("Content-Disposition").match(/"(.+)"/)[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function verify(view) {
  const result = h("div.verdict", { role: "status" });
  async function check(live) {
    fill(
      result,
      h("p", {}, h("span.spinner"), live ? "Reading the originals" : "Comparing the quotes with their pages"),
    );
    try {
      const { ok, quotes, pages, faults } = await post(`/runs/${view.run_id}/verify?live=${live}`);
      const where = live ? `${counted(pages, "original")}, as read just now` : counted(pages, "saved page");
      const fault = ({ where, cause, text, now }) =>
        callout(
          "bad",
          h("p", {}, `${where}: ${cause}`),
          h("q", {}, text),
          now && h("p", {}, "It now says: ", h("q", {}, now)),
        );
      fill(
        result,
        ok
          ? h("p.good", {}, icon("check"), `Every quote stands word for word: ${counted(quotes, "quote")} in ${where}.`)
          : faults.map(fault),
      );
    } catch (error) {
      fill(result, callout("bad", error.message));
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

function confirmDeletion(view) {
  modal("Delete this run?", (close) => {
    const onclick = attempt(async () => {
      close();
      await send("DELETE", `/runs/${view.run_id}`);
      historyChanged();
      go("/");
      toast("The run was deleted");
    });
    return [
      h("p", {}, "Its report and its saved pages are removed for good. Your own files are not touched."),
      h("div.buttons", {}, h("button", { onclick: close }, "Keep it"), h("button.danger", { onclick }, "Delete")),
    ];
  });
}

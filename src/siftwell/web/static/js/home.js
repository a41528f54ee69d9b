// The first screen: a question, and the collections to ask it of.

import { post } from "./api.js";
import { composer } from "./composer.js";
import { askFor, attempt, fill, h, icon } from "./dom.js";
import { acceptDrops, pickFiles, upload } from "./drops.js";
import { chooseModel } from "./model.js";
import { collectionPath, go, inApp } from "./route.js";
import { collections, server } from "./server.js";

export function showHome(main, signal) {
  const box = composer({ placeholder: "Ask a question, in your own words", draft: "home" });
  const labels = server.sources.map((source) => source.label);
  const places = labels.length > 3 ? [...labels.slice(0, 2), `${labels.length - 2} more`] : labels;
  const where = server.confined ? new Intl.ListFormat("en").format(places) : "your own files or the web";
  const model = h("button.link", { onclick: attempt(chooseModel) }, server.llm ?? "no language model");
  addEventListener("siftwell:server", () => fill(model, server.llm ?? "no language model"), { signal });
  const using = server.confined ? server.llm && `, with ${server.llm}` : [", with ", model];
  fill(
    main,
    h(
      "div.home",
      {},
      h("h1", {}, "What do you want to find out?"),
      h("p.muted", {}, `Search ${where}`, using),
      box,
      server.confined ? promises() : shelf(),
    ),
  );
  box.querySelector("textarea").focus();
  if (!server.confined) acceptDrops("Drop to make a collection", attempt(collect), signal);
}

function promises() {
  const promise = (name, title, text) => h("li", {}, icon(name), h("strong", {}, title), text);
  return h(
    "ul.promises",
    {},
    promise("search", "Searches again", "It notices what is missing, and goes back for it."),
    promise("shield", "Shows its quotes", "Each sentence opens its page at the quoted words."),
    promise("list", "Names the gaps", "What it could not find is listed, not made up."),
  );
}

function shelf() {
  const card = ({ label }) =>
    h("li", {}, h("a.card", inApp(collectionPath(label)), icon("folder"), h("span", { dir: "auto" }, label)));
  return h(
    "section.shelf",
    { "aria-label": "Collections" },
    collections().length > 0 && h("ul", {}, collections().map(card)),
    h(
      "div.dropzone",
      {},
      h("p", {}, h("strong", {}, "Drop files or a folder here to ask about them")),
      h("p.hint", {}, "They become a collection, which is kept on the computer that siftwell runs on."),
      h(
        "div.buttons",
        {},
        h("button", { onclick: () => pickFiles(attempt(collect)) }, icon("upload"), "Choose files"),
        h("button", { onclick: newCollection }, icon("plus"), "New collection"),
      ),
    ),
  );
}

export function newCollection() {
  askFor({ title: "New collection", label: "Name", example: "Handbooks", action: "Create" }, async (name) =>
    go(collectionPath((await post("/collections", { name })).name)),
  );
}

/** Makes a collection that is named after the folder, or the first file. */
async function collect(found) {
  const files = await found;
  if (!files.length) throw new Error("There is no file in what you dropped.");
  const like = files[0].path.includes("/") ? files[0].path.split("/")[0] : files[0].path.replace(/\.\w+$/, "");
  const { name } = await post("/collections", { name: like, adapt: true });
  go(collectionPath(name));
  await upload(name, files);
}

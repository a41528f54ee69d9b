// One collection: what it holds, how far its indexing is, and a box to ask about it.

import { get, post, send } from "./api.js";
import { ask, composer } from "./composer.js";
import { askFor, attempt, callout, confirm, counted, fill, h, icon, iconButton, meter, redraw, someOf } from "./dom.js";
import { acceptDrops, pickFiles, upload, uploads } from "./drops.js";
import { rememberSources } from "./picker.js";
import { openReader } from "./reader.js";
import { collectionPath, go } from "./route.js";
import { forThePage, server } from "./server.js";
import { asOwner } from "./token.js";

const PAGE = 100;
const BUSY_PAUSE = 600;
const IDLE_PAUSE = 5000;
const KINDS = { folder: "folder", file: "file", site: "globe" };
// A bare name, an address in figures or a port of its own: such servers seldom have a certificate.
const LOCAL = /^([^./]+|[\d.]+|[^/]+\.(local|lan|internal|localhost)|[^/]+:(?!8?443\b)\d+)(\/|$)/i;

export async function showCollection(main, name, signal) {
  const path = collectionPath(name);
  const chosen = new Map(JSON.parse(sessionStorage.getItem(`chosen:${path}`))); // each document's source, to its title
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
  const [summary, activity, members, documents] = ["p.summary", "div.activity", "div", "div"].map((one) => h(one));
  const tools = h("div.heading.listing", {}, h("h2.label", {}, "Documents"), filter);
  const scope = h("p.scope", { role: "status" });
  let held = await get(`${path}?limit=${PAGE}`);
  let [limit, latest, timer] = [PAGE, 0];
  if (signal.aborted) return;
  // A document that has gone since it was ticked has no box left to untick.
  const isGone = (source) => held.matching <= PAGE && !held.documents.some((one) => one.source === source);
  for (const source of chosen.keys()) if (isGone(source)) chosen.delete(source);

  const sources = () => (chosen.size ? [...chosen.keys()] : [held.source]);
  const onAsked = (runId) => {
    rememberSources([held.source]); // so that the next new question does not go to the web unawares
    go(`/runs/${runId}`);
  };
  const box = composer({ onAsked, placeholder: `Ask about ${held.name}`, draft: path, sources, scope });
  const addFiles = attempt(async (found) => upload(name, await found));
  const change = async (work) => {
    await work;
    await refresh();
  };

  async function refresh() {
    const turn = ++latest;
    clearTimeout(timer);
    try {
      const now = await get(`${path}?${new URLSearchParams({ search: filter.value, limit })}`);
      if (turn !== latest || signal.aborted) return;
      held = now;
      draw();
    } catch (error) {
      if (turn !== latest || signal.aborted) return;
      if (error.status === 404) return go(path);
      redraw(activity, error.message, () => callout("bad", error.message));
    }
    timer = setTimeout(refresh, held.indexing ? BUSY_PAUSE : IDLE_PAUSE);
  }

  function draw() {
    const sent = uploads.get(name);
    const isEmpty = !held.documents.length && !held.left_out.length && !filter.value;
    sessionStorage.setItem(`chosen:${path}`, JSON.stringify([...chosen]));
    fill(summary, counted(held.indexed, "document"), held.skipped > 0 && `, ${held.skipped} skipped`);
    box.hidden = !held.indexed;
    tools.hidden = isEmpty;
    redraw(activity, [sent, held.indexing, held.problems], () => progress(sent, held));
    redraw(members, held.members, () => held.members.length > 0 && memberList(held.members, removeMember));
    redraw(documents, [held.documents, held.left_out, [...chosen], held.matching], () => !isEmpty && listing());
    redraw(scope, [...chosen], drawScope);
  }

  function drawScope() {
    const clear = () => {
      chosen.clear();
      draw();
      box.querySelector("textarea").focus();
    };
    const what = chosen.size === 1 ? [...chosen.values()][0] : counted(chosen.size, "document");
    return [
      h("span.label", {}, icon(chosen.size ? "file" : "folder"), h("span", {}, chosen.size ? what : "All documents")),
      chosen.size > 0 && iconButton("close", "Ask all documents", clear),
    ];
  }

  function listing() {
    const rest = held.matching - held.documents.length;
    const more = () => refresh((limit += 5 * PAGE));
    const all = h("button.quiet", { onclick: () => summarise(sources()) });
    return [
      held.documents.length > 0 && h("ul.documents", {}, held.documents.map(entry)),
      !held.documents.length && filter.value && h("p.empty", {}, "No document has that in its name."),
      h(
        "div.buttons.under",
        {},
        rest > 0 && h("button", { onclick: more }, `Show more of the other ${rest.toLocaleString("en")}`),
        held.indexed > 1 && fill(all, icon("book"), chosen.size ? "Summarise the chosen" : "Summarise them all"),
      ),
      group("Skipped", "skipped", skipped),
      group("Taken out", "removed", takenOut),
    ];
  }

  function group(heading, state, row) {
    const some = held.left_out.filter((listed) => listed.state === state);
    return some.length > 0 && [h("h2.label", {}, heading), h("ul.documents", {}, some.map(row))];
  }

  function takenOut({ doc_id, name: file }) {
    const onclick = attempt(async () => {
      await change(post(`${path}/documents?${new URLSearchParams({ doc_id })}`));
      filter.focus();
    });
    return h(
      "li",
      { "data-key": doc_id },
      icon("close"),
      h("span.who", {}, h("span.name", { dir: "auto" }, file)),
      !server.confined && h("button.quiet", { "aria-label": `Put back ${file}`, onclick }, "Put back"),
    );
  }

  const summarise = attempt(async (among) => {
    const question =
      among.length === 1 && among[0] !== held.source ? "Summarise this document" : "Summarise these documents";
    go(`/runs/${await ask({ question, sources: among, mode: "briefing" })}`);
  });

  function entry(one) {
    const { title, source } = one;
    if (one.state === "waiting") return unread(one, h("span.spinner"), h("small", {}, "Being indexed"));
    const onchange = ({ target }) => {
      target.checked ? chosen.set(source, title) : chosen.delete(source);
      draw();
    };
    const open = ({ currentTarget }) =>
      openReader([{ from: `/app${path}`, source: { ...one, address: one.name }, opener: currentTarget }]);
    return h(
      "li",
      { "data-key": one.doc_id },
      h("input", { type: "checkbox", checked: chosen.has(source), "aria-label": `Ask within ${title}`, onchange }),
      h(
        "button.who",
        { onclick: open, title: one.name },
        h("span.name", { dir: "auto" }, title),
        h("small", { dir: "auto" }, one.name),
        one.cause && h("small.cause", {}, forThePage(one.cause)),
      ),
      h(
        "button.quiet",
        { "aria-label": `Summarise ${title}`, onclick: () => summarise([source]) },
        icon("book"),
        h("span.word", {}, "Summarise"),
      ),
      remover(one),
    );
  }

  function unread(one, sign, remark) {
    const who = h("span.who", {}, h("span.name", { dir: "auto" }, one.name), remark);
    return h("li", { "data-key": one.doc_id }, sign, who, remover(one));
  }

  const skipped = (one) => unread(one, icon("alert"), h("small.cause", {}, forThePage(one.cause)));

  function remover({ doc_id, name: file, source, uploaded }) {
    if (server.confined) return null;
    const text = uploaded
      ? "The uploaded copy is deleted. Saved answers keep what they cite."
      : "It is left out of this collection until you put it back. The original is not touched.";
    const remove = async () => {
      chosen.delete(source);
      await change(send("DELETE", `${path}/documents?${new URLSearchParams({ doc_id })}`));
      filter.focus();
    };
    return iconButton("trash", `Remove ${file}`, () => confirm(`Remove ${file}?`, text, "Remove", remove));
  }

  function removeMember({ place }) {
    confirm(`Remove ${place}?`, "It is no longer searched here. The original is not touched.", "Remove", () =>
      change(send("DELETE", `${path}/members?${new URLSearchParams({ place })}`)),
    );
  }

  function remove() {
    const text = "Its uploaded files are deleted. Folders and sites are not touched, and saved answers stay.";
    confirm(`Delete ${held.name}?`, text, "Delete", async () => {
      await send("DELETE", path);
      uploads.delete(name);
      sessionStorage.removeItem(`chosen:${path}`);
      go("/");
    });
  }

  document.title = `${held.name} · siftwell`;
  const title = h("h1", { dir: "auto", tabindex: -1 }, held.name);
  const editable = !server.confined;
  fill(
    main,
    h(
      "article.collection",
      {},
      h("header", {}, h("div", {}, title, summary), editable && iconButton("trash", "Delete this collection", remove)),
      box,
      editable && adder(addFiles, (place) => change(post(`${path}/members`, { place }))),
      activity,
      members,
      tools,
      documents,
    ),
  );
  draw();
  scrollTo(0, 0);
  (box.hidden ? title : box.querySelector("textarea")).focus();
  filter.addEventListener("input", () => refresh((limit = PAGE)));
  const onUpload = () => {
    const { done, total } = uploads.get(name) ?? {};
    draw();
    if (done === total) refresh();
  };
  addEventListener("siftwell:uploads", onUpload, { signal });
  if (editable) acceptDrops(`Drop to add to ${held.name}`, addFiles, signal);
  timer = setTimeout(refresh, BUSY_PAUSE);
}

function withScheme(address) {
  return address.includes("://") ? address : `${LOCAL.test(address) ? "http" : "https"}://${address}`;
}

function adder(addFiles, addMember) {
  const addSite = () =>
    askFor(
      {
        title: "Add a site",
        label: "Address",
        example: "https://docs.python.org/3/library/",
        hint: "The pages at and below this address are fetched, as far as the site's robots.txt allows.",
        action: "Add",
      },
      (address) => addMember(withScheme(address)),
    );
  const title = "Link a folder on this computer";
  const hint = "It is read where it is, and the collection follows it as its files change.";
  const link = () =>
    asOwner(title, () =>
      askFor({ title, label: "Path", example: "~/Documents/notes", hint, action: "Link" }, addMember),
    );
  return h(
    "div.dropzone",
    {},
    h("p", {}, h("strong", {}, "Drop files or a folder here")),
    h(
      "p.hint",
      {},
      `PDF, Word, slides, sheets, e-books, mail, notes and code, up to ${server.upload_megabytes} MB each.`,
    ),
    h(
      "div.buttons",
      {},
      h("button", { onclick: () => pickFiles(addFiles) }, icon("upload"), "Choose files"),
      h("button", { onclick: () => pickFiles(addFiles, { folder: true }) }, icon("folder"), "Upload a folder"),
      h("button", { onclick: addSite }, icon("globe"), "Add a site"),
      h("button", { onclick: attempt(link) }, icon("link"), "Link a folder"),
    ),
  );
}

function progress(sent, { indexing, problems }) {
  const bar = (text, share) =>
    h("div.task", { role: "status" }, h("span.spinner"), h("span", {}, text), share != null && meter(share));
  return [
    sent?.done < sent?.total && bar(`Uploading ${sent.done + 1} of ${sent.total}`, sent.done / sent.total),
    indexing && bar(indexing.task, indexing.total ? indexing.done / indexing.total : null),
    sent?.refused.length > 0 &&
      callout(
        "bad",
        h("p", {}, `${counted(sent.refused.length, "file")} could not be uploaded.`),
        sent.refused.slice(0, 20).map(({ path, cause }) => h("p", {}, `${path}: ${cause}`)),
      ),
    sent?.renamed.length > 0 && h("p.hint", {}, `Kept beside a file of the same name: ${someOf(sent.renamed)}`),
    problems.map(({ where, cause }) => callout("note", !cause.includes(where) && `${where}: `, forThePage(cause))),
  ];
}

function memberList(members, remove) {
  const row = (member) =>
    h(
      "li",
      { "data-key": member.place },
      icon(KINDS[member.kind]),
      h("span.who", {}, h("span.name", { title: member.place }, member.place)),
      !server.confined && iconButton("trash", `Remove ${member.place}`, () => remove(member)),
    );
  return [h("h2.label", {}, "Linked folders and sites"), h("ul.documents", {}, members.map(row))];
}

// Files and folders that are dropped on the page or picked, and their upload to a collection.

import { send } from "./api.js";
import { h, modal, someOf } from "./dom.js";
import { collectionPath } from "./route.js";
import { server } from "./server.js";

const AT_ONCE = 3;
const NEVER_WANTED = /^(\..*|node_modules|__pycache__)$/;

/** By collection: `{total, done, renamed: [path], refused: [{path, cause}]}`. It goes on behind other screens. */
export const uploads = new Map();

/** Until `signal` aborts, what is dropped anywhere on the page goes to `onFiles` as a list of `{path, file}`. */
export function acceptDrops(label, onFiles, signal) {
  const veil = h("div.veil", { hidden: true }, h("p", {}, label));
  const listen = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        handle(event);
      },
      { signal },
    );
  listen("dragover", () => (veil.hidden = false));
  listen("dragleave", (event) => (veil.hidden = event.target === veil || !event.relatedTarget));
  listen("drop", ({ dataTransfer }) => {
    veil.hidden = true;
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => filesIn(item.webkitGetAsEntry()) ?? withPath(item.getAsFile()));
    onFiles(Promise.all(found).then((lists) => lists.flat()));
  });
  document.body.append(veil);
  signal.addEventListener("abort", () => veil.remove());
}

function withPath(file) {
  return { path: file.webkitRelativePath || file.name, file };
}

function filesIn(entry) {
  return entry && (entry.isFile ? fileOf(entry) : filesUnder(entry));
}

async function fileOf(entry) {
  const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
  return { path: entry.fullPath.slice(1), file };
}

async function filesUnder(folder) {
  const reader = folder.createReader();
  const found = [];
  // A folder's entries come a hundred at a time.
  for (let entries; (entries = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const entry of entries) if (!NEVER_WANTED.test(entry.name)) found.push(await filesIn(entry));
  }
  return found.flat();
}

/** Opens the system's dialog for files, or for a folder. */
export function pickFiles(onFiles, { folder = false } = {}) {
  const onchange = () => {
    const isWanted = ({ path }) =>
      !folder ||
      !path
        .split("/")
        .slice(1)
        .some((part) => NEVER_WANTED.test(part));
    onFiles([...input.files].map(withPath).filter(isWanted));
    input.remove();
  };
  const input = h("input", { type: "file", multiple: true, webkitdirectory: folder, hidden: true, onchange });
  input.addEventListener("cancel", () => input.remove());
  document.body.append(input);
  input.click();
}

/** Of several files with one name all are kept. If an earlier upload has the name, the user is asked. */
export async function upload(name, files) {
  const [firsts, repeats] = [[], []];
  for (const [first, ...others] of Map.groupBy(files, ({ path }) => path.toLowerCase()).values()) {
    firsts.push(first);
    repeats.push(...others);
  }
  const held = uploads.get(name);
  const state = held?.done < held?.total ? held : { total: 0, done: 0, renamed: [], refused: [] };
  uploads.set(name, state);
  state.total += files.length;
  const clashes = await sendAll(name, state, firsts, "refuse");
  await sendAll(name, state, repeats, "keep_both");
  const choice = clashes.length > 0 && (await askAbout(clashes));
  if (!choice) return;
  state.done -= clashes.length;
  await sendAll(name, state, clashes, choice);
}

/** Returns the files whose names were taken. */
async function sendAll(name, state, files, if_exists) {
  const tell = () => dispatchEvent(new Event("siftwell:uploads"));
  const [waiting, clashes] = [[...files], []];
  tell();
  async function work() {
    for (let next; (next = waiting.shift()); tell()) {
      const { path, file } = next;
      try {
        if (!file) throw new Error("The browser could not read it.");
        // A server that refuses a large body hangs up, and a browser then shows no cause.
        if (file.size > server.upload_megabytes * 1e6) throw new Error(`It is over ${server.upload_megabytes} MB.`);
        const query = new URLSearchParams({ path, if_exists });
        const saved = await (await send("PUT", `${collectionPath(name)}/files?${query}`, { body: file })).json();
        if (saved.path !== path.normalize()) state.renamed.push(saved.path);
      } catch (error) {
        if (error.status === 409) clashes.push(next);
        else state.refused.push({ path, cause: error.message });
      }
      state.done += 1;
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return clashes;
}

function askAbout(clashes) {
  return new Promise((resolve) => {
    const title = clashes.length > 1 ? "These names are taken" : "This name is taken";
    const box = modal(title, (close) => {
      const choose = (choice) => () => close(resolve(choice));
      return [
        h("p", {}, `The collection already has ${someOf(clashes.map(({ path }) => path))}, with other content.`),
        h(
          "div.buttons",
          {},
          h("button", { onclick: close }, "Do not upload"),
          h("button", { onclick: choose("replace") }, "Replace"),
          h("button.primary", { onclick: choose("keep_both"), autofocus: true }, "Keep both"),
        ),
      ];
    });
    box.addEventListener("close", () => resolve(null));
  });
}

addEventListener("beforeunload", (event) => {
  if ([...uploads.values()].some(({ done, total }) => done < total)) event.preventDefault();
});
// A browser would open a file that is dropped where none is taken, in place of the app.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

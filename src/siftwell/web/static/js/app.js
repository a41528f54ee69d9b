import { get, keepToken } from "./api.js";
import { composer, labelOf } from "./composer.js";
import { callout, fill, h, icon } from "./dom.js";
import { closeReader } from "./reader.js";
import { inApp } from "./route.js";
import { showRun } from "./run.js";
import { drawSidebar, focusSearch, showDrawer } from "./sidebar.js";

const main = document.getElementById("main");
let server;
let shown = { path: null, leaving: new AbortController() };

async function show() {
  shown.leaving.abort();
  shown = { path: location.pathname, leaving: new AbortController() };
  const { signal } = shown.leaving;
  closeReader();
  showDrawer(false);
  document.title = "siftwell";
  try {
    if (!server) {
      server = await get("/server");
      drawSidebar();
    }
    const runId = location.pathname.match(/^\/runs\/([^/]+)/)?.[1];
    await (runId ? showRun(main, runId, server, signal) : showHome());
  } catch (error) {
    if (!signal.aborted) (error.status === 401 ? showSignIn : showFailure)(error);
  }
}

function showHome() {
  const folders = server.sources.filter((source) => source.kind === "folder").map(labelOf);
  const others = server.sources.length - folders.length;
  const places = [...folders.slice(0, 2), folders.length > 2 && `${folders.length - 2} more`];
  if (others) places.push(others === 1 ? server.sources.at(-1).name : `${others} search sources`);
  const box = composer(server, { placeholder: "Ask a question, in your own words" });
  const promise = (name, title, text) => h("li", {}, icon(name), h("strong", {}, title), text);
  fill(
    main,
    h(
      "div.home",
      {},
      h("h1", {}, "What do you want to find out?"),
      h(
        "p.muted",
        {},
        `Searching ${new Intl.ListFormat("en").format(places.filter(Boolean))}`,
        server.llm && `, with ${server.llm}`,
      ),
      box,
      h(
        "ul.promises",
        {},
        promise("search", "Searches again", "It notices what is missing, and goes back for it."),
        promise("shield", "Shows its quotes", "Each sentence opens its page at the quoted words."),
        promise("list", "Names the gaps", "What it could not find is listed, not made up."),
      ),
    ),
  );
  box.querySelector("textarea").focus();
}

function showSignIn() {
  const field = h("input", { type: "password", required: true, "aria-label": "Token", placeholder: "Token" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(field.value);
    show();
  };
  document.body.classList.toggle("bare", !server);
  fill(
    main,
    h(
      "div.home.narrow",
      {},
      h("h1", {}, "This server asks for a token"),
      h("p.muted", {}, "It is in the link that siftwell serve printed, or in SIFTWELL_TOKEN."),
      h("form.sign-in", { onsubmit }, field, h("button.primary", {}, "Continue")),
      localStorage.getItem("token") && callout("bad", "That is not this server's token."),
    ),
  );
  field.focus();
}

function showFailure(error) {
  const gone = error.status === 404;
  document.body.classList.toggle("bare", !server);
  fill(
    main,
    h(
      "div.home.narrow",
      {},
      h("h1", {}, gone ? "There is no such run" : "That did not work"),
      h("p.muted", {}, gone ? "It may have been deleted, or saved on another machine." : error.message),
      gone ? h("a.button", inApp("/"), "Ask a question") : h("button", { onclick: show }, "Try again"),
    ),
  );
}

function takeTokenFromLink() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (!token) return;
  keepToken(token);
  history.replaceState(null, "", location.pathname);
  shown.path = null;
}

addEventListener("siftwell:moved", show);
addEventListener("popstate", () => {
  takeTokenFromLink();
  if (location.pathname !== shown.path) show();
});
addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "k") {
    event.preventDefault();
    focusSearch();
  } else if (event.key === "/" && !event.target.matches("textarea, input")) {
    event.preventDefault();
    main.querySelector("textarea.question")?.focus();
  }
});
takeTokenFromLink();
show();

// The history, which is a drawer on a narrow screen.

import { get, send } from "./api.js";
import { attempt, fill, h, icon, iconButton, toast } from "./dom.js";
import { go, historyChanged, inApp } from "./route.js";

const PAGE = 50;
const DAY = 86400000;
const THEMES = ["system", "light", "dark"];

const side = document.getElementById("side");
const list = h("div.history");
const search = h("input", { type: "search", placeholder: "Search history", "aria-label": "Search history" });
const opener = iconButton("menu", "History", () => showDrawer(true));
let wanted = PAGE;
let latest = 0;
let timer;

export function drawSidebar() {
  const brand = () => h("a.brand", inApp("/"), h("img", { src: "/static/icon.svg", alt: "" }), "siftwell");
  const file = h("input", { type: "file", accept: ".siftwell", hidden: true, onchange: attempt(importRun) });
  document.body.classList.remove("bare");
  fill(
    document.getElementById("bar"),
    opener,
    brand(),
    iconButton("plus", "New question", () => go("/")),
  );
  fill(
    side,
    brand(),
    h("a.button.new", inApp("/"), icon("plus"), "New question"),
    h("label.search", {}, icon("search"), search),
    list,
    h(
      "footer",
      {},
      h(
        "button.quiet",
        { onclick: () => file.click(), title: "Open a run that someone exported" },
        icon("upload"),
        "Import",
      ),
      h("a.button.quiet", { href: "/docs" }, icon("code"), "API"),
      iconButton("theme", "Change the theme", nextTheme),
      file,
    ),
  );
  load();
}

export function showDrawer(open) {
  const wasOpen = document.body.classList.contains("drawer");
  document.body.classList.toggle("drawer", open);
  for (const id of ["main", "bar"]) document.getElementById(id).inert = open;
  if (open) side.querySelector(".new").focus();
  else if (wasOpen) opener.focus();
  markCurrent();
}

export function focusSearch() {
  if (!side.checkVisibility()) showDrawer(true);
  search.focus();
}

async function load() {
  const turn = ++latest;
  clearTimeout(timer);
  const runs = [];
  try {
    while (runs.length % PAGE === 0 && runs.length < wanted) {
      const page = await get(
        `/runs?${new URLSearchParams({ search: search.value, limit: PAGE, offset: runs.length })}`,
      );
      if (!page.length) break;
      runs.push(...page);
    }
  } catch (error) {
    if (!list.querySelector("a")) fill(list, h("p.empty", {}, error.message));
    return;
  }
  if (turn !== latest) return;
  const focused = list.contains(document.activeElement) && document.activeElement.getAttribute("href");
  runs.sort((one, other) => new Date(other.created) - new Date(one.created)); // an import is listed by its own date
  const groups = Map.groupBy(runs, (run) => period(new Date(run.created)));
  fill(
    list,
    [...groups].map(([name, members]) => [h("h2", {}, name), h("ul", {}, members.map(entry))]),
    !runs.length &&
      h("p.empty", {}, search.value.trim() ? "No run has those words." : "Your questions will be kept here."),
    runs.length === wanted && h("button.quiet", { onclick: () => load((wanted += PAGE)) }, "Show older"),
  );
  markCurrent();
  if (focused) list.querySelector(`[href="${focused}"]`)?.focus();
  if (runs.some(isLive)) timer = setTimeout(load, 3000);
}

function isLive(run) {
  return run.state === "queued" || run.state === "running";
}

function entry(run) {
  const state = run.state === "failed" ? "failed" : run.stop_reason === "interrupted" ? "stopped" : null;
  const remark = state ?? (run.status === "not_found" && "not found");
  const sign = isLive(run)
    ? h("span.spinner", { role: "img", "aria-label": run.state })
    : remark && h("small", {}, remark);
  const text = h("span.text", { dir: "auto" }, run.question);
  return h("li", {}, h("a", { ...inApp(`/runs/${run.run_id}`), title: run.question }, text, sign));
}

function period(date) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - date) / DAY);
  if (days <= 7) return days <= 0 ? "Today" : days === 1 ? "Yesterday" : "Past week";
  return date.toLocaleDateString("en", { month: "long", year: "numeric" });
}

function markCurrent() {
  for (const link of list.querySelectorAll("a")) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
}

async function importRun({ target }) {
  const [body] = target.files;
  if (!body) return;
  try {
    const run = await (await send("POST", "/imports", { body })).json();
    historyChanged();
    go(`/runs/${run.run_id}`);
  } finally {
    target.value = "";
  }
}

function nextTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = THEMES[(THEMES.indexOf(dataset.theme) + 1) % THEMES.length];
  localStorage.setItem("theme", dataset.theme);
  toast(dataset.theme === "system" ? "The theme follows your system" : `The theme is ${dataset.theme}`);
}

search.addEventListener("input", () => {
  clearTimeout(timer);
  wanted = PAGE;
  timer = setTimeout(load, 150);
});
side.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showDrawer(false);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [search, ...list.querySelectorAll("a")];
  if (!step || !stops.includes(event.target)) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + step]?.focus();
});
document.getElementById("shade").addEventListener("click", () => showDrawer(false));
addEventListener("siftwell:history", load);
addEventListener("focus", () => side.firstChild && load());

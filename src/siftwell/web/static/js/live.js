// A run's progress, drawn from its events.

import { post } from "./api.js";
import { attempt, counted, fill, h, icon, meter, whole } from "./dom.js";
import { byOwnName, forThePage } from "./server.js";

const PAGES_NAMED = 8;

export function queryList(queries) {
  return h(
    "ul.queries",
    {},
    queries.map((query) => h("li", {}, icon("search"), h("span", { dir: "auto" }, query))),
  );
}

export function livePanel(view) {
  const status = h("strong", { role: "status" }, "Starting");
  const detail = h("div.detail");
  const aspects = h("ul.chips");
  const rounds = h("ol.timeline");
  const stop = h("button", { onclick: attempt(stopRun) }, icon("stop"), "Stop");
  const element = h(
    "section.live",
    { "aria-label": "Progress" },
    h("header", {}, h("span.spinner"), status, stop),
    detail,
    aspects,
    rounds,
  );
  let round;

  async function stopRun() {
    status.textContent = "Stopping, and keeping what was found";
    stop.disabled = true;
    try {
      await post(`/runs/${view.run_id}/stop`);
    } finally {
      stop.disabled = false;
    }
  }

  function say(text) {
    if (!stop.disabled) status.textContent = text;
    fill(detail);
  }

  function drawAspects(covered, missing) {
    const chip = (name, done) => h("li", { "data-done": done }, done && icon("check"), h("span", {}, name));
    fill(
      aspects,
      covered.map((name) => chip(name, true)),
      missing.map((name) => chip(name, false)),
    );
  }

  const handlers = {
    queued: ({ position }) => say(position === 1 ? "Next in the queue" : `Number ${position} in the queue`),
    started: () => say(view.rounds.length ? "Going over the earlier rounds" : "Getting ready"),
    connected: () => fill(detail),
    lost: () => fill(detail, "The connection was lost. Trying again; the run is saved round by round."),
    progress: ({ task, done, total }) =>
      fill(detail, done !== total && [h("span", {}, task), total && meter(done / total)]),
    planned: ({ strategy }) => view.rounds.length || drawAspects([], strategy.aspects),
    text_written: () => status.textContent !== "Writing" && say("Writing"),
    round_started: ({ number, queries }) => {
      say(number === 1 ? "Searching" : "Filling the gaps");
      round = { pages: h("ul.pages"), more: h("li.more"), problems: h("ul.problems"), result: h("small"), read: 0 };
      const heading = h("h3", {}, `Round ${number}`, round.result);
      const element = h("li", { "data-round": number }, heading, queryList(queries), round.pages, round.problems);
      const before = rounds.querySelector(`[data-round="${number}"]`);
      before ? before.replaceWith(element) : rounds.append(element);
    },
    page_read: ({ title, url, via }) => {
      if (!round || round.result.firstChild) return; // pages taken over from an earlier run
      say(`Reading ${counted(++round.read, "page")}`);
      const isFile = via === "file";
      const name = h("li", { title: !isFile && url }, icon(isFile ? "file" : "globe"), h("span", {}, title || url));
      round.pages.append(round.read <= PAGES_NAMED ? name : fill(round.more, `${round.read - PAGES_NAMED} more`));
    },
    problem: ({ problem }) =>
      round?.problems.append(h("li", {}, `${byOwnName(problem.where)}: ${forThePage(problem.cause)}`)),
    round_finished: ({ round: done }) => {
      say("Weighing the evidence");
      fill(
        round.result,
        `${counted(done.pages_read, "new page")} · coverage ${whole(done.coverage)}`,
        meter(done.coverage / 100),
      );
      round.result.closest("li").dataset.done = "";
      drawAspects(done.covered_aspects, done.missing_aspects);
    },
  };
  for (const done of view.rounds) {
    handlers.round_started(done);
    handlers.round_finished({ round: done });
  }
  return { element, take: (event) => handlers[event.type]?.(event) };
}

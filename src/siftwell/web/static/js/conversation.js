// A question and its follow-ups on one page.

import { get } from "./api.js";
import { composer } from "./composer.js";
import { fill, h } from "./dom.js";
import { closeReader } from "./reader.js";
import { readdress } from "./route.js";
import { isLive, turn } from "./turn.js";

export async function showConversation(main, runId, signal) {
  const { turns: views, asked } = await get(`/app/conversations/${encodeURIComponent(runId)}`);
  if (signal.aborted) return;
  const turns = h("div.turns");
  const foot = h("div.follow-up");
  let last;

  function add(view) {
    const onChange = (now) => {
      if (now.run_id !== last?.run_id) return;
      last = now;
      if (!isLive(now)) foot.querySelector(".problem .note")?.remove();
    };
    const element = turn(view, { first: !turns.firstChild, signal, onChange });
    last = view;
    turns.append(element);
    return element;
  }

  function reveal(element) {
    element.querySelector(".asked").focus({ preventScroll: true });
    if (element === turns.firstChild) scrollTo(0, 0);
    else element.scrollIntoView();
  }

  async function onAsked(id) {
    const view = await get(`/app/runs/${id}`);
    if (signal.aborted) return;
    closeReader();
    readdress(`/runs/${id}`);
    reveal(add(view));
    drawFoot();
  }

  function drawFoot() {
    const notHere = "This conversation searched a place that this server does not offer, so it takes no follow-up.";
    const options = {
      placeholder: "Ask a follow-up",
      draft: views[0].run_id,
      given: last.searched,
      follow: () => last.run_id,
      hindrance: () => isLive(last) && "The last question is still being answered. Wait for it, or stop it.",
      onAsked,
    };
    fill(foot, last.searched ? composer(options) : h("p.hint", {}, notHere));
  }

  const elements = views.map(add);
  document.title = `${views[0].question} · siftwell`;
  drawFoot();
  fill(main, h("div.conversation", {}, turns, foot));
  reveal(elements[views.findIndex((view) => view.run_id === asked)]);
}

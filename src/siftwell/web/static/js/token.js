// The server's token: taking it from the printed link, or asking for it.

import { keepToken, send } from "./api.js";
import { callout, fill, h, modal } from "./dom.js";
import { refreshServer, server } from "./server.js";

const REFUSED = "That is not this server's token.";

/** The token of an old link does not replace one that is held. The link of `--open` has a ticket, which buys one. */
export async function takeTokenFromLink() {
  const [, kind, token] = location.hash.match(/^#(token|ticket)=(.+)/) ?? [];
  if (!token) return false;
  history.replaceState(null, "", location.pathname);
  try {
    const reply = await (await send("GET", "/server", { token })).json();
    keepToken(reply.token ?? token);
  } catch {
    if (kind === "token" && !localStorage.getItem("token")) keepToken(token);
  }
  return true;
}

export function showSignIn(main, onAccepted) {
  const field = h("input", { type: "password", required: true, "aria-label": "Token", placeholder: "Token or link" });
  const problem = h("div", {}, localStorage.getItem("token") && callout("bad", REFUSED));
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = field.value.split("#token=").at(-1);
    try {
      await send("GET", "/server", { token });
    } catch (error) {
      return fill(problem, callout("bad", error.status === 401 ? REFUSED : error.message));
    }
    keepToken(token);
    onAccepted();
  };
  fill(
    main,
    h(
      "div.home.narrow",
      {},
      h("h1", {}, "Enter this server's token"),
      h("p.muted", {}, "Paste the link that siftwell printed when it started, or the token that you set."),
      h("form.inline", { onsubmit, oninput: () => fill(problem) }, field, h("button.primary", {}, "Continue")),
      problem,
    ),
  );
  field.focus();
}

/** Does `work` for someone at the server's own computer, and tells others why not. */
export async function asOwner(title, work) {
  await refreshServer();
  if (server.owner) return work();
  modal(title, (close) => [
    h("p", {}, "This can be done only in a browser on the computer that siftwell runs on."),
    h("div.buttons", {}, h("button", { onclick: close }, "Close")),
  ]);
}

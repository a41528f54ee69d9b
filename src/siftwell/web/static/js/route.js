// Moving between screens without a reload, and telling the history that it is out of date.

export function go(path) {
  if (path !== location.pathname + location.search) history.pushState(null, "", path);
  dispatchEvent(new Event("siftwell:moved"));
}

export function historyChanged() {
  dispatchEvent(new Event("siftwell:history"));
}

/** A link within the app, which still opens in a new tab when asked to. */
export function inApp(href) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href);
  };
  return { href, onclick };
}

// Keeps a page up to date by fetching it again and patching what differs, so that scrolling,
// selection and opened stacks stay as they are. Pages work without it.
"use strict";

const leastPause = 1000;

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.classList.contains("waiting") && !old.isEqualNode(fresh)) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    const olds = [...old.childNodes];
    const freshes = [...fresh.childNodes];
    freshes.forEach((child, i) => (i < olds.length ? patch(olds[i], child) : old.append(child)));
    olds.slice(freshes.length).forEach((child) => child.remove());
  }
}

const logOf = () => document.querySelector(".log");

async function refresh() {
  const address = location.href;
  try {
    const response = await fetch(address);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.querySelector("header .brand")) throw new Error("not a page of the UI");
    if (address !== location.href) return;
    const log = logOf();
    const following = log && log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
    patch(document.body, fresh.body);
    if (following) log.scrollTop = log.scrollHeight;
  } catch {
    document.body.classList.add("disconnected");
  }
}

async function keepFresh() {
  for (let pause = leastPause; "live" in document.body.dataset; ) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    const start = performance.now();
    await refresh();
    // A costly page is fetched less often, to leave the driver to its work.
    pause = Math.min(Math.max(leastPause, 10 * (performance.now() - start)), 10 * leastPause);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.view, a[data-wait]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.dataset.wait) {
    link.textContent = link.dataset.wait;
    link.classList.add("waiting");
  } else {
    event.preventDefault();
    history.replaceState(null, "", link.href);
    refresh();
  }
});

window.addEventListener("pageshow", (event) => event.persisted && location.reload());
if ("live" in document.body.dataset) logOf()?.scrollTo(0, logOf().scrollHeight);
keepFresh();

// Keeps a page up to date, and says so when it no longer is. Pages work without it.
import { keepingPlace, patch } from "./patch.js";

const leastPause = 1000;
// After this long without an answer, the page says that the server is silent.
const patience = 4000;
// After this long, a request is given up and sent again.
const timeout = 60000;

const { body } = document;
const find = (selector) => document.querySelector(selector);
const sleep = (time) => new Promise((resolve) => setTimeout(resolve, time));

// application is set on the pages of a running driver, whose port another application may take next.
const { application } = body.dataset;
const watchAddress = "watch?" + new URLSearchParams({ application, page: Math.random().toString(36).slice(2) });

let updated = new Date();
let latestRefresh = 0;
// hasEnded is set once the driver says so, and isOver once the page will get no more from it.
let hasEnded = false;
let isOver = false;

// tell shows a notice, or hides it if there is no message. A stale page shows nothing as live.
function tell(message, { stale = false } = {}) {
  const text = stale ? `${message} This page shows how things stood at ${updated.toLocaleTimeString()}.` : message;
  if (find(".notice").textContent !== text) find(".notice").textContent = text;
  body.classList.toggle("disconnected", stale);
}

function tellOfSilence() {
  if (!isOver) tell(application ? "The driver does not answer." : "The server does not answer.", { stale: true });
}

function finish(message, options) {
  isOver = true;
  body.classList.add("over");
  tell(message, options);
}

const finishAsReplaced = () => finish("Another application now has this address. Reload to see it.", { stale: true });

// get returns the body of an address, or null if there is no answer.
async function get(address) {
  try {
    return await (await fetch(address, { signal: AbortSignal.timeout(timeout) })).text();
  } catch {
    return null;
  }
}

async function noticingSilence(request) {
  const timer = setTimeout(tellOfSilence, patience);
  return request.finally(() => clearTimeout(timer));
}

// getPage returns null for anything but a page of this application, such as a proxy's error.
async function getPage(address) {
  const page = new DOMParser().parseFromString((await get(address)) ?? "", "text/html");
  if (!page.querySelector("header .brand")) {
    tellOfSilence();
    return null;
  }
  if (page.body.dataset.application !== application) {
    finishAsReplaced();
    return null;
  }
  return page;
}

// refresh reports whether it brought the page up to date.
async function refresh() {
  const turn = ++latestRefresh;
  const fresh = await getPage(location.href);
  if (!fresh || turn !== latestRefresh || isOver) return false;
  patch(find("header"), fresh.querySelector("header"));
  const problem = fresh.querySelector(".problem p");
  if (problem && !find(".problem")) {
    tell(`This page is out of date. ${problem.textContent}`); // what it last showed is of more use than an error
    return true;
  }
  body.toggleAttribute("data-live", "live" in fresh.body.dataset);
  keepingPlace(() => keepingLog(fresh, () => patch(find("main"), fresh.querySelector("main"))));
  document.title = fresh.title;
  updated = new Date();
  tell("");
  return true;
}

// keepingLog follows the end of a log. While the reader is further up, lines may only be added below.
function keepingLog(fresh, change) {
  const [log, freshLog] = [find(".log"), fresh.querySelector(".log")];
  const isFollowing = !log || log.scrollTop + log.clientHeight >= log.scrollHeight - 4;
  if (!isFollowing && freshLog && "live" in body.dataset && !freshLog.textContent.startsWith(log.textContent)) {
    freshLog.replaceWith(log.cloneNode(true));
  }
  change();
  if (isFollowing) showEndOfLog();
}

const showEndOfLog = () => find(".log")?.scrollTo(0, find(".log").scrollHeight);

async function keepFresh() {
  for (let pause = leastPause; ; ) {
    await sleep(pause);
    if (hasEnded || isOver || !("live" in body.dataset)) return;
    if (document.hidden) continue;
    const start = performance.now();
    await (application ? refresh() : noticingSilence(refresh()));
    // A costly page is fetched less often, to leave the driver to its work.
    pause = Math.min(Math.max(leastPause, 10 * (performance.now() - start)), 10 * leastPause);
  }
}

// watch tells the driver that this page is open, so that the driver does not exit before the page has its final
// state. Hidden pages watch too: the request is cheap, and their reader will look at them later.
async function watch() {
  for (; !isOver; await sleep(leastPause)) {
    const answer = await noticingSilence(get(watchAddress));
    if (answer === "ended") await showFinalState();
    else if (answer === "replaced") finishAsReplaced();
    else if (answer !== "running") tellOfSilence();
    else if (!isOver && body.classList.contains("disconnected")) tell("");
  }
}

async function showFinalState() {
  hasEnded = true;
  if ("live" in body.dataset) {
    if (!(await refresh())) return;
  } else {
    const jobs = await getPage("jobs"); // asking for this page again might take another profile
    if (!jobs) return;
    patch(find(".state"), jobs.querySelector(".state"));
  }
  finish("The application has ended, so its other pages are closed. If it wrote an event log, hibana history has them.");
  stopWatching();
}

const stopWatching = () => fetch(`${watchAddress}&done=true`, { keepalive: true }).catch(() => {});

// show sorts or pages a table in place, and brings its first row into the window.
async function show(address) {
  history.replaceState(null, "", address);
  await refresh();
  const table = document.getElementById(location.hash.slice(1));
  if (table?.getBoundingClientRect().top < find("header").offsetHeight) table.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || link.download || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (isOver) {
    event.preventDefault(); // it would lead to an error, or to another application
  } else if (link.dataset.wait) {
    link.textContent = link.dataset.wait;
    link.classList.add("waiting");
  } else if (link.matches(".view")) {
    event.preventDefault();
    show(link.href);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".view")) return;
  event.preventDefault();
  if (!isOver) show(`?${new URLSearchParams(new FormData(form))}${form.getAttribute("action")}`);
});

addEventListener("pageshow", (event) => event.persisted && !isOver && location.reload());
if ("live" in body.dataset) showEndOfLog();
keepFresh();
if (application) {
  addEventListener("pagehide", () => isOver || stopWatching());
  watch();
}

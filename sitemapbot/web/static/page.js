// One crawl at a time: begins it, follows it through lost connections, and finds it again after a reload.

import { $, allTabs, tell, thisTab } from "./dom.js";
import * as fields from "./form.js";
import { PAGES_SHOWN, progress, showStopping } from "./progress.js";
import { EXPIRED, showResult } from "./result.js";
import { Refusal, batches, json, text } from "./server.js";

const RECONNECT_MS = 2000;
const UNREACHABLE = "The sitemapbot server cannot be reached. Check that it is running, and try again.";
const SCHEME = /^\s*(?:https?:\/\/)?/i;

// The one that is shown: its id, and the form's values for it.
let crawl = null;

const pause = () => new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
const placeOf = (address) => fields.withoutLogin(address).replace(SCHEME, "").replace(/\/?\s*$/, "");
const pathOf = ({ id }) => `/api/crawls/${id}`;

function recall(storage) {
  try {
    return JSON.parse(storage.crawl);
  } catch {
    return null;
  }
}

async function begin() {
  const headers = { "Content-Type": "application/json" };
  if (fields.token()) headers.Authorization = `Bearer ${fields.token()}`;
  const values = fields.snapshot();
  try {
    const { id } = await json("/api/crawls", { method: "POST", headers, body: JSON.stringify(fields.options()) });
    if (fields.token()) thisTab.token = fields.token();
    fields.noteOptionsSent();
    $("options").open = false;
    allTabs.crawl = JSON.stringify({ id, values });
    return { id, values };
  } catch (error) {
    const problems = error.status === 401 ? [{ option: "token", message: fields.WRONG_TOKEN }] : (error.problems ?? []);
    const message = error instanceof Refusal ? error.message : UNREACHABLE;
    if (!fields.showFaults(problems)) tell($("failure"), { message });
    return null;
  }
}

// Some values turn out bad only at the site, such as a login. If no click would mend it, the field is shown.
function showError({ notes }) {
  const [{ message, fixes }] = notes;
  const given = fixes.find(({ option }) => option in fields.options());
  if (given && fixes.every(({ value }) => value === null)) fields.showFaults([{ option: given.option, message }]);
  else tell($("failure"), ...notes);
}

// Returns once the crawl's ending is shown, and throws if the connection ends first.
async function listen() {
  const { events, total } = await json(pathOf(crawl));
  $("offline").hidden = true;
  for await (const batch of batches(`${events}?after=${Math.max(progress.total, total - PAGES_SHOWN)}`)) {
    progress.add(batch.filter((event) => event.type === "page"));
    const last = batch.at(-1);
    if (last?.type === "end") return showResult(last, crawl.values.sitemap_url);
    if (last?.type === "error") return showError(last);
  }
  throw new Error("The stream ended early.");
}

async function follow() {
  thisTab.crawl = JSON.stringify(crawl);
  progress.begin();
  for (;;) {
    try {
      return await listen();
    } catch (error) {
      if (error.status === 404 && error.problems.length) break; // not a proxy's own
      console.warn(error);
      $("offline").hidden = false;
      await pause();
    }
  }
  delete thisTab.crawl;
  tell($("failure"), EXPIRED);
}

// Whatever was shown of another crawl goes first.
async function show(find) {
  if ($("start").disabled) return;
  $("start").disabled = $("share").disabled = true;
  for (const id of ["result", "failure", "withheld", "last", "offline"]) $(id).hidden = true;
  delete thisTab.crawl;
  try {
    crawl = await find();
    if (crawl) await follow();
  } finally {
    $("start").disabled = $("share").disabled = false;
    $("progress").hidden = true;
  }
  if (!crawl) offerLast();
}

function showAgain(earlier) {
  fields.fill(earlier.values);
  show(() => earlier);
}

// For a tab that shows no crawl: another may have been closed.
async function offerLast() {
  const last = recall(allTabs);
  const state = last && (await json(pathOf(last)).catch(() => null));
  if (!state || crawl || $("start").disabled) return;
  $("last-url").textContent = state.url;
  $("show-last").onclick = () => showAgain(last);
  $("last").hidden = false;
}

async function stop() {
  const meant = crawl;
  showStopping(true);
  while (crawl === meant && !$("progress").hidden) {
    try {
      return await text(`${pathOf(meant)}/stop`, { method: "POST" });
    } catch {
      await pause();
    }
  }
}

// The form may have been edited since the crawl that the fix is for.
function crawlAgain(changes) {
  const typed = $("url").value;
  fields.fill({ ...crawl.values, ...changes }, crawl.values.url);
  // An address is stored without its login, and a fix may change its scheme.
  const [scheme] = (changes.url ?? typed).match(SCHEME);
  if (placeOf(typed) === placeOf($("url").value)) $("url").value = typed.replace(SCHEME, scheme);
  fields.form.requestSubmit();
}

fields.form.addEventListener("submit", (event) => {
  event.preventDefault();
  show(() => (fields.isFitToSend() ? begin() : null));
});

document.addEventListener("fix", ({ detail: { option, value } }) => {
  if (option && value === null) fields.goTo(option);
  else crawlAgain(option ? { [option]: value } : {});
});

$("share").addEventListener("click", () => crawlAgain(fields.share(crawl.values.url)));

$("stop").addEventListener("click", stop);

const reloaded = recall(thisTab);
if (reloaded) showAgain(reloaded);
else offerLast();

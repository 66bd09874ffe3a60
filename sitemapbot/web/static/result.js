// A finished crawl: its XML, its notes, and the ways to take it away.

import { $, element, note, number, tell, unit } from "./dom.js";
import { lookupButton } from "./lookup.js";
import { local, text } from "./server.js";

const CHARACTERS_SHOWN = 100_000;
const MAKING_MS = 120_000; // the zip and the report are made when they are first asked for
const STOPS = {
  finished: "The crawl ended: no links were left to follow.",
  max_pages: "The crawl stopped at the page limit.",
  max_depth: "The crawl stopped at the depth limit.",
  stopped: "You stopped the crawl. These are the pages so far.",
  time_limit: "The crawl stopped at this server's time limit.",
};
const CUT_SHORT = ["interrupted", "site_refuses"]; // stops that were not the user's

export const EXPIRED = {
  message: "This crawl has expired, or the server was restarted, so its files are gone.",
  fixes: [{ label: "Crawl again" }],
};

let sitemap = "";
let links = {};

const folderOf = (address) => address.replace(/[?#].*/, "").replace(/(?<=\/)(?<!\/\/)[^/]*$/, "");

function showMore() {
  const shown = $("xml").textContent.length;
  const end = sitemap.indexOf("\n", shown + CHARACTERS_SHOWN) + 1 || sitemap.length;
  $("xml").append(element("div", "", sitemap.slice(shown, end)));
  $("more").hidden = end === sitemap.length;
}

export async function showResult(end, servedAt) {
  sitemap = await text(end.files[0]);
  links = end;
  $("xml").replaceChildren();
  showMore();
  const hasParts = end.files.length > 1;
  const name = decodeURIComponent(end.files[0].split("/").at(-1));
  $("listed").replaceChildren(element("span", "figure", number(end.pages)), ` ${unit(end.pages)} listed`);
  const wasCutShort = end.notes.some(({ code }) => CUT_SHORT.includes(code));
  $("why").textContent = wasCutShort ? "The crawl was stopped. These are the pages so far." : STOPS[end.stop];
  $("download").textContent = hasParts ? `Download ${number(end.files.length)} files (zip)` : "Download";
  $("download").href = local(end.download);
  $("copy").textContent = sitemap.includes("<sitemapindex") ? "Copy the index" : sitemap.startsWith("<?xml") ? "Copy XML" : "Copy";
  $("report").href = local(end.report);
  $("warnings").replaceChildren(...end.notes.map(note));
  $("left-out").hidden = !end.left_out.length;
  const row = (out) => [number(out.count), out.meaning, lookupButton(out.example)].map((words) => element("td", "", words));
  $("reasons").replaceChildren(...end.left_out.map((out) => element("tr", "", ...row(out))));
  $("what").textContent = hasParts ? "all the files in the zip" : name;
  $("where").textContent = servedAt ? `in the folder ${folderOf(servedAt)}` : "at the root of your site";
  $("advice").hidden = !end.robots_line;
  $("robots-line").textContent = end.robots_line;
  $("progress").hidden = $("mishap").hidden = true;
  $("result").hidden = false;
  $("listed").focus();
}

// A link alone would fail in silence.
async function isThere(path) {
  try {
    await text(path, { method: "HEAD" }, MAKING_MS);
    $("mishap").hidden = true;
    return true;
  } catch ({ status }) {
    const cause = status === 500 ? "could not make this file. Its log says why" : "cannot be reached. Try again soon";
    tell($("mishap"), status === 404 ? EXPIRED : { message: `The server ${cause}.` });
    return false;
  }
}

$("download").addEventListener("click", async (event) => {
  event.preventDefault();
  if (await isThere(links.download)) $("download").cloneNode().click();
});

// Its tab has to open within the click, or it would count as a pop-up.
$("report").addEventListener("click", () => isThere(links.report));

$("show-more").addEventListener("click", () => {
  showMore();
  $("xml").lastChild.scrollIntoView({ block: "nearest" });
  if ($("more").hidden) $("xml").focus();
});

// Over plain http from another machine, a page has no navigator.clipboard.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  getSelection().selectAllChildren($("why"));
  const copied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", fill);
  return copied;
}

$("copy").addEventListener("click", async () => {
  const button = $("copy");
  const copied = await (navigator.clipboard?.writeText(sitemap) ?? Promise.reject()).then(
    () => true,
    () => copyByCommand(sitemap),
  );
  if (!copied) return tell($("mishap"), { message: "The browser did not allow copying. Download it instead." });
  if (button.textContent === "Copied") return;
  const label = button.textContent;
  button.textContent = $("status").textContent = "Copied";
  setTimeout(() => button.textContent === "Copied" && (button.textContent = label), 2000);
});

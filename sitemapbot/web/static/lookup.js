// Why one page of the result is listed, or is not.

import { $, element, inOrder, note, tell } from "./dom.js";
import { Refusal, UNREACHABLE, json } from "./server.js";

let path = "";
let asked = "";

export function offerLookup(pathOfCrawl) {
  path = pathOfCrawl;
  asked = "";
  $("verdict").hidden = true;
}

async function lookUp() {
  const mine = (asked = `${path}/why?${new URLSearchParams({ url: $("missed").value })}`);
  const answer = await json(mine).catch((error) => error);
  if (asked !== mine) return;
  if (answer instanceof Error) return tell($("verdict"), { message: answer instanceof Refusal ? answer.message : UNREACHABLE });
  const { url, listed, message, related, fixes } = answer;
  const shown = note({ message, fixes, level: "warning" });
  shown.classList.toggle("listed", listed);
  if (related) shown.firstChild.append(" See ", lookupButton(related));
  shown.prepend(element("p", "", element("b", "", inOrder(url), listed ? " is listed." : " is not listed.")));
  tell($("verdict"));
  $("verdict").append(shown);
  shown.scrollIntoView({ block: "nearest" });
}

export function lookupButton(url) {
  const button = element("button", "link", inOrder(url));
  button.addEventListener("click", () => {
    $("missed").value = url;
    lookUp();
  });
  return button;
}

$("lookup").addEventListener("submit", (event) => {
  event.preventDefault();
  lookUp();
});

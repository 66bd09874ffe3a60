// What every part of the page uses.

export const $ = (id) => document.getElementById(id);
export const number = (count) => count.toLocaleString("en");
export const unit = (count) => (count === 1 ? "page" : "pages");

// Text from a site only ever becomes a text node.
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A URL's segments run from left to right, or /a/b in Arabic would look like /b/a.
export function inOrder(text) {
  const parts = text.split(/(?<=[/?&=])([^\s/?&=$”]*[\u0590-\u08ff\ufb1d-\ufefc][^\s/?&=$”]*)/);
  return element("span", "", ...parts.map((part, at) => (at % 2 ? element("bdi", "", part) : part)));
}

// A click on a fix's button is told to the document, as the event "fix".
export function note({ message, level = "error", fixes = [] }) {
  const buttons = fixes.map((detail) => {
    const button = element("button", "", inOrder(detail.label));
    button.addEventListener("click", () => document.dispatchEvent(new CustomEvent("fix", { detail })));
    return button;
  });
  const made = element("div", level === "error" ? "note failure" : "note", element("p", "", inOrder(message)), ...buttons);
  if (level === "error") made.role = "alert";
  return made;
}

export function tell(place, ...notes) {
  place.replaceChildren(...notes.map(note));
  place.hidden = false;
  place.focus();
}

// A browser may refuse all storage. The page then works until it is reloaded.
function storage(name) {
  try {
    window[name].setItem("works", "");
    window[name].removeItem("works");
    return window[name];
  } catch {
    return {};
  }
}
export const thisTab = storage("sessionStorage");
export const allTabs = storage("localStorage");

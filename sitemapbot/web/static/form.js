// The form: its options, what is wrong with them, and which site they belong to.

import { $, element, thisTab } from "./dom.js";

export const WRONG_TOKEN = "That is not this server's token.";

export const form = $("form");
const tokenField = form.elements.token;
const fields = [...form.querySelectorAll("[name]")].filter((field) => field !== tokenField);
const secrets = fields.filter((field) => "secret" in field.dataset);

const optionOf = (field) => field.dataset.option ?? field.name;
const isSwitch = (field) => field.type === "checkbox";
const isSet = (field) => (isSwitch(field) ? field.checked !== field.defaultChecked : Boolean(field.value.trim()) || field.validity.badInput);

function valueOf(field) {
  if (isSwitch(field)) return field.checked;
  if (field.type === "number") return field.validity.badInput ? "no number" : field.valueAsNumber;
  return field.type === "password" ? field.value : field.value.trim();
}

// No token holds a space, visible or not, so any has come with the paste.
export const token = () => tokenField?.value.replace(/[\s\p{Cf}]/gu, "");

// Options that are folded away still apply, so say how many there are.
function countOptions() {
  const count = inUse().filter((field) => field.name !== "url").length;
  $("changed").textContent = count ? `(${count} set)` : "";
}

// One site's options must not go along to the next. Each stays in its field, and knows the site that it was first used for.

const owners = new Map();
const ownable = fields.filter((field) => field.name !== "url" && !field.closest("[data-any-site]"));

function site(address = $("url").value) {
  const typed = address.trim();
  try {
    return new URL(/^[a-z][a-z\d+.-]*:\/\//i.test(typed) ? typed : `https://${typed}`).host.replace(/^www\./, "");
  } catch {
    return typed;
  }
}

const isWithheld = (field) => isSet(field) && owners.has(field) && owners.get(field) !== site();
const inUse = () => fields.filter((field) => isSet(field) && !isWithheld(field));
const labelOf = (field) => field.closest("label").querySelector("span").firstChild.textContent.trim();

export const options = () => Object.fromEntries(inUse().map((field) => [optionOf(field), valueOf(field)]));

// What has no owner yet was entered for the site that the form names.
function claim() {
  for (const field of ownable) if (isSet(field) && !owners.has(field)) owners.set(field, site());
}

export function noteOptionsSent() {
  const withheld = ownable.filter(isWithheld);
  $("withheld").hidden = !withheld.length;
  $("owners").textContent = [...new Set(withheld.map((field) => owners.get(field)))].join(", ");
  $("withheld-options").textContent = withheld.map((field) => `“${labelOf(field)}”`).join(", ");
  claim();
}

// Gives what was withheld from the site at that address to it.
export function share(address) {
  const withheld = ownable.filter((field) => owners.has(field));
  claim();
  if (site() !== site(address)) $("url").value = address;
  for (const field of withheld) owners.set(field, site());
}

// Edits since the crawl of those values stay, unless the form has gone on to another site.
export function returnTo(values) {
  claim();
  if (site() !== site(values.url)) fill(values);
}

export function apply({ option, value, change }) {
  const field = fields.find((field) => field.name === option);
  const patterns = change === "set" || isWithheld(field) ? [] : (field.value.match(/\S+/g) ?? []);
  const others = patterns.filter((pattern) => !value.split(" ").includes(pattern));
  write(field, (change === "remove" ? others : [...others, value]).join(" "));
  owners.delete(field);
  countOptions();
}

function write(field, value) {
  if (isSwitch(field)) field.checked = value === undefined ? field.defaultChecked : value === "true";
  else field.value = value ?? "";
  if (field.selectedIndex === -1) field.value = ""; // a default has the empty value
}

export const withoutLogin = (address) => address.replace(/^(\s*(?:https?:\/\/)?)[^/?#]*@/i, "$1");

// What may be stored: no secret, and no login in an address.
export function snapshot() {
  const plain = inUse().filter((field) => !secrets.includes(field));
  const stored = (field) => (/url$|address$/.test(field.name) ? withoutLogin(field.value) : field.value);
  return Object.fromEntries(plain.map((field) => [field.name, isSwitch(field) ? String(field.checked) : stored(field)]));
}

// Another site's values stay, as they are not used.
export function fill(values) {
  $("url").value = values.url;
  for (const field of fields.filter((field) => !secrets.includes(field))) {
    const value = values[field.name];
    if (value === undefined && isWithheld(field)) continue;
    write(field, value);
    if (ownable.includes(field) && isSet(field)) owners.set(field, site());
    else owners.delete(field);
  }
  countOptions();
}

// Messages beside fields.

function fieldFor(option) {
  if (option === "token") return tokenField;
  const candidates = fields.filter((field) => optionOf(field) === option);
  return candidates.findLast(isSet) ?? candidates[0];
}

function unfold(field) {
  for (const fold of form.querySelectorAll("details")) fold.open ||= fold.contains(field);
}

export function goTo(option) {
  const field = fieldFor(option);
  unfold(field);
  field.focus({ preventScroll: true });
  field.closest(".field").scrollIntoView({ block: "nearest" });
}

function clearFault(field) {
  field.ariaInvalid = null;
  field.removeAttribute("aria-describedby");
  field.closest(".field").querySelectorAll(".fault").forEach((fault) => fault.remove());
}

// Returns whether any is about a field.
export function showFaults(problems) {
  const faults = problems.filter(({ option }) => fieldFor(option));
  for (const { option, message } of faults) {
    const field = fieldFor(option);
    clearFault(field);
    const fault = Object.assign(element("p", "fault", message), { id: `fault-${field.name}`, role: "alert" });
    (field.closest("label") ?? field.parentElement).after(fault);
    field.ariaInvalid = "true";
    field.setAttribute("aria-describedby", fault.id);
    unfold(field);
  }
  const first = form.querySelector("[aria-invalid]");
  if (first) goTo(optionOf(first));
  return faults.length > 0;
}

// The server judges every value at once, but only for one who has its token.
export function isFitToSend() {
  form.querySelectorAll("[aria-invalid]").forEach(clearFault);
  if (!tokenField || /^[!-~]+$/.test(token())) return true;
  showRefusal([{ option: "token", message: token() ? WRONG_TOKEN : "Enter the token." }]);
  return false;
}

export function showRefusal(faults) {
  return showFaults(isSet($("url")) ? faults : [...faults, { option: "url", message: "Enter the site's address." }]);
}

form.addEventListener("input", ({ target }) => {
  owners.delete(target);
  clearFault(target);
  countOptions();
});

if (tokenField) tokenField.value ||= thisTab.token ?? "";

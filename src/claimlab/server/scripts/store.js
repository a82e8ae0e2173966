// Keeps corrections in the browser's storage. Each has a key of its own, so two tabs never overwrite each other's.
import { clearFaults, showFault } from "./messages.js";

const PREFIX = "claimlab correction ";
// Those that the storage would not take.
const unsaved = new Map();

// "It opened in 1950." is another claim after another sentence.
const keyOf = ({ claim, preceding }) => PREFIX + JSON.stringify([claim, preceding]);
const changed = () => document.dispatchEvent(new Event("corrections-changed"));

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function storedKeys() {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    return [];
  }
}

function saveTheUnsaved() {
  clearFaults("storage");
  try {
    for (const [key, correction] of unsaved) {
      localStorage.setItem(key, JSON.stringify(correction));
      unsaved.delete(key);
    }
  } catch (error) {
    const cause = error.name === "QuotaExceededError" ? "storage for this page is full" : "settings let this page store nothing";
    const cure = "New corrections last only until this tab is closed. Download them under Corrections.";
    showFault("storage", `The browser's ${cause}.`, cure);
  }
  changed();
}

const byKey = (key) => unsaved.get(key) ?? stored(key);

export const find = (sentence) => byKey(keyOf(sentence));
export const isSaved = (correction) => !unsaved.has(keyOf(correction));

// Oldest first.
export function all() {
  const keys = new Set([...storedKeys(), ...unsaved.keys()]);
  return [...keys].map(byKey).filter(Boolean).sort((one, other) => one.time - other.time);
}

export function put(correction) {
  unsaved.set(keyOf(correction), correction);
  saveTheUnsaved();
}

export function remove(corrections) {
  for (const key of corrections.map(keyOf)) {
    unsaved.delete(key);
    if (stored(key)) localStorage.removeItem(key);
  }
  saveTheUnsaved();
}

addEventListener("storage", changed);
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

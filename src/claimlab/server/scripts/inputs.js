// The text and its sources: pasted, or documents that the server has read.
import { closeButton, element, make } from "./elements.js";
import { clearFaults, showFault } from "./messages.js";
import { causeOf, readDocument } from "./requests.js";

const typed = (field) => field.value.toWellFormed();
const changed = () => element("form").dispatchEvent(new Event("input"));
// For the label of each source document, the promise of its content. That is null if it could not be read.
const sourceDocuments = new WeakMap();
// They are read one at a time, so that a drop of many leaves room for other editors.
let lastRead = Promise.resolve();
let textDocument = null;

function fileLabel(name, onRemove) {
  const remove = closeButton(`Remove ${name}`, onRemove);
  return make("div", { className: "file" }, make("b", { dir: "auto" }, name), make("span", { className: "note" }), remove);
}

// A document takes the place of the pasted text, which comes back when the document is removed.
export function setTextDocument(file) {
  textDocument = file && { file };
  const remove = () => {
    setTextDocument(null);
    element("text").focus();
    changed();
  };
  element("text-file").replaceChildren(...(file ? [fileLabel(file.name, remove)] : []));
  element("text").hidden = Boolean(file);
}

export function addSourceDocuments(files) {
  clearFaults("source");
  for (const file of files) {
    const reading = new AbortController();
    const label = fileLabel(file.name, () => {
      reading.abort();
      label.remove();
      changed();
    });
    const state = label.querySelector(".note");
    state.textContent = "Reading…";
    lastRead = lastRead
      .then(() => readDocument(file, reading.signal))
      .catch((error) => {
        label.remove();
        if (!reading.signal.aborted) showFault("source", `${file.name} was not added to the sources.`, causeOf(error));
        return null;
      })
      .finally(() => (state.textContent = ""));
    sourceDocuments.set(label, lastRead);
    element("sources").append(label);
  }
  changed();
}

export const textName = () => textDocument?.file.name ?? "Pasted text";

async function text(signal) {
  const chosen = textDocument;
  if (!chosen) return { text: typed(element("text")) };
  try {
    return (chosen.content ??= await readDocument(chosen.file, signal));
  } catch (error) {
    if (textDocument === chosen && !signal.aborted) setTextDocument(null);
    throw error;
  }
}

export async function checkRequest(signal) {
  const given = [...element("sources").children].map(
    (one) => sourceDocuments.get(one) ?? (one.value.trim() ? { text: typed(one) } : null),
  );
  const question = typed(element("question")).trim() || null;
  return { text: await text(signal), sources: (await Promise.all(given)).filter(Boolean), question };
}

element("another-source").addEventListener("click", () => {
  const field = make("textarea", { rows: 3, dir: "auto", ariaLabel: "Another source", placeholder: "Paste another source" });
  element("sources").append(field);
  field.focus();
});

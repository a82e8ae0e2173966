// Files come by a drop or from a picker. On the sources they are sources, and anywhere else the text.
import { element } from "./elements.js";
import { clearFaults, showFault } from "./messages.js";

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const zoneOf = (event) => element(element("sources-zone").contains(event.target) ? "sources-zone" : "text-zone");

function highlight(chosen) {
  for (const zone of document.querySelectorAll("#form section")) zone.classList.toggle("drop-here", zone === chosen);
}

export function listenForFiles(onText, onSources) {
  for (const [id, take] of [["text-picker", ([file]) => onText(file)], ["sources-picker", onSources]]) {
    const picker = element(id);
    document.querySelector(`[data-picks="${id}"]`).addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      if (picker.files.length) take([...picker.files]);
      picker.value = "";
    });
  }
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(zoneOf(event));
  });
  addEventListener("dragleave", () => highlight(null));
  addEventListener("drop", (event) => {
    highlight(null);
    if (!hasFiles(event)) return;
    event.preventDefault();
    clearFaults("drop");
    const files = [];
    for (const item of [...event.dataTransfer.items].filter((one) => one.kind === "file")) {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) showFault("drop", `${entry.name} is a folder.`, "Open it, and drop the documents that are in it.");
      else files.push(item.getAsFile());
    }
    if (!files.length) return;
    if (zoneOf(event).id === "sources-zone") onSources(files);
    else if (files.length === 1) onText(files[0]);
    else showFault("drop", "One document is checked at a time.", "To check a text against these, drop them on Sources.");
  });
}

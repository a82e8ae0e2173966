// Lists every correction, to be removed or downloaded.
import { button, counted, dated, element, make, settings } from "./elements.js";
import * as store from "./store.js";

function entry(correction) {
  const { claim, preceding, evidence, kind, time } = correction;
  const when = store.isSaved(correction) ? dated(time) : "not stored: it goes when this tab is closed";
  const remove = () => {
    element("corrections").querySelector(".close").focus();
    store.remove([correction]);
  };
  const said = make(
    "div",
    {},
    make("p", {}, make("span", { className: "sign" }), make("b", {}, settings.names[kind]), make("span", { className: "note" }, when)),
    preceding && make("p", { className: "note", dir: "auto" }, `Read after: ${preceding}`),
    make("p", { dir: "auto" }, claim),
    make("details", { className: "note" }, make("summary", {}, "Evidence"), make("p", { dir: "auto" }, evidence || "Nothing was found.")),
  );
  const item = make("li", {}, said, button("Remove", remove, { ariaLabel: `Remove: ${claim}` }));
  Object.assign(item.dataset, { kind, corrected: "" });
  return item;
}

function draw() {
  const corrections = store.all();
  element("corrections-button").textContent = `Corrections (${corrections.length})`;
  element("download").disabled = element("remove-all").disabled = !corrections.length;
  if (element("corrections").open) element("correction-list").replaceChildren(...corrections.reverse().map(entry));
}

function cell(text) {
  // An apostrophe keeps a spreadsheet from running text as a formula. claimlab takes it off again.
  const guarded = /^([=@]|[-+](?!\d+(\.\d+)?$))/.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

element("download").addEventListener("click", () => {
  const rows = store.all().map((one) => [one.claim, settings.labels[one.kind], one.evidence, one.preceding, "editor"]);
  const lines = [["claim", "label", "evidence", "preceding", "picked_by"], ...rows].map((row) => `${row.map(cell).join(",")}\n`);
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
});

element("remove-all").addEventListener("click", () => {
  const corrections = store.all();
  if (confirm(`Remove ${counted(corrections.length, "correction")}? This cannot be undone.`)) store.remove(corrections);
});

element("corrections-button").addEventListener("click", () => {
  element("corrections").showModal();
  draw();
});
document.addEventListener("corrections-changed", draw);
draw();

// Counts the verdicts, and shows only the kind that is chosen.
const every = (selector) => [...document.querySelectorAll(selector)];
const SELECTORS = { all: "*", doubtful: "[data-doubtful]:not([data-corrected])", corrected: "[data-corrected]" };
const selectorOf = (kind) => SELECTORS[kind] ?? `[data-kind="${kind}"]`;
const chosenKind = () => document.querySelector('[name="show"]:checked')?.value;

// A sentence that the editor has just moved to another kind stays until its card is closed.
function dim() {
  const wanted = selectorOf(chosenKind());
  for (const one of every(".sentence")) one.classList.toggle("filtered-out", !one.matches(`${wanted}, .open`));
}

export function count() {
  const sentences = every(".sentence");
  const counted = (kind) => sentences.filter((one) => one.matches(selectorOf(kind))).length;
  for (const figure of every("[data-count]")) {
    const number = counted(figure.dataset.count);
    figure.textContent = number;
    if (number) figure.closest("label").hidden = false;
  }
  for (const line of every("[data-legend]")) line.hidden = !counted(line.dataset.legend);
}

export function filter() {
  if (!chosenKind()) return;
  dim();
  const isAll = chosenKind() === "all";
  const shown = ".sentence:not(.filtered-out)";
  for (const block of every(".text .block")) block.hidden = !(isAll || block.matches(shown) || block.querySelector(shown));
  document.querySelector(".nothing-shown").hidden = isAll || Boolean(document.querySelector(shown));
}

document.addEventListener("change", ({ target }) => target.name === "show" && filter());
document.addEventListener("card-closed", dim);
count();
filter();

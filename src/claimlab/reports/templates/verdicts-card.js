// Opens a sentence's verdict beside it. Only a step to a sentence that is out of sight moves the page.
const GAP = 10;
const wide = matchMedia("(min-width: 901px)");
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
// The sentence that is open, or was last. The served page replaces its element as its verdict comes.
let current = null;
let isOpen = false;

const sentence = () => document.getElementById(`sentence-${current}`);
const card = () => document.getElementById(`card-${current}`);

function place() {
  if (!isOpen) return;
  const { style } = card();
  const line = sentence().getBoundingClientRect();
  const column = document.querySelector(wide.matches ? ".margin" : ".sheet").getBoundingClientRect();
  Object.assign(style, { left: `${column.left}px`, width: `${column.width}px` });
  let [top, bottom] = [GAP, innerHeight - GAP];
  if (wide.matches) {
    top += Math.max(document.querySelector(".toolbar").getBoundingClientRect().bottom, 0);
  } else {
    // With no margin, it goes below, unless it needs the room above. It covers a very long sentence in part.
    const least = Math.min(innerHeight / 3, card().scrollHeight);
    if (bottom - line.bottom - 2 * GAP >= Math.min(card().scrollHeight, line.top - 3 * GAP)) top = clamp(line.bottom + GAP, top, bottom - least);
    else bottom = clamp(line.top - GAP, top + least, bottom);
  }
  style.maxHeight = `${bottom - top}px`;
  const height = card().offsetHeight;
  // It leaves the screen with its sentence.
  const away = Math.min(line.bottom, 0) + Math.max(line.top - innerHeight, 0);
  style.top = `${clamp(line.top - GAP, top, bottom - height) + away}px`;
}

function show(open) {
  isOpen = open && Boolean(sentence());
  for (const element of [sentence(), card()]) element?.classList.toggle("open", isOpen);
  sentence()?.querySelector(".sign").setAttribute("aria-expanded", isOpen);
  place();
}

function close() {
  if (!isOpen) return;
  const hadFocus = card().contains(document.activeElement);
  show(false);
  if (hadFocus) sentence().querySelector(".sign").focus({ preventScroll: true });
  document.dispatchEvent(new Event("card-closed"));
}

function open(id) {
  close();
  current = id;
  show(true);
  card().focus({ preventScroll: true });
}

function step(direction) {
  const all = [...document.querySelectorAll(".sentence")];
  const from = all.indexOf(isOpen ? sentence() : (document.activeElement.closest(".sentence") ?? sentence()));
  const ahead = direction > 0 ? all.slice(from + 1) : all.slice(0, from < 0 ? undefined : from).reverse();
  // Headings and the like are passed over, unless the filter asks for them.
  const passed = document.querySelector('[name="show"][value="all"]:checked') ? '[data-kind="unchecked"]' : ".filtered-out";
  const next = ahead.find((one) => !one.matches(passed));
  if (!next) return;
  next.scrollIntoView({ block: "nearest" });
  open(next.dataset.id);
}

// For the served page: puts new markup in the place of a sentence and its card, which stay open and focused.
export function replace({ id, mark, card: markup }) {
  const [oldSentence, oldCard] = ["sentence", "card"].map((part) => document.getElementById(`${part}-${id}`));
  const focused = oldCard.contains(document.activeElement) ? `#card-${id}` : oldSentence.contains(document.activeElement) && `#sentence-${id} .sign`;
  oldSentence.outerHTML = mark;
  oldCard.outerHTML = markup;
  show(isOpen);
  if (focused) document.querySelector(focused).focus({ preventScroll: true });
}

export function forget() {
  [current, isOpen] = [null, false];
}

export { place };

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest(".sentence:not(.filtered-out)");
  if (target.matches("[data-step]")) step(Number(target.dataset.step));
  else if (target.matches(".card .close")) close();
  else if (target.closest(".card") || !target.isConnected) place();
  else if (!chosen || (isOpen && chosen === sentence())) close();
  else if (target.matches(".sign") || getSelection().isCollapsed) open(chosen.dataset.id);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest('textarea, input:not([type="radio"]), dialog');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "escape") close();
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
});

document.addEventListener("change", ({ target }) => target.name === "show" && close());
for (const type of ["scroll", "resize", "toggle"]) addEventListener(type, place, { capture: true, passive: true });

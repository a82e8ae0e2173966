// What every script needs of the page. Text goes in only as text.
export const element = (id) => document.getElementById(id);
export const settings = JSON.parse(document.querySelector("main").dataset.settings);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const dated = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(text, onclick, properties = {}) {
  return make("button", { type: "button", onclick, ...properties }, text);
}

export const closeButton = (ariaLabel, onclick) => button("×", onclick, { className: "close", ariaLabel });

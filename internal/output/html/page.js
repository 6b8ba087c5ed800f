"use strict";

// In pixels: a letter of a frame's name, and the room around the name.
const letterWidth = 7;
const padding = 6;

// shortened fits a name into a box, first by dropping its package.
function shortened(name, pixels) {
  const room = Math.floor((pixels - padding) / letterWidth);
  if (name.length <= room) return name;
  const bare = name.slice(name.indexOf(".") + 1);
  if (bare.length <= room) return bare;
  return room < 4 ? "" : `${bare.slice(0, room - 1)}…`;
}

// readFrames rebuilds the tree from boxes that come in depth-first order.
function readFrames(graph) {
  const callers = [];
  return Array.from(graph.children, (box) => {
    const number = (name) => parseFloat(box.getAttribute(name));
    const frame = {
      box, left: number("x"), width: number("width"), top: number("y"),
      name: box.lastChild.textContent, detail: box.firstChild.textContent, callees: [],
    };
    while (callers.length > 0 && callers.at(-1).top >= frame.top) callers.pop();
    frame.caller = callers.at(-1);
    frame.caller?.callees.push(frame);
    callers.push(frame);
    return frame;
  });
}

function within(frame, outer) {
  while (frame && frame !== outer) frame = frame.caller;
  return frame !== undefined;
}

class Flame {
  constructor(figure) {
    this.graph = figure.querySelector(".frames > svg");
    this.readout = figure.querySelector(".readout");
    this.reset = figure.querySelector("button");
    this.frames = readFrames(this.graph);
    this.root = this.zoomed = this.current = this.frames[0];
    this.root.box.setAttribute("tabindex", 0);
    for (const { box } of this.frames) box.setAttribute("role", "button");
    figure.querySelector(".tools").hidden = this.readout.hidden = false;

    const byBox = new Map(this.frames.map((frame) => [frame.box, frame]));
    const onFrame = (type, act) => this.graph.addEventListener(type, (event) => {
      const frame = byBox.get(event.target.closest("svg"));
      if (frame) act(frame, event);
    });
    onFrame("click", (frame) => this.zoom(frame));
    onFrame("mouseover", (frame) => { this.readout.textContent = frame.detail; });
    onFrame("keydown", (frame, event) => this.press(frame, event));
    this.reset.addEventListener("click", () => this.zoom(this.root));
    figure.querySelector("input").addEventListener("input", (event) => this.find(event.target.value));
    new ResizeObserver(() => this.draw()).observe(figure);
  }

  zoom(frame) {
    this.zoomed = frame;
    this.reset.disabled = frame === this.root;
    this.draw();
    this.focus(frame);
  }

  draw() {
    const { zoomed } = this;
    const pixels = this.graph.getBoundingClientRect().width;
    if (pixels === 0) return; // it is folded away
    for (const frame of this.frames) {
      const inside = within(frame, zoomed);
      const above = !inside && within(zoomed, frame);
      const width = inside ? frame.width / zoomed.width : 1;
      frame.box.setAttribute("x", `${inside ? 100 * (frame.left - zoomed.left) / zoomed.width : 0}%`);
      frame.box.setAttribute("width", `${100 * width}%`);
      frame.box.classList.toggle("above", above);
      frame.box.classList.toggle("away", !inside && !above);
      frame.box.lastChild.textContent = shortened(frame.name, width * pixels);
    }
  }

  // Only one frame of a graph is a stop for Tab.
  focus(frame) {
    const before = this.current;
    this.current = frame;
    frame.box.setAttribute("tabindex", 0);
    frame.box.focus();
    if (before !== frame) before.box.removeAttribute("tabindex");
    this.readout.textContent = frame.detail;
  }

  press(frame, event) {
    const shown = (frames) => frames.filter(({ box }) => !box.classList.contains("away"));
    const row = shown(this.frames.filter(({ top }) => top === frame.top));
    const move = (to) => to && this.focus(to);
    const act = {
      Enter: () => this.zoom(frame),
      " ": () => this.zoom(frame),
      Escape: () => this.zoom(this.root),
      ArrowUp: () => move(frame.caller),
      ArrowDown: () => move(shown(frame.callees).sort((a, b) => b.width - a.width)[0]),
      ArrowLeft: () => move(row[row.indexOf(frame) - 1]),
      ArrowRight: () => move(row[row.indexOf(frame) + 1]),
    }[event.key];
    if (act && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      act();
    }
  }

  find(text) {
    const matches = ({ name }) => text !== "" && name.toLowerCase().includes(text.toLowerCase());
    for (const frame of this.frames) frame.box.classList.toggle("found", matches(frame));
    const share = (frame) => matches(frame) ? frame.width : frame.callees.reduce((sum, callee) => sum + share(callee), 0);
    this.readout.textContent = text === "" ? "" : `The frames that match hold ${share(this.root).toFixed(1)}% of the graph.`;
  }
}

function filterRows(section, text) {
  let matches = true;
  for (const row of section.querySelectorAll("tbody tr")) {
    if (!row.classList.contains("under")) matches = row.cells[0].textContent.toLowerCase().includes(text.toLowerCase());
    row.hidden = !matches;
    const fold = row.closest("details");
    if (fold && matches && text !== "") fold.open = true;
  }
}

// openTarget unfolds what the address points at, as after a click on a step of a chart.
function openTarget() {
  const fold = document.querySelector("details:target");
  if (!fold) return;
  fold.open = true;
  fold.scrollIntoView();
}

addEventListener("hashchange", openTarget);
addEventListener("load", openTarget);
for (const figure of document.querySelectorAll(".flame")) new Flame(figure);
for (const input of document.querySelectorAll(".filter")) {
  input.hidden = false;
  input.addEventListener("input", () => filterRows(input.closest("section"), input.value));
}

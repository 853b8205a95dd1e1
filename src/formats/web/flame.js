// Zoom and search for the flame graph that holds this script. Names are only ever text nodes.
(() => {
  "use strict";
  const NARROWEST_SHOWN = 0.04, NARROWEST_NAMED = 1.5; // percent, as in flame.c
  const HINT = "Click a frame to zoom in, and press Esc to zoom out.";

  const flame = document.currentScript.closest(".flame");
  const [layer, details, input, reset, result] =
    [".frames", ".details", "input", "button", "output"].map(part => flame.querySelector(part));
  const number = (element, name) => parseFloat(element.getAttribute(name));

  // Frames come depth first, so those under a frame follow it, up to its `end`.
  const frames = [], frameOf = new Map(), path = [];
  for (const element of layer.children) {
    const [name, numbers] = element.firstChild.textContent.split("\n");
    const frame = {
      element, name, numbers, index: frames.length, end: Infinity,
      x: number(element, "x"), width: number(element, "width"), y: number(element, "y"),
      shown: !element.hasAttribute("display"),
    };
    while (path.length && path[path.length - 1].y >= frame.y) path.pop().end = frame.index;
    path.push(frame);
    frames.push(frame);
    frameOf.set(element, frame);
  }
  const lowest = () => frames.reduce((y, frame) => frame.shown ? Math.max(y, frame.y) : y, 0);
  const firstHeight = number(flame, "height"), margin = firstHeight - lowest();

  function place(frame, x, width) {
    const {element} = frame, shown = width >= NARROWEST_SHOWN;
    if (shown !== frame.shown) element.setAttribute("display", shown ? "inline" : "none");
    frame.shown = shown;
    if (!shown) return;
    element.setAttribute("x", x + "%");
    element.setAttribute("width", width + "%");
    let label = element.querySelector("text");
    if (label && width < NARROWEST_NAMED) label.remove();
    if (label || width < NARROWEST_NAMED) return;
    label = element.appendChild(document.createElementNS(element.namespaceURI, "text"));
    label.setAttribute("x", 4);
    label.setAttribute("y", 13);
    label.textContent = frame.name;
  }

  function zoom(target) {
    const scale = 100 / target.width;
    for (const frame of frames) {
      const above = frame.index < target.index && target.index < frame.end;
      const inside = frame.index >= target.index && frame.index < target.end;
      frame.element.classList.toggle("above", above);
      if (above) place(frame, 0, 100);
      else place(frame, (frame.x - target.x) * scale, inside ? frame.width * scale : 0);
    }
    reset.disabled = target === frames[0];
    flame.setAttribute("height", Math.max(firstHeight, lowest() + margin));
  }

  // As in ptop's filters: a substring, caseless unless it has a capital; =exact; or /regex/.
  function matcher(text) {
    if (text.length > 1 && text[0] === "=") return name => name === text.slice(1) || name === text;
    if (/^\/.+\/$/.test(text)) {
      try {
        const pattern = new RegExp(text.slice(1, -1));
        return name => pattern.test(name);
      } catch { /* not a regex, so it is plain text */ }
    }
    if (text !== text.toLowerCase()) return name => name.includes(text);
    return name => name.toLowerCase().includes(text);
  }

  function search() {
    const text = input.value, matches = matcher(text);
    let share = 0, countedUpTo = 0;
    for (const frame of frames) {
      const found = text !== "" && frame.index > 0 && matches(frame.name);
      frame.element.classList.toggle("found", found);
      if (found && frame.index >= countedUpTo) {
        share += frame.width;
        countedUpTo = frame.end;
      }
    }
    flame.classList.toggle("searching", text !== "");
    const bound = flame.classList.contains("pruned") ? "at least " : "";
    result.textContent = text && `Matched: ${bound}${share.toFixed(1)}%`;
  }

  function explain(frame) {
    details.textContent = frame ? `${frame.numbers} \u00b7 ${frame.name}` : HINT;
    details.classList.toggle("active", Boolean(frame));
  }

  const frameAt = event => frameOf.get(event.target.closest("svg"));
  layer.addEventListener("click", event => frameAt(event) && zoom(frameAt(event)));
  layer.addEventListener("mouseover", event => explain(frameAt(event)));
  layer.addEventListener("mouseleave", () => explain(null));
  reset.addEventListener("click", () => zoom(frames[0]));
  input.addEventListener("input", search);
  document.addEventListener("keydown", event => {
    if (event.key === "Escape" && event.target !== input) zoom(frames[0]);
    const inSight = flame.getBoundingClientRect().bottom > 0;
    if (event.key === "/" && event.target.localName !== "input" && inSight && !event.defaultPrevented) {
      event.preventDefault();
      input.focus();
    }
  });

  flame.setAttribute("width", "100%");
  flame.querySelector("foreignObject").removeAttribute("display");
  explain(null);
})();

// Zoom and search for the flame graph that --export svg writes. Names come from untrusted files,
// so they only ever pass through textContent.
"use strict";
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const HINT = "Click a frame to zoom, and Esc to go back.";
  const SLACK = 1e-5; // in percent: positions are rounded
  const LEAST_PIXELS = 0.3; // narrower frames cannot be seen, and only slow the browser

  const graph = document.getElementById("frames");
  const frames = Array.from(graph.children, (element) => {
    const [name, ...details] = element.firstChild.textContent.split("\n");
    const [x, y, width] = ["x", "y", "width"].map((key) => parseFloat(element.getAttribute(key)));
    return { element, label: element.lastChild, name, details, x, y, width };
  });
  const frameOf = new Map(frames.map((frame) => [frame.element, frame]));
  const whole = { x: 0, y: -1, width: 100 };
  let view = whole;

  function add(parent, tag, attributes, namespace = SVG) {
    const element = parent.appendChild(document.createElementNS(namespace, tag));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  }

  const root = document.documentElement;
  const statusBox = add(root, "svg", { x: "1%", y: 60, width: "62%", height: 24 });
  const status = add(statusBox, "text", { id: "status", y: 16 });
  const found = add(root, "text", { id: "found", x: "78%", y: 76, dx: -8, "text-anchor": "end" });
  const field = add(
    add(root, "foreignObject", { x: "78%", y: 60, width: "21%", height: 24 }),
    "input",
    { id: "search", placeholder: "Search (press /)", "aria-label": "Search", spellcheck: false },
    "http://www.w3.org/1999/xhtml",
  );

  // ---- Labels ----

  const ruler = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas").getContext("2d");
  ruler.font = getComputedStyle(status).font;

  // Replaces what lies between brackets that follow a word.
  function elide(name, open, close) {
    let shorter = "";
    let depth = 0;
    for (const c of name) {
      if (depth === 0) shorter += c;
      if (c === open && (depth > 0 || /\w.$/.test(shorter.slice(-2)))) depth++;
      else if (c === close && depth > 0 && --depth === 0) shorter += "…" + close;
    }
    return depth === 0 ? shorter : name;
  }

  // A long name loses template arguments, then parameters, then leading scopes, then its end.
  function shorten(name, room) {
    const fits = (text) => ruler.measureText(text).width <= room;
    if (room < 16) return "";
    if (fits(name)) return name;
    name = elide(elide(name, "<", ">"), "[", "]");
    if (!fits(name)) name = elide(name, "(", ")");
    const parts = name.split(/(?<=::|\/|\w\.)(?=\S{4})(?!func\d)/); // Go numbers its closures
    while (!fits(name) && parts.length > 1) {
      parts.shift();
      name = "…" + parts.join("");
    }
    if (fits(name)) return name;
    const letters = Array.from(parts.join("")).slice(0, Math.floor(room / 4));
    while (letters.length && !fits(letters.join("") + "…")) letters.pop();
    return letters.join("") + "…";
  }

  // ---- Zoom ----

  const holds = (outer, inner) =>
    inner.x >= outer.x - SLACK && inner.x + inner.width <= outer.x + outer.width + SLACK;

  function draw() {
    const pixels = (window.innerWidth * parseFloat(graph.getAttribute("width"))) / 100;
    for (const frame of frames) {
      const above = frame.y < view.y;
      const x = above ? 0 : (frame.x - view.x) / view.width;
      const width = above ? 1 : frame.width / view.width;
      const related = above ? holds(frame, view) : holds(view, frame);
      const shown = related && width * pixels >= LEAST_PIXELS;
      frame.element.classList.toggle("hidden", !shown);
      if (!shown) continue;
      frame.element.classList.toggle("above", above);
      frame.element.classList.toggle("thin", width * pixels < 3);
      frame.element.setAttribute("x", `${100 * x}%`);
      frame.element.setAttribute("width", `${100 * width}%`);
      frame.label.textContent = shorten(frame.name, width * pixels - 7);
    }
  }

  function zoom(frame) {
    view = frame;
    draw();
  }

  // ---- Search ----

  // As in profnav, case counts only if there is a capital. What is no pattern is taken literally.
  function compile(text) {
    const flags = /[A-Z]/.test(text.replace(/\\./g, "")) ? "" : "i";
    try {
      return new RegExp(text, flags);
    } catch {
      return new RegExp(text.replace(/[^\w\s]/g, "\\$&"), flags);
    }
  }

  // Matches inside other matches are not counted again.
  function shareOf(matches) {
    let share = 0;
    let covered = 0;
    for (const frame of matches.sort((a, b) => a.x - b.x)) {
      share += Math.max(frame.x + frame.width - Math.max(frame.x, covered), 0);
      covered = Math.max(covered, frame.x + frame.width);
    }
    return share;
  }

  function search() {
    const pattern = field.value && compile(field.value);
    const matches = frames.filter((frame) =>
      frame.element.classList.toggle("match", Boolean(pattern) && pattern.test(frame.name)),
    );
    const bound = graph.classList.contains("pruned") ? "at least " : "";
    graph.classList.toggle("searching", Boolean(pattern));
    if (!pattern) found.textContent = "";
    else if (matches.length === 0) found.textContent = "no match";
    else found.textContent = `${bound}${shareOf(matches).toFixed(1)}% of all`;
  }

  // ---- Events ----

  const frameAt = (event) => frameOf.get(event.target.closest(".frame"));

  function describe(frame) {
    status.textContent = frame
      ? [shorten(frame.name, statusBox.width.baseVal.value / 2), ...frame.details].join("  ·  ")
      : HINT;
  }

  root.addEventListener("click", (event) => {
    const frame = frameAt(event);
    if (frame || event.target.id === "paper") zoom(frame && frame !== view ? frame : whole);
  });
  root.addEventListener("mouseover", (event) => describe(frameAt(event)));
  field.addEventListener("input", search);
  window.addEventListener("resize", draw);
  window.addEventListener("keydown", (event) => {
    const finds = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (finds || (event.key === "/" && event.target !== field)) {
      event.preventDefault();
      field.focus();
    } else if (event.key === "Escape" && (event.target === field || view === whole)) {
      field.value = "";
      field.blur();
      search();
    } else if (event.key === "Escape") {
      zoom(whole);
    }
  });

  describe(null);
  draw();
})();

"use strict";

// Draws a timeline on a CSS grid. Text enters the page through append() alone, never as markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function optional(tag, className, text) {
  return text && element(tag, className, text);
}

// columnsOf gives the grid's vertical lines. The source is on the left and Redis on the right, so
// that no arrow crosses either. Each instance has two columns, and its lifeline between them.
function columnsOf(view) {
  const tracks = (store) => Math.max(store.tracks?.length ?? 0, 1);
  const lanes = Math.max(view.instances?.length ?? 0, 1);
  const source = 2;
  const sourceEdge = source + tracks(view.source);
  const lifeline = (lane) => sourceEdge + 2 * lane;
  const redis = lifeline(lanes) + 2;
  const end = redis + tracks(view.redis);
  const crowded = lanes > 4;
  const template = `var(--gutter) repeat(${tracks(view.source)}, 5.6rem) minmax(4rem, 1.3fr)
    repeat(${2 * lanes}, minmax(${crowded ? 1.1 : 2.9}rem, 1fr)) minmax(5rem, 2.2fr) repeat(${tracks(view.redis)}, 6.2rem)`;
  return { source, sourceEdge, lifeline, redis, end, crowded, template };
}

// drawDiagram fills the grid, and returns the band and the last label of each step.
function drawDiagram(grid, view) {
  const x = columnsOf(view);
  const lastLine = view.lines.length;
  const headings = -2, tracks = -1;
  const put = (node, left, right, from, to = from) => {
    node.style.gridArea = `${from + 3} / ${left} / ${to + 4} / ${right}`;
    grid.append(node);
    return node;
  };
  const laneOf = (item) =>
    item.lane ? [x.lifeline(item.lane) - 1, x.lifeline(item.lane) + 1] :
    item.source ? [x.source, x.sourceEdge] : [x.redis, x.end];
  // Many calls at once draw closer together, so that they stay in their lane.
  const lastSlot = (view.spans ?? []).reduce((most, span) => Math.max(most, span.slot ?? 0), 0);
  const squeeze = Math.min(1, (x.crowded ? 2 : 5) / lastSlot);
  grid.style.setProperty("--squeeze", squeeze);
  const slotted = (node, item) => {
    node.style.setProperty("--slot", (item.slot ?? 0) * squeeze);
    node.style.setProperty("--beside", (item.beside ?? 0) * squeeze);
    return node;
  };

  function drawStore(name, store, left, right) {
    put(element("div", "ground"), left, right, 0, lastLine);
    put(element("div", "heading", name, store.more && element("small", "", " (some keys)")), left, right, headings);
    store.tracks?.forEach((track, i) => {
      put(element("div", "track", track), left + i, left + i + 1, tracks).title = track;
    });
    for (const box of store.boxes ?? []) {
      const label = element("div", "", element("b", "", box.value), optional("small", "", box.note));
      put(element("div", `box ${box.lock ? "lock" : name}`, label), left + box.track, left + box.track + 1, box.from, box.to);
    }
  }

  function drawArrow(line) {
    const label = element("div", "label",
      element("span", "", line.text, optional("b", "", line.answer && ` →\u00a0${line.answer}`)),
      optional("em", "", line.note), optional("mark", "", line.count && `×${line.count}`),
      optional("small", "", line.site?.split("/").pop()));
    const out = line.kind === "exchange" && element("i", "shaft out");
    const back = (line.kind === "arrival" || !line.pending) && element("i", "shaft back");
    const classes = ["arrow", line.source ? "left" : "right", line.mishap && "mishap", line.count && "poll"];
    return element("div", classes.filter(Boolean).join(" "), label, out, back);
  }

  function drawLine(line, at) {
    if (!line.lane) {
      const text = [line.text, line.answer, line.note].filter(Boolean).join(" · ");
      return put(element("div", `event ${line.kind}`, element("span", "", text)), x.sourceEdge, x.redis, at);
    } else if (line.kind === "exchange" || line.kind === "arrival") {
      const ends = line.source ? [x.sourceEdge, x.lifeline(line.lane)] : [x.lifeline(line.lane), x.redis];
      return put(slotted(drawArrow(line), line), ...ends, at);
    } else {
      return put(slotted(element("div", "stage", element("div", `chip ${line.kind}`, line.text)), line), ...laneOf(line), at);
    }
  }

  grid.replaceChildren();
  grid.style.gridTemplateColumns = x.template;
  put(element("div", "masthead"), 1, x.end, headings, tracks);
  put(element("div", "opening"), 1, x.end, 0);
  view.instances?.forEach((instance, i) => {
    put(element("div", "heading", `${x.crowded ? "i" : "instance "}${instance}`), ...laneOf({ lane: i + 1 }), headings);
    put(element("div", "lifeline"), ...laneOf({ lane: i + 1 }), 0, lastLine);
  });
  drawStore("source", view.source, x.source, x.sourceEdge);
  drawStore("Redis", view.redis, x.redis, x.end);
  for (const span of view.spans ?? []) {
    const classes = `span ${span.kind}${span.open ? " open" : ""}${span.source ? " left" : ""}`;
    put(slotted(element("div", classes), span), ...laneOf(span), span.from, span.to);
  }
  const drawn = view.lines.map((line, i) => drawLine(line, i + 1));
  const bands = view.steps.map((step, i) => {
    const moved = step.time !== view.steps[i - 1]?.time;
    const time = element("span", moved ? "" : "same", step.time, optional("small", "", step.until && `to ${step.until}`));
    return put(element("div", "band", element("div", "gutter", element("b", "", String(i + 1)), time)), 1, x.end, step.from, step.to);
  });
  if (view.property) {
    bands.at(-1).classList.add("violation");
    put(element("div", "verdict", element("b", "", `✗ ${view.property} `), view.message), 1, x.end, lastLine + 1);
  }
  return { bands, labels: view.steps.map((step) => drawn[step.to - 1].firstChild) };
}

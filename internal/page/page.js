
// Steps through a timeline. The address holds the place, so a link can point at one step.

const byId = (id) => document.getElementById(id);
const timelines = JSON.parse(byId("timelines").textContent) ?? [];
const matrix = byId("matrix");
let shown = { trace: 0, step: 0, bands: [] };

function fill(id, text) {
  byId(id).textContent = text ?? "";
  byId(id).hidden = !text;
}

function fillEntries(id, entries) {
  const lines = entries.map((entry) => element("p", `entry ${entry.change ?? ""}`,
    element("span", "", `${entry.name} = `, element("b", "", entry.value)),
    optional("small", "", entry.note), optional("mark", "", entry.change)));
  byId(id).replaceChildren(...(lines.length ? lines : [element("p", "hint", "empty")]));
}

function showTrace(trace) {
  const view = timelines[trace - 1];
  fill("title", view.title);
  fill("message", view.message);
  fill("advice", view.advice);
  byId("why").hidden = !view.advice;
  byId("message").classList.toggle("broken", Boolean(view.property));
  byId("bounds").replaceChildren(...view.bounds.map((b) => element("p", "", element("b", "", `${b.name} `), b.text)));
  shown = { trace, step: 0, ...drawDiagram(byId("diagram"), view) };
  shown.bands.forEach((band, i) => band.addEventListener("click", () => showStep(i + 1)));
}

function showStep(wanted) {
  const steps = timelines[shown.trace - 1].steps;
  const number = Math.min(Math.max(wanted, 1), steps.length);
  const step = steps[number - 1];
  shown.bands[shown.step - 1]?.classList.remove("current");
  shown.step = number;
  shown.bands[number - 1].classList.add("current");
  shown.labels[number - 1].scrollIntoView({ block: "nearest", inline: "nearest" });
  shown.bands[number - 1].scrollIntoView({ block: "nearest", inline: "nearest" });
  if (number === steps.length) byId("scroller").scrollTop = byId("scroller").scrollHeight;

  fill("position", `Step ${number} of ${steps.length}`);
  fill("time", step.until ? `Idle polls from ${step.time} to ${step.until}` : `At ${step.time}`);
  byId("phrases").replaceChildren(...step.phrases.map((phrase) => element("p", "entry", phrase)));
  fill("site", step.site);
  fill("source", step.source);
  fill("script", step.script?.join("\n"));
  byId("code").hidden = !step.site && !step.script;
  fillEntries("keys", step.keys);
  fillEntries("rows", step.rows);
}

function showAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const trace = matrix ? parseInt(address.get("trace")) : 1;
  const exists = Boolean(timelines[trace - 1]?.steps);
  byId("trace").hidden = !exists;
  if (matrix) matrix.hidden = exists;
  if (!exists) return;
  if (trace !== shown.trace) showTrace(trace);
  showStep(parseInt(address.get("step")) || 1);
}

function rememberStep() {
  if (byId("trace").hidden) return;
  history.replaceState(null, "", `#${matrix ? `trace=${shown.trace}&` : ""}step=${shown.step}`);
}

const moves = {
  first: () => 1,
  previous: () => shown.step - 1,
  next: () => shown.step + 1,
  last: () => Infinity,
};
const keyMoves = {
  Home: moves.first, End: moves.last,
  ArrowLeft: moves.previous, ArrowUp: moves.previous,
  ArrowRight: moves.next, ArrowDown: moves.next,
};

for (const [id, move] of Object.entries(moves)) {
  byId(id).addEventListener("click", () => showStep(move()));
}
addEventListener("keydown", (event) => {
  if (byId("trace").hidden || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") byId("back")?.click();
  if (!keyMoves[event.key]) return;
  event.preventDefault();
  showStep(keyMoves[event.key]());
});
// Not on each step: browsers throttle the history when a key is held down.
addEventListener("keyup", (event) => keyMoves[event.key] && rememberStep());
byId("diagram").addEventListener("click", rememberStep);
document.querySelector("nav").addEventListener("click", rememberStep);
addEventListener("hashchange", showAddress);
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
showAddress();

// Shows the view that the address names, so that Back, Forward and a reload all work.

const VIEWS = { overview: () => overview(), sample: sampleView, kinds: kindsView, kind: kindView, unusual: unusualView, trust: trustView, corrections: correctionsView };
const MAX_KEPT_VIEWS = 10;

const [main, search] = [byId("view"), byId("search")];
// What the address says, the node that shows it, and the views that were left, to come back to.
let place = {};
let shown;
const left = new Map();

function draw(keepsView) {
  place = { view: "overview", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), keepsView };
  if (!Object.hasOwn(VIEWS, place.view)) place.view = "overview";
  setQuery(place.q);
  if (document.activeElement !== search) search.value = place.q ?? "";
  closeChart();
  closeChart = () => {};
  const earlier = left.get(location.hash);
  shown = { hash: location.hash, node: earlier?.node ?? make("div", VIEWS[place.view]()) };
  main.replaceChildren(shown.node);
  const tab = { sample: "overview", kind: "kinds" }[place.view] ?? place.view;
  for (const own of byId("tabs").children) own.ariaCurrent = own.hash === `#view=${tab}` ? "page" : null;
  byId("n-corrections").textContent = corrections.length ? ` (${number(corrections.length)})` : "";
  return earlier;
}

/** Put the focus, and the window, at what the address points to. */
function focusTarget() {
  const match = place.view === "sample" && main.querySelector(".reader mark")?.closest("p");
  const target = main.querySelector(".target") ?? (place.start && main.querySelector(".figures")) ?? match;
  if (match) match.tabIndex = -1;
  (target || main.querySelector("h2")).focus({ preventScroll: true });
  if (target) (target.closest(".chart") ?? target).scrollIntoView();
  else scrollTo(0, 0);
}

/** Draw anew, after a change of the corrections or the settings. */
function redraw(hash, findFocus) {
  const [height, isSamePlace] = [scrollY, hash === location.hash];
  left.clear();
  history.replaceState(null, "", hash || "#");
  draw(isSamePlace && place.viewOfChart?.());
  if (!findFocus) return focusTarget();
  findFocus().focus({ preventScroll: true });
  scrollTo(0, height);
}

function leave() {
  left.delete(shown.hash);
  if (!place.viewOfChart) left.set(shown.hash, { node: shown.node, focus: document.activeElement, height: scrollY });
  if (left.size > MAX_KEPT_VIEWS) left.delete(left.keys().next().value);
}

addEventListener("hashchange", () => {
  const rel = document.activeElement.rel;
  byId("dialog").close();
  leave();
  search.blur();
  const earlier = draw();
  if (earlier && main.contains(earlier.focus) && !rel) {
    earlier.focus.focus({ preventScroll: true });
    scrollTo(0, earlier.height);
  } else {
    focusTarget();
    if (rel && !place.q) main.querySelector(`[rel=${rel}]`)?.focus();
  }
});

// A search is one step of the history, however many letters are typed.
search.addEventListener("input", () => {
  const q = search.value;
  const hash = place.view === "kind" ? address("kind", { name: place.name, q }) : address("overview", { q });
  const isNew = !place.q || !["kind", "overview"].includes(place.view);
  if (isNew) leave();
  history[isNew ? "pushState" : "replaceState"](null, "", hash);
  draw();
});
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  main.querySelector(".picture a")?.focus();
  const marks = main.querySelectorAll(".reader mark");
  shown.nVisits = (shown.nVisits ?? 0) + 1;
  marks[(shown.nVisits - 1) % marks.length]?.scrollIntoView({ block: "center" });
});

const isDark = () => getComputedStyle(document.body).backgroundColor !== "rgb(255, 255, 255)";
document.documentElement.style.colorScheme = stored((storage) => storage.getItem("skstruct theme")) ?? "";
byId("theme").onclick = () => {
  const theme = (document.documentElement.style.colorScheme = isDark() ? "light" : "dark");
  stored((storage) => storage.setItem("skstruct theme", theme));
  redraw(location.hash, () => byId("theme"));
};

history.scrollRestoration = "manual";
playCorrections();
draw();
if (location.hash) focusTarget();
main.ariaBusy = false;

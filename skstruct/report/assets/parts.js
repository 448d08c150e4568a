// Small parts of the page. Users' text enters it only as text nodes.

const PAGE_SIZE = 100;
const MAX_CELLS = 300;

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const exactNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 9 }).format;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const plural = (noun) => noun.replace(/( of .*)?$/, "s$&");
const counted = (count, noun) => `${number(count)} ${count === 1 ? noun : plural(noun)}`;
const percentage = (share) => (share > 0 && share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);

/** Make an element from "tag.class", perhaps its properties, and its children. What is false is left out. */
function make(what, ...children) {
  const [tag, ...classes] = what.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(made, children.shift());
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const button = (text, onclick) => make("button", { type: "button", onclick }, text);
const heading = (...children) => make("h2", { tabIndex: -1 }, children);
const joined = (items, separator) => items.map((item, n) => [n > 0 && separator, item]);

/** Return the address of a view. It keeps the present search, unless `changes` gives another. */
function address(view, changes = {}) {
  const entries = Object.entries({ view, q: place.q, lacks: place.lacks, ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value !== undefined && value !== ""))}`;
}

const link = (view, changes, ...children) => make("a", { href: address(view, changes) }, children);
const spanAddress = ({ sample, start, stop }, changes) => address("sample", { sample: sample.index, start, stop, ...changes });
const spanLink = (span, ...children) => make("a", { href: spanAddress(span) }, children);
const titleOf = ({ name }) => (/^\d+$/.test(name) ? `${capital(terms.sample)} ${name}` : name);
const sampleLink = (sample) => link("sample", { sample: sample.index }, make("bdi", titleOf(sample)));

function paint(node, name) {
  const { colour } = kinds.get(name);
  node.classList.add(...(colour < 0 ? ["unknown"] : [`colour-${colour % 8}`, `stripes-${(colour >> 3) % 4}`]));
  return node;
}

const swatch = (name) => paint(make("span.swatch", kinds.get(name).sign), name);

function kindLink(name) {
  if (!kinds.has(name)) return make("bdi", name);
  return make("span", swatch(name), " ", link("kind", { name, lacks: "" }, make("bdi", name)));
}

/** Return a list that grows by a page at a time, and says how much is left. */
function paged(list, items, draw, size = PAGE_SIZE, nAtFirst = size) {
  let nShown = 0;
  const show = (count) => {
    const nodes = items.slice(nShown, (nShown += count)).map(draw);
    for (const node of nodes) (list.tBodies?.[0] ?? list).append(node);
    more.hidden = nShown >= items.length;
    more.textContent = `Show more (${number(items.length - nShown)} of ${number(items.length)} left)`;
    return nodes[0];
  };
  const more = button("", () => show(size).querySelector("a, button")?.focus());
  more.className = "more";
  show(nAtFirst);
  return [list.tBodies ? make("div.scrolls", list) : list, more];
}

function table(titles, items, cellsOf) {
  const head = make("thead", make("tr", titles.map((title) => make("th", { scope: "col" }, title))));
  return paged(make("table", head, make("tbody")), items, (item) => make("tr", cellsOf(item).map((cell) => make("td", cell))));
}

/** Return a place on the axis in words, with no more of a time than the readings' pace needs. */
function spellPlace(value) {
  if (signal.axis === "row" || signal.axis === "number") return exactNumber(value);
  const [day, clock] = new Date(Math.round(value)).toISOString().split("T");
  const time = clock.slice(0, signal.interval < 1000 ? 12 : clock.slice(6, 8) === "00" && signal.interval >= 6e4 ? 5 : 8);
  if (signal.axis === "clock") return value < 864e5 ? time : `day ${Math.floor(value / 864e5) + 1}, ${time}`;
  return time === "00:00" && signal.interval >= 864e5 ? day : `${day} ${time}`;
}

const hasTimes = signal && signal.axis !== "row";
const fromTo = (first, last) => (first === last ? first : `${first} to ${last}`);

function spellRows(span) {
  const [start, stop] = rowsOf(span);
  return `${stop - start > 1 ? plural(terms.unit) : terms.unit} ${fromTo(number(start + 1), number(stop))}`;
}

function spellSpan(span) {
  const { sample, start, stop } = span;
  return hasTimes ? fromTo(spellPlace(sample.places[start]), spellPlace(sample.places[stop - 1])) : spellRows(span);
}

function sureness({ isCorrected, percent }) {
  return isCorrected ? "set by you" : percent < 0 ? "in doubt" : `${percent}% sure`;
}

const whereIs = (span) => [samples.length > 1 && [make("bdi", titleOf(span.sample)), ", "], spellSpan(span)];

function cell(segment, ...children) {
  const title = `${segment.name}: ${spellSpan(segment)}, ${sureness(segment)}`;
  const made = paint(make("a.cell", { href: spanAddress(segment), title, tabIndex: -1 }, children), segment.name);
  made.classList.toggle("doubtful", isDoubtful(segment));
  return made;
}

/** Return a sample's segments as a bar. Where they are too many, some stand for all. */
function band(sample) {
  const { segments } = sample;
  const [low, high] = [extentOf(segments[0])[0], extentOf(segments.at(-1))[1]];
  const row = make(segments.length > 60 ? "div.band.dense" : "div.band");
  const add = (segment, share) => {
    const made = segment ? cell(segment, share > 0.04 && kinds.get(segment.name).sign) : make("span.hole", { title: "no readings" });
    made.style.flexGrow = 1000 * share;
    made.ariaLabel = made.title;
    row.append(made);
  };
  let reached = low;
  for (const segment of segments.length <= MAX_CELLS ? segments : []) {
    const [from, to] = extentOf(segment);
    if (signal && from > reached) add(null, (from - reached) / (high - low));
    add(segment, (to - from) / (high - low));
    reached = to;
  }
  for (let n = 0; segments.length > MAX_CELLS && n < MAX_CELLS; n++) {
    add(segmentAt(sample, low + ((n + 0.5) * (high - low)) / MAX_CELLS), 1 / MAX_CELLS);
  }
  return row;
}

/** Return the segment at a place on the axis, or nothing in a hole. */
function segmentAt({ segments }, x) {
  const segment = segments[firstWhere(segments.length, (n) => extentOf(segments[n])[1] > x)];
  return segment && (!signal || extentOf(segment)[0] <= x) ? segment : undefined;
}

function chips(sample) {
  const marks = markedPieces(sample.segments.map(({ texts }) => texts[0]), form === "lines" ? "" : " ");
  return make("div.chips", { dir: "auto" }, sample.segments.map((segment, n) => cell(segment, marks[n])));
}

/** Let a picture be one stop for the Tab key, within which the arrows move. */
function withArrows(picture) {
  picture.querySelector("a")?.setAttribute("tabindex", 0);
  picture.addEventListener("focusin", ({ target }) => {
    picture.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
  });
  picture.addEventListener("keydown", (event) => {
    const stop = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (!stop || event.altKey || event.metaKey) return;
    event.preventDefault();
    const row = event.target.closest(".sample") ?? picture;
    const linksOf = (own) => [...(own?.querySelectorAll("a") ?? [])];
    const links = linksOf([row.previousElementSibling, row, row.nextElementSibling][row === picture ? 1 : stop[0] + 1]);
    links[Math.min(linksOf(row).indexOf(event.target) + stop[1], links.length - 1)]?.focus();
  });
  return picture;
}

/** Return a row for each sample, with its name and its segments. */
function picture(shown) {
  const draw = (sample) => {
    const name = link("sample", { sample: sample.index }, make("bdi", marked(sample.name)));
    Object.assign(name, { className: "name", tabIndex: -1 });
    const bar = sample.segments.length > 0 && (form === "lines" ? chips(sample) : band(sample));
    return make("div.sample", { role: "group", ariaLabel: sample.name }, name, bar, form !== "lines" && excerpt(sample));
  };
  const parts = paged(make(`div.picture.${form}`), shown, draw, form === "lines" ? PAGE_SIZE : 2 * PAGE_SIZE);
  const longest = samples.reduce((most, { name }) => Math.max(most, name.length), 2);
  withArrows(parts[0]).style.setProperty("--name-width", `${longest}ch`);
  return parts;
}

// Draws the picture of the samples, and the viewer of one segment. Users' text enters the page only
// as text nodes.

const PAGE_SIZE = 1000;
const MAX_CELLS = 300;

const byId = (id) => document.getElementById(id);
const [picture, viewer] = [byId("picture"), byId("viewer")];
const number = new Intl.NumberFormat("en").format;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function paint(node, label) {
  node.dataset.label = label;
  if (label >= 0) node.classList.add(`colour-${label % 8}`, `stripes-${(label >> 3) % 4}`);
  return node;
}

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

for (const swatch of document.querySelectorAll(".swatch")) paint(swatch, +swatch.dataset.label);
const data = await unpack(byId("data").textContent);

// Segments are numbered through all samples. A sample has those from `first` up to `last`.
const [owners, starts] = [[], []];
const samples = data.names.map((name, index) => {
  const sample = { name, first: owners.length, size: 0, signal: data.signals?.[index] };
  for (let count = 0; count < data.counts[index]; count++) {
    starts.push(sample.size);
    sample.size += data.sizes[owners.length];
    owners.push(sample);
  }
  return Object.assign(sample, { last: owners.length - 1 });
});
const stopOf = (segment) => starts[segment] + data.sizes[segment];
const segmentsOf = ({ first, last }) => Array.from({ length: last - first + 1 }, (_, n) => first + n);

function segmentAt(sample, step) {
  let [low, high] = [sample.first, sample.last];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle] <= step) low = middle;
    else high = middle - 1;
  }
  return low;
}

function describe(segment) {
  const [start, end, percent] = [starts[segment], stopOf(segment) - 1, data.percents[segment]];
  const place = start === end ? ` ${number(start)}` : `s ${number(start)} to ${number(end)}`;
  const sureness = percent < 0 ? "the model is in two minds" : `probability ${percent}%`;
  return [data.terms.unit + place, data.whens && `time ${data.whens[segment]}`, sureness].filter(Boolean).join(", ");
}

function cell(segment, text) {
  const label = data.labels[segment];
  const button = paint(element("button", data.percents[segment] < 50 ? "doubtful" : "", text), label);
  button.dataset.segment = segment;
  button.tabIndex = -1;
  button.title = `${data.kinds[label]}: ${describe(segment)}`;
  return button;
}

/** Return the segments between two steps in their colours. Where they are too many, some stand for all. */
function band(sample, start, stop) {
  const row = element("div", "band");
  const add = (segment, size) => {
    const button = cell(segment, size > (stop - start) / 25 ? data.labels[segment] : "");
    button.style.flexGrow = size;
    button.ariaLabel = button.title;
    row.append(button);
  };
  const [first, last] = [segmentAt(sample, start), segmentAt(sample, stop - 1)];
  if (last - first < MAX_CELLS) {
    for (const segment of segmentsOf({ first, last })) {
      add(segment, Math.min(stopOf(segment), stop) - Math.max(starts[segment], start));
    }
  } else {
    const size = (stop - start) / MAX_CELLS;
    for (let n = 0; n < MAX_CELLS; n++) add(segmentAt(sample, start + (n + 0.5) * size), size);
  }
  row.classList.toggle("dense", last - first > 60);
  return row;
}

function chips(sample) {
  const row = element("div", "chips");
  for (const segment of segmentsOf(sample)) row.append(cell(segment, data.texts[segment]));
  return Object.assign(row, { dir: "auto" });
}

// A canvas is drawn when it has a size, and again when that changes.
const sizeWatcher = new ResizeObserver((entries) => entries.forEach(({ target }) => target.draw()));

function plots(sample, start, stop, tinted, nChannels) {
  return sample.signal.channels.slice(0, nChannels).flatMap((channel, index) => {
    const levels = levelsIn(channel, data.stride, start, stop);
    const [name, range] = [data.channels[index], describeRange(channel, levels)];
    const canvas = Object.assign(element("canvas", ""), { role: "img", ariaLabel: `${name}, ${range}` });
    canvas.draw = () => canvas.clientWidth && drawLevels(canvas, levels, tinted);
    canvas.onclick = ({ offsetX }) => {
      open(segmentAt(sample, start + (offsetX / canvas.clientWidth) * (stop - start)));
    };
    sizeWatcher.observe(canvas);
    return [ends("channel", name, range), canvas];
  });
}

function ends(className, left, right) {
  return element("div", `${className} quiet`, element("bdi", "", left), element("bdi", "", right));
}

function axis(start, stop) {
  return ends("axis", ...[start, stop - 1].map((step) => `${data.terms.unit} ${number(step)}`));
}

function drawSample(sample) {
  const name = Object.assign(element("div", "name", sample.name), { title: sample.name });
  const row = Object.assign(element("div", "sample", name), { role: "group", ariaLabel: sample.name });
  if (!sample.size) return row;
  row.append(data.isSpeltOut ? chips(sample) : band(sample, 0, sample.size));
  if (sample.signal && samples.length <= 50) {
    const { times } = sample.signal;
    row.append(...plots(sample, 0, sample.size, null, samples.length === 1 ? 4 : 1));
    row.append(times.length ? ends("axis", ...times) : axis(0, sample.size));
  }
  return row;
}

let waiting = [];

function drawMore() {
  const rows = [];
  // Lines may be long, so a page also ends after many segments.
  for (let nCells = 0; rows.length < Math.min(PAGE_SIZE, waiting.length) && nCells < 20 * PAGE_SIZE; ) {
    rows.push(drawSample(waiting[rows.length]));
    nCells += rows.at(-1).querySelectorAll("button").length;
  }
  waiting = waiting.slice(rows.length);
  picture.append(...rows);
  Object.assign(byId("more"), { hidden: !waiting.length, textContent: `Show more (${number(waiting.length)} left)` });
  return rows.map((row) => row.querySelector("button")).find(Boolean);
}

function drawMatches(query) {
  const has = (text) => text.toLowerCase().includes(query.trim().toLowerCase());
  const textOf = ({ first, last }) => data.texts?.slice(first, last + 1).join(data.isSpeltOut ? "" : " ");
  waiting = query ? samples.filter((sample) => has(sample.name) || has(textOf(sample) ?? "")) : samples;
  byId("matches")?.replaceChildren(query ? `${number(waiting.length)} of ${number(samples.length)}` : "");
  picture.replaceChildren();
  drawMore()?.setAttribute("tabindex", 0);
}

// The picture is one stop for the Tab key, and the arrows move within it.
picture.addEventListener("focusin", ({ target }) => {
  picture.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
});
picture.addEventListener("keydown", (event) => {
  const inNeighbour = (direction) => {
    let row = event.target.closest(".sample")?.[direction];
    while (row && !row.querySelector("button")) row = row[direction];
    return row?.querySelector("button");
  };
  const move = {
    ArrowLeft: () => event.target.previousElementSibling,
    ArrowRight: () => event.target.nextElementSibling,
    ArrowUp: () => inNeighbour("previousElementSibling"),
    ArrowDown: () => inNeighbour("nextElementSibling"),
  }[event.key];
  if (!move || event.altKey || event.metaKey) return;
  event.preventDefault();
  move()?.focus();
});

let shown = {};

/** Show a segment. For a signal, `step` is a moment to look at, and `reach` how far around it. */
function open(segment, step, reach) {
  const [sample, label] = [owners[segment], data.labels[segment]];
  const swatch = paint(element("span", "swatch", label < 0 ? "" : label), label);
  const which = `${data.terms.segment} ${number(segment - sample.first + 1)} of ${number(sample.last - sample.first + 1)}`;
  byId("viewer-title").replaceChildren(swatch, " ", element("bdi", "", data.kinds[label]));
  byId("viewer-place").replaceChildren(element("bdi", "", sample.name), `: ${which}, ${describe(segment)}`);
  byId("previous").ariaDisabled = segment === 0;
  byId("next").ariaDisabled = segment === owners.length - 1;
  const body = byId("viewer-body");
  body.querySelectorAll("canvas").forEach((canvas) => sizeWatcher.unobserve(canvas));
  if (sample.signal) {
    const [from, to] = step === undefined ? [starts[segment], stopOf(segment)] : [step, step + 1];
    reach = Math.min(Math.max(reach ?? Math.max(0.75 * (to - from), 100), 5 * data.stride), sample.size);
    const start = Math.max(0, Math.floor(((from + to) / 2 - reach) / data.stride) * data.stride);
    const stop = Math.min(sample.size, Math.ceil(((from + to) / 2 + reach) / data.stride) * data.stride);
    const tinted = [from, to].map((place) => (place - start) / (stop - start));
    body.replaceChildren(axis(start, stop), band(sample, start, stop), ...plots(sample, start, stop, tinted));
  } else if (data.isSpeltOut) {
    const marked = (own) => (own === segment ? element("mark", "", data.texts[own]) : data.texts[own]);
    body.replaceChildren(...segmentsOf(sample).flatMap((own) => [marked(own), " "]));
  } else {
    body.replaceChildren(data.texts[segment]);
  }
  shown = { segment, step, reach };
  if (!viewer.open) viewer.showModal();
  body.scrollTop = 0;
}

function openNeighbour(offset) {
  if (owners[shown.segment + offset]) open(shown.segment + offset);
}

document.addEventListener("click", (event) => {
  const { segment, step } = event.target.closest("[data-segment]")?.dataset ?? {};
  if (segment === undefined) return;
  event.preventDefault();
  open(+segment, step && +step);
});
viewer.addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") openNeighbour(key === "ArrowLeft" ? -1 : 1);
});
const actions = {
  previous: () => openNeighbour(-1),
  next: () => openNeighbour(1),
  "zoom-in": () => open(shown.segment, shown.step, shown.reach / 3),
  "zoom-out": () => open(shown.segment, shown.step, shown.reach * 3),
  close: () => viewer.close(),
  more: () => drawMore()?.focus(),
};
for (const [id, action] of Object.entries(actions)) byId(id)?.addEventListener("click", action);
byId("search")?.addEventListener("input", ({ target }) => drawMatches(target.value));

picture.className = data.isSpeltOut ? "spelt" : data.signals && samples.length <= 50 ? "signals" : "";
drawMatches("");
picture.ariaBusy = false;

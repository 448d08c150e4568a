// The views of the whole result.

const N_COMMONEST = 40;

const usualKinds = () => [...kinds.values()].filter(({ colour }) => colour >= 0);
const legend = () => paged(make("ul.legend"), [...kinds.keys()], (name) => make("li", kindLink(name)), 40);
const samplesWith = ({ segments }) => new Set(segments.map(({ sample }) => sample)).size;
const unitLink = (unit, ...more) => link("overview", { unit, q: "" }, make("bdi", unit), more);

/** Say in which order the kinds come, and how often documents keep to it. */
function usualOrder() {
  const ranks = new Map(usualKinds().map(({ name }, rank) => [name, rank]));
  let [nPairs, nInOrder] = [0, 0];
  for (const { segments } of samples) {
    const own = [...new Set(segments.map(({ name }) => ranks.get(name) ?? -1))].filter((rank) => rank >= 0);
    own.forEach((rank, n) => own.slice(0, n).forEach((earlier) => (nPairs++, (nInOrder += earlier < rank))));
  }
  const isShared = usualKinds().some((kind) => samplesWith(kind) > 1);
  if (!isShared || nInOrder <= 0.6 * nPairs) return make("p", "These documents keep no usual order.");
  return make("p", `The usual order is that of the numbers. ${percentage(nInOrder / nPairs)} of the pairs of sections in a document keep it.`);
}

function overview(span) {
  if (samples.length === 1 && form !== "lines") return [heading(`The ${terms.sample}`), legend(), bodyOf(samples[0], span)];
  const { lacks, unit } = place;
  const shown = filteredSamples();
  const filter = [lacks && [" that lack ", kindLink(lacks)], unit && [" with the segment ", make("bdi", `“${unit}”`)], patterns.length > 0 && " that match"];
  const isFiltered = filter.some(Boolean);
  return [
    heading(isFiltered ? [`The ${plural(terms.sample)}`, filter, `: ${number(shown.length)} of ${number(samples.length)}`] : `Every ${terms.sample}`),
    isFiltered ? make("p", link("overview", { q: "", lacks: "" }, "Show all")) : form === "passages" && usualOrder(),
    legend(),
    make("p.quiet", `Choose a ${terms.sample} or a ${terms.segment} to open it; the arrow keys move in the picture. A dashed edge marks a doubtful ${terms.segment}.`),
    picture(shown),
    signal && shown.length <= 20 && shown[0]?.segments.length > 0 && [make("h3", sampleLink(shown[0])), chart(shown[0])],
  ];
}

function factsTable(shown) {
  const rows = shown.flatMap(({ name, sources }) => sources.flatMap(({ facts }) => facts.map((own, channel) => ({ name, channel, own }))));
  rows.sort((a, b) => a.channel - b.channel);
  const cellsOf = ({ name, channel, own: [level, spread, period] }) => [make("bdi", channels[channel].name), kindLink(name), level, spread, period && `every ${period} ${plural(terms.unit)}`];
  return [make("h3", `What the readings are like in ${shown.length > 1 ? "each" : "this"} ${terms.kind}`), table(["Channel", capital(terms.kind), "Median", "Nine in ten lie from", "Rhythm"], rows, cellsOf)];
}

function unitsOf({ segments }) {
  const counts = new Map();
  for (const { texts } of segments) counts.set(texts[0], (counts.get(texts[0]) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

const unitItem = ([unit, count]) => make("li", unitLink(unit), make("span.quiet", ` ×${number(count)}`));

function summaryOf(kind, total) {
  const nLacking = samples.length - samplesWith(kind);
  const words = [...new Set(kind.sources.flatMap((source) => source.words ?? []))];
  return [
    make("p.quiet", `${capital(percentage(sizeOf(kind.segments) / total))} of the ${plural(terms.unit)}, in ${counted(kind.segments.length, terms.segment)}. `,
      form !== "lines" && nLacking > 0 && (samplesWith(kind) > 1 || samples.length < 3 || signal) && link("overview", { lacks: kind.name, q: "" }, `${counted(nLacking, terms.sample)} ${nLacking > 1 ? "lack" : "lacks"} it`)),
    kind.colour < 0 && form !== "lines" && make("p", "This is like nothing that the model was fitted on."),
    make("ul.words", words.map((word) => make("li", link("kind", { name: kind.name, q: word, lacks: "" }, make("bdi", word))))),
  ];
}

const totalSize = () => samples.reduce((sum, { segments }) => sum + sizeOf(segments), 0);

function kindsView() {
  const total = totalSize();
  const card = (kind) => make(
    "article",
    make("h3", kindLink(kind.name)),
    summaryOf(kind, total),
    form === "lines" && make("ul.words", unitsOf(kind).slice(0, N_COMMONEST).map(unitItem)),
    kind.sources[0]?.examples?.map((text) => make("blockquote", { dir: "auto" }, text)),
    link("kind", { name: kind.name, q: "", lacks: "" }, form === "lines" ? "See them all" : `${signal ? "See" : "Read"} them all, rename or join`),
  );
  return [heading(`Each ${terms.kind}`), paged(make("div.cards"), [...kinds.values()], card), signal && factsTable([...kinds.values()])];
}

function segmentsTable(segments) {
  const start = ({ sample, texts }) => (form === "lines" ? sample.segments.map((own) => (own.texts === texts ? make("mark", texts[0]) : own.texts[0])) : [texts[0].slice(0, 120), texts[0].length > 120 && "…"]);
  const cellsOf = (segment) => [
    spanLink(segment, whereIs(segment)), kindLink(segment.name), sureness(segment),
    signal ? counted(sizeOf([segment]), terms.unit) : make("bdi", joined(start(segment).filter(Boolean), " ")),
  ];
  return table(["Where", capital(terms.kind), "Trust", signal ? "Length" : "Text"], segments, cellsOf);
}

function kindView() {
  const kind = kinds.get(place.name);
  if (!kind) return kindsView();
  const top = [heading(swatch(kind.name), " ", make("bdi", kind.name)), summaryOf(kind, totalSize())];
  if (form === "lines") return [top, paged(make("ul.words"), unitsOf(kind).filter(([unit]) => hasAll(unit)), unitItem, 5 * PAGE_SIZE)];
  const own = listedSamples.flatMap(({ segments }) => segments.filter((segment) => segment.name === kind.name));
  const shown = own.filter((segment) => !patterns.length || hasAll(segment.sample.name, textOf([segment])));
  const draw = (segment) => make("section", make("h3", spanLink(segment, whereIs(segment)), make("span.quiet", sureness(segment))), passagesOf(segment));
  return [
    top,
    renamer(kind),
    signal && factsTable([kind]),
    make("h3", patterns.length ? `${number(shown.length)} of ${counted(own.length, terms.segment)} that match` : `Every ${terms.segment}`),
    signal ? segmentsTable(shown) : paged(make("div.reader"), shown, draw, PAGE_SIZE / 4),
  ];
}

function describeDeviation({ lacks, misplaced }) {
  const renamed = (name) => corrections.reduce((now, change) => (change.was === now ? change.name : now), name);
  const listed = (fault, names) => names.length > 0 && [fault, joined([...new Set(names.map(renamed))].map(kindLink), ", "), ". "];
  return [listed("Lacks ", lacks), listed("Out of place: ", misplaced)];
}

function unusualView() {
  const draw = (one) => {
    const span = { ...one, sample: samples[one.sample] };
    if (one.remark) return make("li", spanLink(span, whereIs(span)), make("bdi.quiet", `: ${one.remark}`));
    return make("li", sampleLink(span.sample), " ", form === "lines" ? chips(span.sample) : describeDeviation(one));
  };
  return [byId("unusual").content.cloneNode(true), data.unusual.length ? paged(make("ol"), data.unusual, draw) : make("p", "There are none.")];
}

function trustView() {
  const doubtful = listedSamples.flatMap(({ segments }) => segments.filter(isDoubtful)).sort((a, b) => a.percent - b.percent);
  const cellsOf = ({ name, segments }) => {
    const expected = (segment) => (segment.isCorrected ? 100 : segment.percent < 0 ? 50 : segment.percent);
    const percent = Math.round(segments.reduce((sum, segment) => sum + expected(segment) * sizeOf([segment]), 0) / sizeOf(segments));
    const answer = percent >= data.sure ? "Yes" : percent >= data.doubtful ? "Mostly" : "Perhaps not";
    return [kindLink(name), `${answer} (${percent}%)`, `${number(segments.filter(isDoubtful).length)} of ${number(segments.length)}`];
  };
  return [
    byId("trust").content.cloneNode(true),
    make("h3", `Each ${terms.kind}`),
    table([capital(terms.kind), "Would another run find it again?", `Doubtful ${plural(terms.segment)}`], [...kinds.values()], cellsOf),
    make("h3", `Doubtful ${plural(terms.segment)}`),
    doubtful.length
      ? [make("p", `${counted(doubtful.length, terms.segment)} ${doubtful.length > 1 ? "are" : "is"} under ${data.doubtful}% sure. The least sure come first.`), segmentsTable(doubtful)]
      : make("p", "There are none."),
  ];
}

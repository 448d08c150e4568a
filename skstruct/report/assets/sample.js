// One sample, whole.

function passagesOf(segment, canRelabel) {
  const isWhole = segment.texts.length !== sizeOf([segment]);
  return segment.texts.map((text, n) => {
    const span = isWhole ? segment : { sample: segment.sample, start: segment.start + n, stop: segment.start + n + 1 };
    const relabel = canRelabel && button(number(span.start + 1), () => askForLabel(span, segment.name));
    if (relabel) relabel.title = relabel.ariaLabel = `Relabel ${spellRows(span)}`;
    return make("div.passage", relabel, make("p", { dir: "auto" }, marked(text)));
  });
}

function sectionOf(segment, isTarget) {
  const facts = make("span.quiet", `${spellSpan(segment)}, ${sureness(segment)}`);
  const title = make("h3", { tabIndex: -1 }, kindLink(segment.name), facts, button("Relabel", () => askForLabel(segment, segment.name)));
  title.classList.toggle("target", isTarget);
  return make("section.segment", paint(make("div.edge"), segment.name), make("div", title, passagesOf(segment, form === "passages")));
}

/** Return every change of a recording: its runs, and the holes between them. */
function changesOf(sample) {
  const items = sample.segments.flatMap((segment) => (isAfterHole(sample, segment.start) ? [{ after: segment }, segment] : segment));
  const cellsOf = (segment) => {
    if (segment.after) return [`${spellPlace(sample.places[segment.after.start - 1])} to ${spellPlace(sample.places[segment.after.start])}`, "a gap, with no readings", "", "", ""];
    const length = [counted(sizeOf([segment]), terms.unit), hasTimes && ` (from ${terms.unit} ${number(rowsOf(segment)[0] + 1)})`];
    return [spanLink(segment, spellSpan(segment)), kindLink(segment.name), length, sureness(segment), button("Relabel", () => askForLabel(segment, segment.name))];
  };
  return [make("h3", "When each change came"), table(["When", capital(terms.kind), "Length", "Trust", "Correct"], items, cellsOf)];
}

function bodyOf(sample, span) {
  if (!sample.segments.length) return make("p", "It is empty.");
  if (form === "lines") return [withArrows(chips(sample)), resegmenter(sample), table(["Segment", "Kind", "Trust"], sample.segments, (segment) => [unitLink(segment.texts[0]), kindLink(segment.name), sureness(segment)])];
  if (signal) return [chart(sample, span), samples.length === 1 && factsTable([...kinds.values()]), changesOf(sample)];
  const target = span ? sample.segments.findIndex(({ stop }) => stop > span.start) : -1;
  const draw = (segment) => sectionOf(segment, segment === sample.segments[target]);
  const reader = paged(make("div.reader"), sample.segments, draw, 3 * PAGE_SIZE, patterns.length ? sample.segments.length : target + 3 * PAGE_SIZE);
  const nMarks = reader[0].querySelectorAll("mark").length;
  const found = patterns.length > 0 && make("p.quiet", `${counted(nMarks, "place")} marked. `, nMarks > 0 && "Enter, in the search box, goes from one to the next.");
  return [withArrows(band(sample)), found, reader];
}

/** Return links to the samples before and after this one, among those that pass the filter. */
function neighbours(sample) {
  const shown = filteredSamples();
  const at = shown.indexOf(sample);
  const step = (offset, rel, text) => {
    const other = at >= 0 && shown[at + offset];
    return other ? make("a", { rel, href: address("sample", { sample: other.index, unit: place.unit }) }, text) : make("span.quiet", text);
  };
  const which = at < 0 ? "not among those that match" : `${number(at + 1)} of ${number(shown.length)}${shown.length < samples.length ? " that match" : ""}`;
  const steps = [step(-1, "prev", "← Previous"), make("span", which), step(1, "next", "Next →")];
  return make(signal ? "div.title" : "div.title.stays", heading(make("bdi", titleOf(sample))), make("nav.controls", { ariaLabel: plural(terms.sample) }, steps));
}

function sampleView() {
  const sample = samples[place.sample];
  if (!sample) return overview();
  const span = place.start && { sample, start: +place.start, stop: +place.stop };
  if (samples.length === 1) return overview(span);
  const deviation = form === "passages" && data.unusual.find((one) => one.sample === sample.index);
  return [
    neighbours(sample),
    deviation && make("p", describeDeviation(deviation)),
    signal && legend(),
    bodyOf(sample, span),
  ];
}

// The reader's corrections: a list of changes, which is kept in the browser and played over the
// model's segments.

const storageKey = `skstruct ${byId("data").dataset.key}`;
let canStore = true;

/** Use the browser's storage, which its settings may forbid. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    canStore = false;
  }
}

let corrections = stored((storage) => JSON.parse(storage.getItem(storageKey))) ?? [];
// By name: each kind's colour, sign and segments, and the model's kinds that it stands for.
let kinds;

function playCorrections() {
  let nColours = 0;
  const newKind = (name, sources) => {
    const isUnknown = sources[0]?.label < 0;
    return { name, sources, colour: isUnknown ? -1 : nColours++, segments: [] };
  };
  kinds = new Map();
  for (const kind of data.kinds.toSorted((a, b) => (a.label < 0) - (b.label < 0))) {
    if (kinds.has(kind.name)) kinds.get(kind.name).sources.push(kind);
    else kinds.set(kind.name, newKind(kind.name, [kind]));
  }
  for (const sample of samples) sample.segments = sample.found;

  for (const change of corrections) {
    const { name, was, pieces } = change;
    if (pieces) {
      resegment(samples[change.sample], pieces);
    } else if (was === undefined) {
      if (!kinds.has(name)) kinds.set(name, newKind(name, []));
      relabel(samples[change.sample], change);
    } else if (kinds.has(was)) {
      const old = kinds.get(was);
      if (kinds.has(name)) kinds.get(name).sources.push(...old.sources);
      else kinds = new Map([...kinds].map((entry) => (entry[1] === old ? [name, { ...old, name }] : entry)));
      kinds.delete(was);
      for (const sample of samples) {
        sample.segments = sample.segments.map((own) => (own.name === was ? { ...own, name, isRenamed: true } : own));
      }
    }
  }

  for (const sample of samples) for (const segment of sample.segments) kinds.get(segment.name).segments.push(segment);
  kinds = new Map([...kinds].filter(([, kind]) => kind.segments.length));
  let nSigns = 0;
  for (const kind of kinds.values()) kind.sign = kind.colour < 0 ? "?" : String(++nSigns);
}

function relabel(sample, { start, stop, name }) {
  sample.segments = sample.segments.flatMap((segment) => {
    const [from, to] = [Math.max(start, segment.start), Math.min(stop, segment.stop)];
    if (from >= to) return segment;
    // A text whose passages cannot be told apart stays whole.
    if (segment.texts && segment.texts.length !== sizeOf([segment])) return { ...segment, name, isCorrected: true };
    const piece = (start, stop) => ({ ...segment, start, stop, texts: segment.texts?.slice(start - segment.start, stop - segment.start) });
    const pieces = [piece(segment.start, from), { ...piece(from, to), name, isCorrected: true }, piece(to, segment.stop)];
    return pieces.filter((own) => own.start < own.stop);
  });
  if (!signal) return;
  // What is now one run becomes one, unless a hole parts it.
  const isJoined = (own) => own.start > start && own.stop <= stop && !isAfterHole(sample, own.start);
  sample.segments = sample.segments.reduce((runs, own) => {
    if (isJoined(own)) runs.at(-1).stop = own.stop;
    else runs.push(own);
    return runs;
  }, []);
}

function resegment(sample, pieces) {
  let stop = 0;
  sample.segments = pieces.map((text) => ({ ...sample.found[0], start: stop, stop: (stop += [...text].length), texts: [text], isCorrected: true }));
}

function setCorrections(changes, view = location.hash) {
  corrections = changes;
  stored((storage) => storage.setItem(storageKey, JSON.stringify(corrections)));
  playCorrections();
  redraw(view);
}

const correct = (change, view) => setCorrections([...corrections, change], view);

function nameField(value) {
  byId("names").replaceChildren(...[...kinds.keys()].map((name) => make("option", { value: name })));
  const field = make("input", { name: "name", value, required: true, pattern: ".*\\S.*", autocomplete: "off" });
  field.setAttribute("list", "names");
  return field;
}

function formOf(act, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    act();
  };
  return make("form.controls", { onsubmit }, children);
}

/** Return the controls that rename a kind, or join it to another. */
function renamer({ name: was }) {
  const others = [...kinds.keys()].filter((name) => name !== was);
  const field = make("input", { name: "name", value: was, required: true, pattern: ".*\\S.*" });
  const choice = make("select", others.map((name) => make("option", { value: name }, name)));
  const rename = (name) => name !== was && correct({ was, name }, address("kind", { name }));
  return [
    formOf(() => rename(field.value.trim()), make("label", "Name ", field), make("button", "Rename")),
    others.length > 0 && formOf(() => rename(choice.value), make("label", "The same as ", choice), make("button", "Join")),
  ];
}

/** Ask what a span should be called. Its ends can be moved. */
function askForLabel(span, name) {
  const { sample } = span;
  const [low, high] = rowsOf({ sample, start: sample.segments[0].start, stop: sample.segments.at(-1).stop });
  const [start, stop] = rowsOf(span);
  const [from, to] = [start + 1, stop].map((value) => make("input", { type: "number", value, min: low + 1, max: high, required: true }));
  const field = nameField("");
  field.placeholder = name ?? "";
  const apply = () => {
    let [start, stop] = [Math.min(from.value, to.value) - 1, Math.max(from.value, to.value)];
    const isInside = (row) => row >= start && row < stop;
    if (signal) [start, stop] = [sample.rows.findIndex(isInside), sample.rows.findLastIndex(isInside) + 1];
    byId("dialog").close();
    if (start >= 0) correct({ sample: sample.index, start, stop, name: field.value.trim() }, spanAddress({ sample, start, stop }));
  };
  const choose = (name) => () => {
    field.value = name;
    field.form.requestSubmit();
  };
  byId("dialog").replaceChildren(
    make("h2", "Relabel"),
    formOf(
      apply,
      make("label", `From ${terms.unit} `, from),
      make("label", "to ", to),
      make("label", "Name ", field),
      make("button", "Apply"),
      button("Cancel", () => byId("dialog").close()),
    ),
    make("p.quiet", "Type a name, or choose one:"),
    make("div.controls", paged(make("div.controls"), [...kinds.keys()], (name) => button([swatch(name), " ", make("bdi", name)], choose(name)), 30)),
  );
  byId("dialog").showModal();
  field.focus();
}

/** Return the controls that cut a line anew. */
function resegmenter(sample) {
  const shown = sample.segments.map(({ texts }) => texts[0]).join(" ");
  const field = make("input.wide", { name: "line", value: shown, dir: "auto" });
  const letters = (text) => text.replace(/\s/g, "");
  field.oninput = () => field.setCustomValidity(letters(field.value) === letters(shown) ? "" : "Change only the spaces.");
  const apply = () => correct({ sample: sample.index, pieces: field.value.trim().split(/\s+/) });
  return formOf(apply, make("label.wide", "Add or remove spaces ", field), make("button", "Apply"));
}

/** Return the command's table of these segments, in which no spreadsheet takes text for a formula. */
function asTable(segments) {
  const quoted = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const rows = segments.map((segment) => {
    const { sample, name, percent, isCorrected, isRenamed } = segment;
    const probability = isCorrected || percent < 0 ? "" : percent / 100;
    // The model's word for what it does not know is no name to teach it.
    const known = kinds.get(name).sources[0]?.label < 0 && !isCorrected && !isRenamed ? "" : name;
    return [quoted(sample.key), kinds.get(name).sources[0]?.label ?? "", quoted(known), ...rowsOf(segment), probability].join();
  });
  return ["sample,label,name,start,stop,probability", ...rows, ""].join("\n");
}

function download(isWhole) {
  const isChosen = (segment) => isWhole || segment.isCorrected || segment.isRenamed;
  const asLine = ({ segments }) => `${segments.map(({ texts }) => texts[0]).join(" ")}\n`;
  const text = form === "lines"
    ? samples.filter(({ segments }) => segments.some(isChosen)).map(asLine).join("")
    : asTable(samples.flatMap(({ segments }) => segments.filter(isChosen)));
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  make("a", { href, download: knownFile }).click();
}

const knownFile = form === "lines" ? "corrections.txt" : "corrections.csv";

function correctionsView() {
  const describe = ({ name, was, pieces, start, stop, sample: index }) => {
    const span = { sample: samples[index], start, stop };
    if (pieces) return [sampleLink(span.sample), " is ", make("bdi", pieces.join(" "))];
    return [was === undefined ? spanLink(span, whereIs(span)) : make("bdi", was), " is now ", make("bdi", name)];
  };
  const undo = (change) => button("Undo", () => setCorrections(corrections.filter((other) => other !== change)));
  const how = form === "lines"
    ? "Open a line to cut it anew."
    : `Open a ${terms.kind} to rename it or to join it to another. Open a ${terms.sample} to relabel a part of it.`;
  const what = plural(form === "lines" ? "line" : terms.segment);
  return [
    heading("Your corrections"),
    make("p", how, canStore ? " They are kept in this browser, and not in this file." : " This browser does not keep them, so download them before you leave."),
    corrections.length ? paged(make("ol"), corrections, (change) => make("li", describe(change), " ", undo(change))) : make("p", "There are none yet."),
    make("p.controls", corrections.length > 0 && button(`Download the corrected ${what}`, () => download(false)), button(`Download all ${what}`, () => download(true))),
    make("p", "Then run the command again with ", make("code", `--known ${knownFile}`), ". The model keeps what the file says, and learns from it for the rest."),
    form !== "lines" && make("p.quiet", `In the file, as in the command's own table, start counts from 0 and stop is the first ${terms.unit} that is left out.`),
  ];
}

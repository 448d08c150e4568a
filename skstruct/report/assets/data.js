// Unpacks what the model found.

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < binary.length; place++) bytes[place] = binary.charCodeAt(place);
  return bytes;
}

async function unpack(text) {
  const stream = new Response(fromBase64(text)).body.pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(10);
  return [JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), bytes.subarray(end + 1)];
}

const [data, arrayBytes] = await unpack(document.getElementById("data").textContent);
const { terms, form, signal } = data;

/** Undo `_store` of `_packing.py`. */
function readArray({ offset, length, width, low, step }) {
  const values = new Float64Array(length);
  const [first, second] = [0, 1].map((byte) => (byte < width ? arrayBytes.subarray(offset + byte * length) : new Uint8Array(length)));
  for (let place = 0; place < length; place++) {
    let level = first[place] | (second[place] << 8);
    for (let byte = 2; byte < width; byte++) level += 256 ** byte * arrayBytes[offset + byte * length + place];
    values[place] = level ? (low + level) * step : NaN;
  }
  return values;
}

function readSums(stored) {
  const [values, first, unit] = [readArray(stored), stored.first ?? 0, stored.unit ?? 1];
  for (let place = 0, sum = 0; place < values.length; place++) values[place] = first + (sum += values[place]) * unit;
  return values;
}

/** Return places that never run back, though a clock does in autumn. */
function rising(places) {
  let x = places;
  for (let step = 1; step < x.length; step++) {
    if (x[step] >= x[step - 1]) continue;
    if (x === places) x = places.slice();
    x[step] = x[step - 1];
  }
  return x;
}

/** Return the first number below `length` of which `holds` is true, as it is of all later ones. */
function firstWhere(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

const [allRows, allPlaces] = signal ? [readSums(signal.rows), readSums(signal.places)] : [];
const holes = new Set(signal?.holes);

// A sample's `found` are the model's segments, and its `segments` those after the corrections.
let nSegments = 0;
const samples = data.names.map((name, index) => {
  const sample = { index, name, key: data.keys[index] };
  sample.found = Array.from({ length: data.counts[index] }, () => {
    const n = nSegments++;
    const [start, stop, percent] = [data.starts[n], data.stops[n], data.percents[n]];
    return { sample, name: data.kinds[data.kindOf[n]].name, start, stop, percent, texts: data.texts?.[n] };
  });
  if (signal) {
    const span = signal.offsets.slice(index, index + 2);
    Object.assign(sample, { offset: span[0], rows: allRows.subarray(...span), places: allPlaces.subarray(...span) });
    sample.x = rising(sample.places);
  }
  return sample;
});
const byName = new Intl.Collator("en", { numeric: true }).compare;
const listedSamples = form === "lines" ? samples : samples.toSorted((a, b) => byName(a.name, b.name));

const isAfterHole = (sample, step) => holes.has(sample.offset + step);

/** Return where a span of steps begins and ends on the axis. It reaches to the next, unless a hole lies between. */
function extentOf({ sample, start, stop }) {
  if (!signal) return [start, stop];
  const { x } = sample;
  return [x[start], stop < x.length && !isAfterHole(sample, stop) ? x[stop] : x[stop - 1] + signal.interval];
}

/** Return a span's `start` and `stop` as the command's table counts them. */
function rowsOf({ sample, start, stop }) {
  if (!signal) return [start, stop];
  const ends = [sample.rows[start], sample.rows[stop - 1]];
  return [Math.min(...ends), Math.max(...ends) + 1];
}

const isDoubtful = (segment) => !segment.isCorrected && segment.percent < data.doubtful;
const sizeOf = (segments) => segments.reduce((sum, { start, stop }) => sum + stop - start, 0);

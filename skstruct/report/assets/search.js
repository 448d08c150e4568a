// Search. A sample matches if it has every word, in any order. Quotation marks make a phrase.

let patterns = [];

function setQuery(query = "") {
  const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&");
  // Lines are searched without their spaces, so that they match both as shown and as given.
  const gap = form === "lines" ? "" : "\\s+";
  patterns = [...query.normalize().matchAll(/["“”]([^"“”]+)["“”]?|[^\s"“”]+/g)]
    .map(([word, phrase]) => (phrase ?? word).trim().split(/\s+/).map(escaped).join(gap))
    .filter(Boolean)
    .map((source) => new RegExp(source, "giu"));
}

const textOf = (segments) => segments.flatMap(({ texts }) => texts ?? []).join(form === "lines" ? "" : "\n");
const hasAll = (...texts) => patterns.every((pattern) => texts.some((text) => text.search(pattern) >= 0));

/** Return the samples that pass the search and the other filters of the address. */
function filteredSamples() {
  const { lacks, unit } = place;
  return listedSamples.filter(
    (sample) =>
      (!lacks || !sample.segments.some(({ name }) => name === lacks)) &&
      (!unit || sample.segments.some(({ texts }) => texts[0] === unit)) &&
      (!patterns.length || hasAll(sample.name, (sample.text ??= textOf(sample.found)))),
  );
}

/** Return pieces of one text as nodes, with the matches marked, also where they cross pieces. */
function markedPieces(pieces, separator) {
  if (!patterns.length) return pieces;
  const whole = pieces.join(separator);
  const isHit = new Uint8Array(whole.length);
  for (const pattern of patterns) {
    for (const match of whole.matchAll(pattern)) isHit.fill(1, match.index, match.index + match[0].length);
  }
  let next = 0;
  return pieces.map((piece) => {
    const [nodes, stop] = [[], next + piece.length];
    for (let start = next, end = start; start < stop; start = end) {
      while (end < stop && isHit[end] === isHit[start]) end++;
      nodes.push(isHit[start] ? make("mark", whole.slice(start, end)) : whole.slice(start, end));
    }
    next = stop + separator.length;
    return nodes;
  });
}

const marked = (text) => markedPieces([text], "")[0];

/** Return the words about a sample's first match. */
function excerpt({ text }) {
  const at = patterns.map((pattern) => text.search(pattern)).find((index) => index >= 0);
  if (at === undefined) return null;
  return make("p.excerpt.quiet", { dir: "auto" }, at > 60 && "…", marked(text.slice(Math.max(0, at - 60), at + 120)), at + 120 < text.length && "…");
}

// Draws readings. A channel holds `low + step * level` for each row or, with a stride above 1, the
// lowest and the highest for every `stride` rows. A level of -1 is a gap.

/** Return the levels that cover the rows from `start` up to `stop`. */
function levelsIn(channel, stride, start, stop) {
  if (stride === 1) return channel.levels.slice(start, stop);
  return channel.levels.slice(2 * Math.floor(start / stride), 2 * Math.ceil(stop / stride));
}

function extremes(levels) {
  let [low, high] = [Infinity, -Infinity];
  for (const level of levels) {
    if (level < 0) continue;
    if (level < low) low = level;
    if (level > high) high = level;
  }
  return [low, high];
}

function describeRange(channel, levels) {
  const [low, high] = extremes(levels).map((level) => channel.low + channel.step * level);
  if (!(low <= high)) return "no readings";
  const digits = Math.max(0, Math.min(20, 2 - Math.floor(Math.log10(high - low || 1))));
  const spell = (value) => value.toLocaleString("en", { maximumFractionDigits: digits });
  return `${spell(low)} to ${spell(high)}`;
}

/** Draw a line over a tinted stretch, whose ends are shares of the width. */
function drawLevels(canvas, levels, tinted) {
  const scale = devicePixelRatio;
  const width = (canvas.width = Math.ceil(canvas.clientWidth * scale));
  const height = (canvas.height = Math.ceil(canvas.clientHeight * scale));
  const pen = canvas.getContext("2d");
  if (tinted) {
    pen.fillStyle = "#ffe9b8";
    pen.fillRect(tinted[0] * width, 0, Math.max((tinted[1] - tinted[0]) * width, 2), height);
  }
  const [low, high] = extremes(levels);
  const y = (level) => height * (0.95 - 0.9 * (high > low ? (level - low) / (high - low) : 0.5));
  const nColumns = Math.min(levels.length, width);
  let isAfterGap = true;
  for (let column = 0; column < nColumns; column++) {
    const edge = (place) => Math.floor((place * levels.length) / nColumns);
    const [bottom, top] = extremes(levels.slice(edge(column), edge(column + 1)));
    const x = ((column + 0.5) * width) / nColumns;
    if (bottom <= top) {
      if (isAfterGap) pen.moveTo(x - scale, y(bottom));
      pen.lineTo(x, y(bottom));
      pen.lineTo(x, y(top));
    }
    isAfterGap = bottom > top;
  }
  Object.assign(pen, { strokeStyle: "#333", lineWidth: scale, lineJoin: "round" }).stroke();
}


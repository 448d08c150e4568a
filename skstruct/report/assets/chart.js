// Draws a sample's readings with Bokeh, which is given only what is in view and none of the users'
// text: it would read some of that as formulas.

const N_COLUMNS = 1000;
const N_CHANNELS_AT_FIRST = 8;
// Charts that are off the screen are drawn after the others, so many milliseconds apart.
const PAUSE = 150;

const channels = (signal?.channels ?? []).map((channel, index) => ({
  ...channel,
  index,
  isShown: index < N_CHANNELS_AT_FIRST || channel.isSurprise,
}));
const chartOptions = { showsAll: false, drag: "zooms" };
let closeChart = () => {};

/** Return a channel's readings at a sample's steps. With a stride, its lows and highs stand for them. */
function readingsOf(channel, { offset, x }) {
  if (!channel.values) {
    const kept = readArray(signal.values[channel.index]);
    channel.values = signal.stride === 1 ? kept : allPlaces.map((_, step) => kept[Math.floor((2 * step) / signal.stride)]);
  }
  return channel.values.subarray(offset, offset + x.length);
}

function spellValue(channel, value) {
  if (Number.isNaN(value)) return "missing";
  if (channel.codes?.includes(value)) return `${value}, read as missing`;
  const digits = channel.isSurprise ? 1 : Math.min(20, Math.max(0, -Math.floor(Math.log10(signal.values[channel.index].step))));
  return channel.labels?.[value] ?? value.toLocaleString("en", { maximumFractionDigits: digits });
}

/** Return, in order, the steps of the lowest and the highest reading between two. */
function extremes(readings, start, stop) {
  let low = Infinity, high = -Infinity, lowest = start, highest = start;
  for (let step = start; step < stop; step++) {
    const value = readings[step];
    if (value < low) (low = value), (lowest = step);
    if (value > high) (high = value), (highest = step);
  }
  return new Set([Math.min(lowest, highest), Math.max(lowest, highest)]);
}

/** Return a line through the readings between two steps or, where they are many, through their lows and highs. */
function trace(sample, readings, start, stop) {
  const [x, y] = [[], []];
  const width = (sample.x[stop - 1] - sample.x[start]) / N_COLUMNS;
  const breaks = sample.found.map((segment) => segment.start).filter((step) => step > start && isAfterHole(sample, step)).reverse();
  for (let first = start, step = start; first < stop; first = step) {
    if (first === breaks.at(-1)) x.push(sample.x[breaks.pop()]), y.push(NaN);
    const end = Math.min(stop, breaks.at(-1) ?? stop);
    step = first + 1 + firstWhere(end - first - 1, (n) => sample.x[first + 1 + n] - sample.x[first] >= width);
    for (const own of extremes(readings, first, step)) x.push(sample.x[own]), y.push(readings[own]);
  }
  return { x, y };
}

/** Return the range to show. A few readings that lie far beyond all others are left outside it. */
function scaleOf(values, showsAll) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  if (!sorted.length) return [0, 1];
  const nOutside = showsAll || sorted.length < 10 ? 0 : Math.ceil(0.02 * sorted.length);
  const [low, high] = [sorted[nOutside], sorted.at(-1 - nOutside)];
  const kept = high > low ? sorted.filter((value) => value >= low - 3 * (high - low) && value <= high + 3 * (high - low)) : sorted;
  const margin = 0.08 * (kept.at(-1) - kept[0]) || 1;
  return [kept[0] - margin, kept.at(-1) + margin];
}

/** Return the colour that the style sheet gives an element. */
function colourOf(probe, property = "backgroundColor") {
  document.body.append(probe);
  const colour = getComputedStyle(probe)[property];
  probe.remove();
  return colour;
}

/** Return the coloured stretches between two places. Where they are too many, some stand for all. */
function stretches(sample, from, to, colours) {
  const { segments } = sample;
  const [first, last] = [from, to].map((x) => firstWhere(segments.length, (n) => extentOf(segments[n])[1] > x));
  const width = (to - from) / N_COLUMNS;
  const found = last - first < N_COLUMNS
    ? segments.slice(first, last + 1).map((segment) => [segment, ...extentOf(segment)])
    : Array.from({ length: N_COLUMNS }, (_, n) => [segmentAt(sample, from + (n + 0.5) * width), from + n * width, from + (n + 1) * width]);
  const shown = found.filter(([segment]) => segment);
  return { x0: shown.map((own) => own[1]), x1: shown.map((own) => own[2]), colour: shown.map(([{ name }]) => colours.get(name)) };
}

/** Return the plot of one channel, and the function that gives it the readings between two steps. */
function channelPlot(channel, sample, range, bands, events, remark) {
  const [ink, faint, alarm] = ["span", "span.quiet", "span.alarm"].map((what) => colourOf(make(what), "color"));
  const sources = Array.from({ length: 3 }, () => new Bokeh.ColumnDataSource({ data: { x: [], y: [], x0: [], x1: [] } }));
  const [line, outside, peaks] = sources;
  const [x, y, yRange] = [{ field: "x" }, { field: "y" }, new Bokeh.Range1d()];
  const tools = { zooms: new Bokeh.BoxZoomTool({ dimensions: "width" }), pans: new Bokeh.PanTool({ dimensions: "width" }) };
  const wheel = new Bokeh.WheelZoomTool({ dimensions: "width", modifiers: { ctrl: true }, maintain_focus: false });
  const plot = Bokeh.Plotting.figure({
    x_range: range, y_range: yRange, x_axis_type: ["time", "clock"].includes(signal.axis) ? "datetime" : "linear",
    height: heightOf(channel), sizing_mode: "stretch_width", min_border_left: 64, min_border_right: 8,
    tools: [tools[chartOptions.drag], wheel, new Bokeh.CrosshairTool({ dimensions: "height", line_color: faint })],
    toolbar_location: null, background_fill_color: null, border_fill_color: null, outline_line_color: faint, outline_line_alpha: 0.4,
  });
  plot.toolbar.active_scroll = wheel;
  for (const grid of plot.grid) grid.visible = false;
  for (const axis of plot.axis) {
    axis.setv({ axis_line_color: null, major_tick_line_color: faint, minor_tick_line_color: null, major_label_text_color: faint, major_label_text_font: "sans-serif" });
    if (axis.formatter instanceof Bokeh.BasicTickFormatter) axis.formatter.power_limit_high = 9;
    else axis.formatter.setv({ days: "%d %b", months: "%b %Y", hours: "%H:%M", minutes: "%H:%M", seconds: "%H:%M:%S", minsec: "%H:%M:%S" });
  }
  plot.left[0].ticker.setv({ desired_num_ticks: 3, min_interval: channel.labels ? 1 : 0 });
  plot.vstrip({ x0: { field: "x0" }, x1: { field: "x1" }, fill_color: { field: "colour" }, fill_alpha: 0.3, line_color: null, source: bands });
  plot.line({ x, y, line_color: ink, source: line });
  plot.scatter({ x, y, marker: "diamond", size: 11, color: ink, source: outside });
  plot.scatter({ x, y, marker: "inverted_triangle", size: 14, color: alarm, source: peaks });
  plot.segment({ x0: { field: "x0" }, x1: { field: "x1" }, y0: y, y1: y, color: alarm, line_width: 6, source: peaks });
  const ahead = signal.forecasts[sample.index];
  const [mean, low, high] = ahead?.channels[channel.index] ?? [];
  if (mean) {
    const source = new Bokeh.ColumnDataSource({ data: { x: ahead.places, y: mean, low, high } });
    plot.varea({ x, y1: { field: "low" }, y2: { field: "high" }, fill_color: faint, fill_alpha: 0.3, source });
    plot.line({ x, y, line_color: ink, line_dash: [5, 3], line_width: 1.5, source });
  }

  const all = readingsOf(channel, sample);
  const update = (start, stop) => {
    line.data = trace(sample, all, start, stop);
    const { x, y } = line.data;
    const expected = mean && range.end > ahead.places[0] ? [...low, ...high] : [];
    const readings = chartOptions.showsAll ? y : y.filter((value) => !channel.codes?.includes(value));
    const [bottom, top] = scaleOf([...readings, ...expected], chartOptions.showsAll);
    yRange.setv({ start: bottom, end: top });
    const far = [...y.keys()].filter((n) => y[n] < bottom || y[n] > top);
    outside.data = { x: far.map((n) => x[n]), y: far.map((n) => Math.min(Math.max(y[n], bottom), top)) };
    const [x0, x1] = [0, 1].map((end) => events.map((event) => event[end]));
    peaks.data = { x0, x1, x: events.map(([from, to]) => (from + to) / 2), y: events.map(() => top) };
    remark.textContent = far.length ? "◆ lies off the scale" : "";
  };
  return { plot, update };
}

const heightOf = (channel) => (channel.isSurprise ? 110 : 150);

/** Return the place of a channel's plot, and the function that shows a reading above it. */
function channelFigure(channel, sample) {
  const [value, remark, holder] = [make("output"), make("span.quiet"), make("div.plot")];
  holder.style.height = `${heightOf(channel)}px`;
  const ahead = signal.forecasts[sample.index];
  const [mean, low, high] = ahead?.channels[channel.index] ?? [];
  const show = (at, step) => {
    const n = mean && at > sample.x.at(-1) + signal.interval / 2 ? nearest(ahead.places, at) : -1;
    const spell = (own) => spellValue(channel, own);
    value.value = n >= 0 ? `${spell(mean[n])} (${spell(low[n])} to ${spell(high[n])})` : step === undefined ? "" : spell(readingsOf(channel, sample)[step]);
  };
  const codes = channel.labels?.slice(0, 12).map((label, code) => `${code} = ${label}`).join(", ");
  const caption = make("figcaption", make("bdi", channel.name), value, codes && make("bdi.quiet", codes, channel.labels.length > 12 && ", …"), remark);
  return { channel, holder, remark, show, node: make("figure", caption, holder) };
}

function nearest(places, x) {
  const next = Math.min(firstWhere(places.length, (n) => places[n] >= x), places.length - 1);
  return next > 0 && x - places[next - 1] < places[next] - x ? next - 1 : next;
}

/** Return the charts of a sample, with their controls. They show `span`, or else all. */
function chart(sample, span) {
  const ahead = signal.forecasts[sample.index]?.places;
  const whole = [sample.x[0], ahead?.at(-1) ?? sample.x.at(-1) + signal.interval];
  const range = new Bokeh.Range1d({ start: whole[0], end: whole[1], bounds: whole, min_interval: signal.interval });
  const bands = new Bokeh.ColumnDataSource({ data: { x0: [], x1: [], colour: [] } });
  const colours = new Map([...kinds.keys()].map((name) => [name, colourOf(swatch(name))]));
  const events = data.unusual.filter((event) => event.sample === sample.index).map(({ start, stop }) => [sample.x[start], sample.x[stop - 1]]);
  const [inView, pointed] = [make("span.in-view"), make("output.pointed", "Point at a chart to read it.")];
  const marker = make("div.window");
  const figures = make("div.figures", { tabIndex: 0, role: "group", ariaLabel: "Charts. The arrows move and zoom.", ariaBusy: true });
  const plots = channels.filter(({ isShown }) => isShown).map((channel) => channelFigure(channel, sample));

  const stepsInView = () => {
    const stop = Math.max(1, firstWhere(sample.x.length, (step) => sample.x[step] > range.end));
    return { sample, start: Math.min(firstWhere(sample.x.length, (step) => sample.x[step] >= range.start), stop - 1), stop };
  };
  const fill = (own, { start, stop }) => own.update?.(Math.max(start - 1, 0), Math.min(stop + 1, sample.x.length));
  const update = () => {
    const steps = stepsInView();
    bands.data = stretches(sample, range.start, range.end, colours);
    for (const own of plots) fill(own, steps);
    const share = (x) => `${Math.min(100, (100 * (x - whole[0])) / (sample.x.at(-1) + signal.interval - whole[0]))}%`;
    Object.assign(marker.style, { marginLeft: share(range.start), marginRight: `calc(100% - ${share(range.end)})` });
    inView.textContent = `In view: ${spellSpan(steps)}${hasTimes && signal.axisName ? ` (${signal.axisName})` : ""}`;
  };
  const point = (x) => {
    const segment = segmentAt(sample, x);
    const step = segment && nearest(sample.x, x);
    const at = { sample, start: step, stop: step + 1 };
    const elsewhere = ahead && x > sample.x.at(-1) ? `${spellPlace(ahead[nearest(ahead, x)])}, forecast` : "No readings here.";
    const name = segment && segmentAt(sample, sample.x[step])?.name;
    pointed.replaceChildren(make("span", name ? [hasTimes && `${spellSpan(at)}, `, `${spellRows(at)} `, swatch(name), " ", make("bdi", name)] : elsewhere));
    for (const own of plots) own.show(x, step);
  };
  const look = (middle, width) => {
    width = Math.min(Math.max(width, 2 * signal.interval), whole[1] - whole[0]);
    const start = Math.min(Math.max(middle - width / 2, whole[0]), whole[1] - width);
    range.setv({ start, end: start + width });
  };
  const move = (shift, factor) => () => {
    look((range.start + range.end) / 2 + shift * (range.end - range.start), factor * (range.end - range.start));
    point((range.start + range.end) / 2);
  };
  figures.onkeydown = (event) => {
    const act = { ArrowLeft: move(-0.1, 1), ArrowRight: move(0.1, 1), ArrowUp: move(0, 0.5), ArrowDown: move(0, 2) }[event.key];
    if (act && !event.altKey && !event.metaKey) event.preventDefault(), act();
  };

  if (span) {
    const [from, to] = extentOf(span);
    look((from + to) / 2, Math.max(1.5 * (to - from), 100 * signal.interval));
    point(from);
  } else if (ahead) {
    look(whole[1], 6 * (whole[1] - sample.x.at(-1)));
  }
  let frame;
  range.change.connect(() => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(update);
  });
  update();
  figures.append(...plots.map(({ node }) => node));
  // Bokeh measures its place, and takes a while, so it draws once the rest is on the screen.
  const [drawing, holders] = [new Bokeh.Document(), []];
  const add = (own) => {
    const { plot, update } = channelPlot(own.channel, sample, range, bands, events, own.remark);
    fill(Object.assign(own, { update }), stepsInView());
    for (const event of ["mousemove", "tap"]) plot.on_event(event, ({ x }) => Number.isFinite(x) && point(x));
    holders.push(own.holder);
    drawing.add_root(plot);
  };
  const views = new Promise((next) => requestAnimationFrame(() => setTimeout(next))).then(() => {
    plots.filter(({ holder }) => holder.getBoundingClientRect().top < innerHeight).forEach(add);
    return Bokeh.embed.add_document_standalone(drawing, figures, holders);
  });
  let timer;
  views.then(() => {
    figures.ariaBusy = false;
    const rest = plots.filter(({ update }) => !update);
    timer = setInterval(() => (rest.length ? add(rest.shift()) : clearInterval(timer)), PAUSE);
  });
  closeChart = () => views.then((all) => {
    clearInterval(timer);
    all.clear();
    Bokeh.documents.splice(Bokeh.documents.indexOf(drawing), 1);
  });

  const setting = (owner, key, value) => ({ target }) => {
    owner[key] = value(target);
    redraw(location.hash, () => byId(target.id));
  };
  const tick = (id, owner, key, ...label) => make("label", make("input", { id, type: "checkbox", checked: owner[key], onchange: setting(owner, key, (box) => box.checked) }), " ", label);
  const drags = ["zooms", "pans"].map((drag) => make("option", { selected: drag === chartOptions.drag }, drag));
  const nHidden = channels.length - plots.length;
  if (place.keepsView) look(...place.keepsView);
  place.viewOfChart = () => [(range.start + range.end) / 2, range.end - range.start];
  return make(
    "div.chart",
    withArrows(band(sample)),
    marker,
    make(
      "div.controls",
      button("Zoom in", move(0, 0.4)), button("Zoom out", move(0, 2.5)), button("Earlier", move(-0.5, 1)), button("Later", move(0.5, 1)), button("Show all", () => look(whole[0], Infinity)),
      button("Relabel what is in view", () => askForLabel(stepsInView())),
      make("label", "Dragging ", make("select", { id: "drag", onchange: setting(chartOptions, "drag", (choice) => choice.value) }, drags)),
      tick("shows-all", chartOptions, "showsAll", "Scale to extreme readings"),
    ),
    make("p.readout", inView, pointed),
    figures,
    make("p.quiet", events.length > 0 && [make("span.alarm", "▼"), " marks an anomaly. "], ahead && "The dashed line is the forecast, within its quantiles. ",
      "A stretch without colour has no readings. Surprise is high where a reading was hard to predict. Ctrl and the wheel zoom too."),
    make("details", { open: nHidden > 0 }, make("summary", nHidden ? `${number(nHidden)} of the channels ${nHidden > 1 ? "are" : "is"} not drawn. Choose channels` : "Choose channels"),
      make("div.controls", channels.map((channel) => tick(`channel-${channel.index}`, channel, "isShown", make("bdi", channel.name))))),
  );
}

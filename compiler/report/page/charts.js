// The timeline and the memory curve, which share one axis of time.

const LEFT = 76;
const RIGHT = 12;
const LANE = 26;
const CURVE = 150;
const ARENA_KINDS = ["weight_copies", "gradients", "activations"];

// Round numbers from `from` to `to`, about `count` of them.
function ticks(from, to, count) {
  const rough = (to - from) / count;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

class Charts {
  constructor(clocks, report) {
    Object.assign(this, { clocks, report });
    this.duration = largest(clocks.map((clock) => Math.max(clock.now, clock.linkFree))) || 1e-9;
    this.range = [0, this.duration];
    this.timeline = svg("svg", { id: "timeline", role: "img", "aria-label": "Timeline" });
    this.curve = svg("svg", { id: "memory-curve", role: "img", "aria-label": "Memory curve" });
    this.tip = html("div", { id: "tip", hidden: "" });
    for (const chart of [this.timeline, this.curve]) this.listenTo(chart);
    addEventListener("resize", () => this.draw());
  }

  x(time) {
    const [from, to] = this.range;
    const share = Math.min(1, Math.max(0, (time - from) / (to - from)));
    return LEFT + share * (this.width - LEFT - RIGHT);
  }

  timeAt(x) {
    const [from, to] = this.range;
    return from + Math.min(1, Math.max(0, (x - LEFT) / (this.width - LEFT - RIGHT))) * (to - from);
  }

  visible(spans) {
    return spans.filter((span) => span.end > this.range[0] && span.start < this.range[1]);
  }

  bytesAt(span, kinds = ARENA_KINDS) {
    return sum(kinds.map((kind) => this.report.arena_curve?.[kind][span.number] ?? 0));
  }

  draw() {
    this.width = Math.max(this.timeline.getBoundingClientRect().width, 2 * LEFT);
    this.lanes = new Map([this.timeline, this.curve].map((chart) => [chart, []]));
    this.drawTimeline();
    this.drawCurve();
  }

  drawTimeline() {
    const shapes = [];
    let top = 4;
    for (const { index, compute, transfers } of this.clocks) {
      const name = this.clocks.length > 1 ? `stage ${index}` : "compute";
      for (const [label, spans] of [[name, compute], ["link", transfers]]) {
        if (spans === transfers && spans.length === 0) continue;
        this.lanes.get(this.timeline).push({ top, bottom: top + LANE, spans });
        shapes.push(this.label(label, top + LANE / 2), ...this.boxes(spans, top));
        top += LANE + 4;
      }
      top += 6;
    }
    this.finish(this.timeline, top, shapes);
  }

  // One path for each color, so that a long step is still only a few elements.
  boxes(spans, top) {
    const paths = new Map();
    for (const { start, end, group } of this.visible(spans)) {
      const width = this.x(end) - this.x(start);
      const drawn = group === "transfer" ? Math.max(width, 2) : width;
      const left = this.x(start);
      const box = `M${left} ${top}h${drawn > 4 ? drawn - 1 : drawn}v${LANE}H${left}z`;
      paths.set(group, (paths.get(group) ?? "") + box);
    }
    return [...paths].map(([group, d]) => svg("path", { class: group, d }));
  }

  drawCurve() {
    const height = this.clocks.length > 1 ? CURVE / 2 : CURVE;
    const peak = largest(this.clocks.flatMap((c) => c.compute.map((span) => this.bytesAt(span))));
    const shapes = [];
    let bottom = 0;
    for (const { index, compute } of this.clocks) {
      bottom += height + 20;
      this.lanes.get(this.curve).push({ top: bottom - height, bottom, spans: compute });
      const y = (bytes) => bottom - (height * bytes) / (peak || 1);
      for (let count = ARENA_KINDS.length; count > 0; --count) {
        const kinds = ARENA_KINDS.slice(0, count);
        const steps = this.visible(compute).map(
          (span) => `H${this.x(span.start)}V${y(this.bytesAt(span, kinds))}H${this.x(span.end)}`,
        );
        const d = `M${LEFT} ${bottom}${steps.join("")}V${bottom}z`;
        shapes.push(svg("path", { class: kinds.at(-1), d }));
      }
      shapes.push(
        svg("path", { class: "rule", d: `M${LEFT} ${y(peak)}H${this.width - RIGHT}` }),
        this.label(formatBytes(peak), y(peak)),
        this.label(this.clocks.length > 1 ? `stage ${index}` : formatBytes(peak / 2), y(peak / 2)),
      );
    }
    this.finish(this.curve, bottom + 4, shapes);
  }

  label(text, y) {
    return svg("text", { class: "label", x: LEFT - 10, y }, text);
  }

  finish(chart, bottom, shapes) {
    const times = ticks(...this.range, Math.max(2, this.width / 140));
    const grid = times.map((time) => `M${this.x(time)} 0V${bottom}`).join("");
    const labels = times
      .filter((time) => this.x(time) < this.width - 30)
      .map((time) => svg("text", { x: this.x(time), y: bottom + 14 }, formatSeconds(time, 6)));
    chart.setAttribute("height", bottom + 22);
    chart.replaceChildren(svg("path", { class: "rule", d: grid }), ...shapes, ...labels);
  }

  listenTo(chart) {
    const position = (event) => {
      const { left, top } = chart.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    const selection = svg("rect", { class: "selection", height: "100%" });
    let anchor = null;
    chart.addEventListener("pointerdown", (event) => {
      [anchor] = position(event);
      chart.setPointerCapture(event.pointerId);
    });
    chart.addEventListener("pointermove", (event) => {
      const [x, y] = position(event);
      this.showTip(anchor === null && x >= LEFT && this.spanAt(chart, x, y), event);
      if (anchor === null) return;
      chart.append(fill(selection, { x: Math.min(anchor, x), width: Math.abs(x - anchor) }, []));
    });
    chart.addEventListener("pointerup", (event) => {
      const ends = [anchor, position(event)[0]].sort((a, b) => a - b);
      const isDrag = anchor !== null && ends[1] - ends[0] > 4;
      anchor = null;
      selection.remove();
      if (isDrag) this.zoom(ends.map((x) => this.timeAt(x)));
    });
    chart.addEventListener("pointerleave", () => this.showTip(null));
    chart.addEventListener("dblclick", () => this.zoom([0, this.duration]));
  }

  zoom(range) {
    if (range[1] - range[0] > 1e-9 * this.duration) this.range = range;
    this.draw();
  }

  spanAt(chart, x, y) {
    const lane = this.lanes.get(chart).find(({ top, bottom }) => top <= y && y <= bottom);
    const span = lane?.spans.find(({ end }) => end >= this.timeAt(x - 1));
    return span?.start <= this.timeAt(x + 1) && span;
  }

  showTip(span, event) {
    this.tip.hidden = !span;
    if (!span) return;
    const { command, start, end, microBatch } = span;
    const isSplit = this.report.schedule?.micro_batches > 1;
    const lines = [
      `${formatSeconds(end - start)}, from ${formatSeconds(start)}`,
      command.bytes > 0 && `${formatBytes(command.bytes)} moved`,
      `${formatBytes(this.bytesAt(span))} of the arena in use`,
      isSplit && microBatch > 0 && `micro-batch ${microBatch}`,
    ];
    this.tip.replaceChildren(
      html("strong", {}, command.name),
      ...lines.filter(Boolean).map((line) => html("div", {}, line)),
      html("code", {}, command.source),
    );
    const left = Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 24);
    Object.assign(this.tip.style, { left: `${left}px`, top: `${event.clientY + 16}px` });
  }
}

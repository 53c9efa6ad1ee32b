// The page, from top to bottom.

const LONGEST_LIST = 10;

function header(report, charts) {
  const figure = (value, label) => html("div", {}, html("strong", {}, value), label);
  const { micro_batches: microBatches, name } = report.schedule;
  const facts = [
    report.target,
    formatMany(report.ranks, "rank"),
    report.stages.length > 1 && `${report.stages.length} stages under ${name}`,
    microBatches > 1 && `${formatCount(microBatches)} micro-batches`,
    report.stages.length > 1 && `figures are for stage ${report.stage}, which needs most memory`,
  ];
  return html(
    "header",
    {},
    html("h1", {}, "One training step"),
    html("p", {}, facts.filter(Boolean).join(" · ")),
    html(
      "div",
      { class: "figures" },
      figure(formatBytes(report.peak_bytes), "peak memory"),
      figure(formatSeconds(charts.duration), "predicted time"),
      figure(formatCount(report.launches), "launches"),
      figure(formatCount(report.kernels), "distinct kernels"),
      figure(formatCount(report.collectives), "collectives"),
      figure(formatCount(report.casts), "casts before fusion"),
    ),
  );
}

function chartSections({ report, stages }, charts) {
  const legend = (names) =>
    html("div", { class: "legend" }, Object.entries(names).map((entry) => swatch(...entry)));
  const communicates = report.collectives + report.messages > 0;
  const link = communicates ? ` on the link “${report.prediction.link}”` : "";
  const cut = stages.some((stage) => stage.is_cut) ? " Only the step's start is drawn." : "";
  const note = `A prediction${link}, not a measurement.${cut} Drag to zoom, double-click to undo.`;
  const slots = report.slots > 1 ? " Each micro-batch's slot is held for the whole loop." : "";
  const held = `What the arena holds as each command runs.${slots}`;
  const work = {
    product: "products and attention",
    kernel: "generated kernels",
    copy: "copies and fills",
    transfer: "communication",
    wait: "waiting",
  };
  const kinds = Object.fromEntries(ARENA_KINDS.map((kind) => [kind, kind.replace("_", " ")]));
  return [
    section("time", "Timeline", note, charts.timeline, legend(work)),
    section("arena", "Memory curve", held, charts.curve, legend(kinds)),
  ];
}

function memorySection({ memory, peak_bytes: peak }) {
  const rows = Object.entries(memory).filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]);
  const columns = [
    ["Kind", ([kind]) => kind],
    ["Size", ([, bytes]) => formatBytes(bytes), "number"],
    ["Share of the peak", ([, bytes]) => bar(bytes / peak, "product"), "wide"],
  ];
  return section("memory", "Memory by kind", null, table(columns, rows));
}

function stateSection(states) {
  const rows = states.toSorted((a, b) => b.bytes - a.bytes).slice(0, LONGEST_LIST);
  const columns = [
    ["Name", (state) => state.name, "name"],
    ["Kind", (state) => state.kind],
    ["Type", (state) => state.type],
    ["Size", (state) => formatBytes(state.bytes), "number"],
  ];
  return rows.length > 0 && section("states", "Largest states", null, table(columns, rows));
}

function commandSection(clocks) {
  const totals = new Map();
  for (const { command, start, end, group } of clocks.flatMap((clock) => clock.compute)) {
    const key = JSON.stringify([command.name, command.source]);
    const total = totals.get(key) ?? { ...command, group, seconds: 0, runs: 0 };
    totals.set(key, { ...total, seconds: total.seconds + end - start, runs: total.runs + 1 });
  }
  const rows = [...totals.values()].sort((a, b) => b.seconds - a.seconds).slice(0, LONGEST_LIST);
  const columns = [
    ["Command", (row) => swatch(row.group, row.name)],
    ["Source", (row) => row.source, "name"],
    ["Runs", (row) => formatCount(row.runs), "number"],
    ["Predicted", (row) => formatSeconds(row.seconds), "number"],
  ];
  return rows.length > 0 && section("commands", "Costliest commands", null, table(columns, rows));
}

function bucketSection({ buckets, bucket_copy_bytes: copied }) {
  const columns = [
    ["Collective", (bucket) => `${bucket.kind} ${bucket.reduction ?? ""}`],
    ["Axis", (bucket) => bucket.axis, "name"],
    ["Type", (bucket) => bucket.type],
    ["Tensors", (bucket) => formatCount(bucket.tensors), "number"],
    ["Size", (bucket) => formatBytes(bucket.bytes), "number"],
  ];
  const note = `In the order that they start. ${formatBytes(copied)} are copied into them.`;
  return buckets.length > 0 && section("buckets", "Buckets", note, table(columns, buckets));
}

function castSection({ casts_by_type: casts = [] }) {
  const columns = [
    ["From", (cast) => cast.from],
    ["To", (cast) => cast.to],
    ["In a step", (cast) => formatCount(cast.count), "number"],
  ];
  const note = "Of forward activations, before fusion.";
  return casts.length > 0 && section("casts", "Casts", note, table(columns, casts));
}

function passSection({ passes }) {
  const chips = (counts = {}, sign, style) =>
    Object.entries(counts)
      .sort((a, b) => b[1] - a[1])
      .map(([op, count]) => `${sign}${formatCount(count)} ${op.replace(/^train\./, "")}`)
      .map((text) => html("span", { class: `chip ${style}` }, text));
  const changes = (pass) => {
    const all = [...chips(pass.added, "+", "added"), ...chips(pass.removed, "−", "removed")];
    const words = { true: "reorders or edits ops", false: "nothing" }[pass.changed];
    return all.length > 0 ? all : html("span", { class: "faint" }, words);
  };
  const most = largest(passes.map((pass) => pass.ops));
  const columns = [
    ["Pass", (pass) => pass.name],
    ["Ops after", (pass) => formatCount(pass.ops), "number"],
    ["", (pass) => bar(pass.ops / most, "product")],
    ["Change", changes, "wide"],
  ];
  return section("passes", "What each pass changed", null, table(columns, passes));
}

function noteSections({ remarks, cache_miss_reason: reason }) {
  const items = remarks.map((remark) => html("li", {}, remark));
  return [
    items.length > 0 && section("remarks", "Remarks", null, html("ul", {}, items)),
    reason && section("cache", "Why the cache missed when it was compiled", reason),
  ];
}

function drawPage(data) {
  const { report } = data;
  const clocks = playStep(data);
  const charts = new Charts(clocks, report);
  const pair = (...sections) => html("div", { class: "pair" }, sections);
  fill(document.querySelector("main"), {}, [
    header(report, charts),
    chartSections(data, charts),
    commandSection(clocks),
    pair(memorySection(report), stateSection(data.states)),
    pair(bucketSection(report), castSection(report)),
    passSection(report),
    noteSections(report),
    charts.tip,
  ]);
  charts.draw();
}

drawPage(JSON.parse(document.getElementById("data").textContent));

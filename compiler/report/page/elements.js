// Builds elements and formats numbers. A string only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const formatCount = (count) => count.toLocaleString("en-US");
const formatMany = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${unit}`;
}

function formatSeconds(seconds, digits = 3) {
  if (seconds === 0) return "0";
  const power = Math.min(3, Math.max(0, Math.ceil(-Math.log10(seconds) / 3)));
  const unit = ["s", "ms", "µs", "ns"][power];
  return `${Number((seconds * 1000 ** power).toPrecision(digits))} ${unit}`;
}

function bar(share, color) {
  const filled = html("span", { class: color });
  filled.style.width = `${100 * share}%`;
  return html("span", { class: "bar" }, filled);
}

const swatch = (color, label) =>
  html("span", { class: "key" }, html("span", { class: `swatch ${color}` }), label);

// Each column is a heading, a function of a row and, if it has one, a class.
function table(columns, rows) {
  const cell = (tag, content, style = "") => html(tag, { class: style }, content);
  const headings = columns.map(([heading, , style]) => cell("th", heading, style));
  const cells = (row) => columns.map(([, value, style]) => cell("td", value(row), style));
  const body = rows.map((row) => html("tr", {}, cells(row)));
  return html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body));
}

const section = (id, title, note, ...content) =>
  html("section", { id }, html("h2", {}, title), note && html("p", {}, note), ...content);

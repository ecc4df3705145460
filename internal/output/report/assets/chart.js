// Paints the timeline's rows. Where turns outnumber pixels a column stands for several,
// so the work of drawing is bounded by the canvas and not by the conversation.

// Blue and amber stay distinct under every common form of colour blindness.
const LIGHT_PAINT = { model: "#0b63a5", ink: "#1c2430", spoken: "#6f7a89", faint: "#aab2bd", track: "#f3f5f8", moment: "#fdeec6", edge: "#b36b00", axis: "#566070" };
const DARK_PAINT = { model: "#6cb4ee", ink: "#e6eaf0", spoken: "#8a94a3", faint: "#566070", track: "#232a35", moment: "#4a3c1a", edge: "#f0ab2b", axis: "#a3adbd" };
const PAINT = {};

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function columnsOf(first, count, width) {
  const n = Math.max(1, Math.min(count, Math.floor(width)));
  return Array.from({ length: n }, (_, i) => ({
    from: first + Math.floor((i * count) / n),
    to: first + Math.floor(((i + 1) * count) / n),
    x: Math.round((i * width) / n),
    width: Math.round(((i + 1) * width) / n) - Math.round((i * width) / n),
  }));
}

function meanOver(column, value) {
  let sum = 0;
  for (let t = column.from; t < column.to; t++) sum += value(t);
  return sum / (column.to - column.from);
}

function maxOver(column, value) {
  let most = -1;
  for (let t = column.from; t < column.to; t++) most = Math.max(most, value(t));
  return most;
}

function paintBar(pen, row, column, share) {
  const height = Math.max(1, share * row.height);
  pen.fillRect(column.x, row.y + row.height - height, column.width - (column.width > 4 ? 1 : 0), height);
}

const painters = {
  curve(pen, row, columns) {
    pen.beginPath();
    for (const column of columns) {
      const value = maxOver(column, row.value);
      if (value >= 0) pen.lineTo(column.x + column.width / 2, row.y + row.height - 1 - value * (row.height - 4));
    }
    Object.assign(pen, { strokeStyle: PAINT.ink, lineWidth: 1.5, lineJoin: "round" });
    pen.stroke();
  },
  area(pen, row, columns) {
    pen.fillStyle = PAINT.model;
    for (const column of columns) paintBar(pen, row, column, meanOver(column, row.value));
  },
  // Listeners follow the group and so all look alike. They are drawn faintly, to let each speaker's own turns stand out.
  lane(pen, row, columns) {
    const ifSpoken = (t) => (row.speaks(t) ? row.value(t) : -1);
    const spoken = columns.map((column) => maxOver(column, ifSpoken));
    const mark = (column, height) => pen.fillRect(column.x, row.y + Math.round((row.height - height) / 2), Math.max(2, column.width - (column.width > 4 ? 1 : 0)), height);
    pen.fillStyle = PAINT.model;
    for (const column of columns) {
      pen.globalAlpha = 0.2 * meanOver(column, row.value);
      pen.fillRect(column.x, row.y, column.width, row.height);
    }
    Object.assign(pen, { fillStyle: PAINT.spoken, globalAlpha: 1 });
    columns.forEach((column, i) => spoken[i] >= 0 && spoken[i] < 0.5 && mark(column, Math.round((0.35 + 0.65 * spoken[i]) * row.height)));
    pen.fillStyle = PAINT.model;
    columns.forEach((column, i) => spoken[i] >= 0.5 && mark(column, row.height));
  },
  bars(pen, row, columns) {
    for (const column of columns) {
      const value = maxOver(column, row.value);
      if (value < 0) continue;
      pen.fillStyle = value > 0 ? PAINT[row.paint] : PAINT.faint;
      paintBar(pen, row, column, value > 0 ? value : 3 / row.height);
    }
  },
};

function paintAxis(pen, y, first, count, width) {
  const rough = Math.max(1, (count * 80) / width);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((m) => m * power >= rough) * power;
  Object.assign(pen, { fillStyle: PAINT.axis, font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "top" });
  for (let turn = Math.ceil((first + 1) / step) * step; turn <= first + count; turn += step) {
    const x = ((turn - 0.5 - first) / count) * width;
    const label = turn.toLocaleString("en");
    const half = pen.measureText(label).width / 2;
    pen.fillRect(Math.round(x), y, 1, 4);
    pen.fillText(label, Math.min(width - half, Math.max(half, x)), y + 6);
  }
}

/** Draws turns [first, first + count). Each row has a kind, y, height and value(t) in 0..1, or -1 for none. */
export function paintChart(canvas, { rows, moments, first, count, width, height }) {
  Object.assign(PAINT, darkScheme.matches ? DARK_PAINT : LIGHT_PAINT);
  const scale = window.devicePixelRatio || 1;
  canvas.width = width * scale;
  canvas.height = height * scale;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  const axis = rows.at(-1).y + rows.at(-1).height + 2;
  const spans = moments.map((m) => [((m.first_turn - 1 - first) / count) * width, ((m.last_turn - m.first_turn + 1) / count) * width]);
  pen.fillStyle = PAINT.track;
  for (const row of rows) pen.fillRect(0, row.y, width, row.height);
  pen.fillStyle = PAINT.moment;
  for (const [x, w] of spans) pen.fillRect(x, 0, Math.max(2, w), axis);
  const columns = columnsOf(first, count, width);
  for (const row of rows) painters[row.kind](pen, row, columns);
  pen.fillStyle = PAINT.edge;
  for (const [x, w] of spans) pen.fillRect(x + 1, 0, Math.max(2, w - 2), 2);
  paintAxis(pen, axis, first, count, width);
}

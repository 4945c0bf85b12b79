const whole = (value) => Math.round(value).toLocaleString("en-US");

// Three significant digits, as in the rest of the page.
function figure(value) {
  if (!Number.isFinite(value)) return "n/a";
  if (Math.abs(value) < 1e-12) return "0";
  const digits = value < 0.99995 && Number(value.toPrecision(3)) === 1 ? 4 : 3;
  return value.toLocaleString("en-US", {
    minimumSignificantDigits: digits,
    maximumSignificantDigits: digits,
  });
}

// A forecast at any rows between its points, and the nearest of those.
function forecastAt({ points, sentence, validated }, rows) {
  const first = points[0][0], last = points[points.length - 1][0];
  if (!(rows >= first && rows <= last)) {
    return [`Type a number from ${whole(first)} to ${whole(last)}.`, -1];
  }
  const next = Math.max(points.findIndex((point) => point[0] >= rows), 1);
  const [from, to] = [points[next - 1], points[next]];
  const along = Math.log(rows / from[0]) / Math.log(to[0] / from[0]) || 0;
  const figures = from.map((value, at) => figure(value + along * (to[at] - value)));
  figures[0] = whole(rows);
  const said = sentence.map((words, at) => words + (figures[at] ?? "")).join("");
  const far = rows > validated ? " That is too far ahead to be more than a rough guide." : "";
  return [said + far, next - 1 + Math.round(along)];
}

// Each position is already in the chart, marked with its step: a slider chooses which shows.
for (const chart of document.querySelectorAll("[data-slider]")) {
  const data = JSON.parse(chart.dataset.slider);
  const slider = chart.querySelector("[type=range]");
  const typed = chart.querySelector("[type=number]");
  const show = (said, step) => {
    for (const part of chart.querySelectorAll("[data-step]")) {
      part.classList.toggle("on", Number(part.dataset.step) === step);
    }
    chart.querySelector("output").textContent = said;
    slider.setAttribute("aria-valuetext", said);
  };
  const slide = () => {
    const step = Number(slider.value);
    if (typed) typed.value = data.points[step][0];
    show(typed ? forecastAt(data, data.points[step][0])[0] : data.readouts[step], step);
  };
  typed?.addEventListener("input", () => {
    const [said, step] = forecastAt(data, typed.valueAsNumber);
    if (step >= 0) slider.value = step;
    show(said, step);
  });
  slider.addEventListener("input", slide);
  chart.classList.add("live");
  slide();
}

for (const button of document.querySelectorAll(".fd-code button")) {
  const code = button.parentElement.querySelector("code");
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it";
    }
  });
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

function draw() {
  const style = getComputedStyle(document.documentElement);
  const painted = value =>
    Array.isArray(value) ? value.map(painted) : typeof value == "string" ? style.getPropertyValue(value).trim() : value;
  for (const box of document.querySelectorAll("[data-figure]")) {
    const figure = JSON.parse(box.dataset.figure, (key, value) => (key.includes("color") ? painted(value) : value));
    Plotly.react(box, figure.data, figure.layout, {responsive: true, displayModeBar: false});
  }
}
draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

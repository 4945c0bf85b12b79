// Each position is already in the page, marked with its step: a slider only chooses which shows.
for (const slider of document.querySelectorAll("figure input[type=range]")) {
  const figure = slider.closest("figure");
  const show = () => {
    for (const part of figure.querySelectorAll("[data-step]")) {
      part.style.display = part.dataset.step === slider.value ? "inline" : "none";
    }
    slider.setAttribute("aria-valuetext", figure.querySelector("output").innerText);
  };
  slider.addEventListener("input", show);
  slider.closest("label").hidden = false;
  show();
}

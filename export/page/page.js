"use strict";
const filter = document.getElementById("filter");
const findings = [...document.querySelectorAll(".finding")];
const texts = findings.map((finding) => finding.textContent.toLowerCase());

function applyFilter() {
  const words = filter.elements.words.value.toLowerCase().split(/\s+/);
  const menus = [...filter.querySelectorAll("select")].filter((menu) => menu.value);
  findings.forEach((finding, i) => {
    finding.hidden = !words.every((word) => texts[i].includes(word)) ||
      !menus.every((menu) => finding.dataset[menu.name] === menu.value);
  });
  filter.elements.shown.value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length}`;
}

// A link to a finding opens it, even one that the filter hides.
function reveal() {
  const finding = findings.find((finding) => "#" + finding.id === location.hash);
  if (!finding) return;
  if (finding.hidden) {
    filter.reset();
    applyFilter();
  }
  finding.open = true;
  finding.scrollIntoView();
}

if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", applyFilter);
  filter.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", reveal);
  addEventListener("beforeprint", () => findings.forEach((finding) => { finding.open = true; }));
  applyFilter();
  reveal();
}

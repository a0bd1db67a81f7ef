// Follows the reader's place. The page is whole without this script.
"use strict";

const contents = document.getElementById("contents");
const entries = [...contents.querySelectorAll("li a[href^='#']")];
const headings = entries.map((entry) => document.getElementById(entry.hash.slice(1)));
// These have the same ids in every language.
const landmarks = [...document.querySelectorAll("main :is(h2, h3) > a[id], main figure[id]")];

// The last of the elements that starts above the upper quarter of the window.
function reached(elements) {
  return elements.findLast((element) => element?.getBoundingClientRect().top < innerHeight / 4);
}

function follow() {
  const heading = reached(headings);
  entries.forEach((entry, place) => {
    entry.ariaCurrent = headings[place] === heading ? "location" : null;
  });
  const landmark = scrollY > 0 && reached(landmarks);
  for (const link of document.querySelectorAll(".links a[lang]")) {
    link.href = link.href.split("#")[0] + (landmark ? `#${landmark.id}` : "");
  }
}
addEventListener("scroll", follow, { passive: true });
follow();

// A section that only the other language has: its chapter is the nearest place.
const [chapter, section] = location.hash.slice(1).split("--");
if (section && !document.getElementById(location.hash.slice(1))) {
  document.getElementById(chapter)?.scrollIntoView();
}

// The menu is open while the address names it. Going back should not open it again.
contents.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const opensTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (link && location.hash === "#contents" && !opensTab) {
    event.preventDefault();
    location.replace(link.href);
  }
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && location.hash === "#contents") location.replace("#menu");
});

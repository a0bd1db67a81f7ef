// Follows the reader's place. The page is whole without this script.
"use strict";

const contents = document.getElementById("contents");
const entries = [...contents.querySelectorAll("li a[href^='#']")];
const headings = entries.map((entry) => document.getElementById(entry.hash.slice(1)));
// These have the same ids in every language.
const landmarks = [...document.querySelectorAll("main :is(h2, h3) > a[id], main > figure[id]")];
const blocks = [...document.querySelectorAll("main > :not(ul, ol), main > :is(ul, ol) > li")];
const READING_LINE = 64; // pixels from the top: below the bar, and below a heading that was jumped to

const topOf = (element) => element?.getBoundingClientRect().top;

// Returns the last heading that starts in the upper quarter of the window, unless the reader has just chosen one.
function currentHeading() {
  const chosen = headings.find((heading) => location.hash === `#${heading?.id}`);
  const isAtTheEnd = scrollY + innerHeight > document.documentElement.scrollHeight - 2;
  if (topOf(chosen) > 0 && topOf(chosen) < (isAtTheEnd ? innerHeight : innerHeight / 4)) return chosen;
  return headings.findLast((heading) => topOf(heading) < innerHeight / 4);
}

// Returns the paragraphs and the like from a landmark up to the next, which may be within the same one.
function blocksOf(landmark) {
  const placeOf = (element) => blocks.findIndex((block) => block.contains(element));
  const next = landmarks[landmarks.indexOf(landmark) + 1];
  const start = placeOf(landmark);
  return blocks.slice(start, next ? Math.max(placeOf(next), start + 1) : undefined);
}

// Returns a landmark, and how far through its blocks the reader is: "#chapter-sgd~0.5" is at the third of four.
function place() {
  const landmark = scrollY > 0 && landmarks.findLast((one) => topOf(one) < READING_LINE);
  if (!landmark) return "";
  const own = blocksOf(landmark);
  const passed = Math.max(own.findLastIndex((block) => topOf(block) < READING_LINE), 0);
  const { top, height } = own[passed].getBoundingClientRect();
  const within = Math.min((READING_LINE - top) / height, 0.99);
  return `#${landmark.id}~${((passed + within) / own.length).toFixed(4)}`;
}

function goTo(landmark, share) {
  const own = blocksOf(landmark);
  const passed = share * own.length;
  const { top, height } = own[Math.floor(passed)].getBoundingClientRect();
  scrollBy(0, top + (passed % 1) * height - READING_LINE);
}

function follow() {
  const [heading, hash] = [currentHeading(), place()];
  entries.forEach((entry, number) => {
    entry.ariaCurrent = headings[number] === heading ? "location" : null;
  });
  for (const link of document.querySelectorAll(".links a[lang]")) link.href = link.href.split("#")[0] + hash;
}
addEventListener("scroll", follow, { passive: true });
addEventListener("hashchange", follow);
follow();

// The reader may have come from another language. For a section that only that one has, the chapter is the nearest place.
const [named, share] = location.hash.slice(1).split("~");
const landmark = landmarks.find(({ id }) => id === named);
if (landmark && share >= 0 && share < 1) {
  history.replaceState(null, "", location.href.split("#")[0]); // going back or reloading keeps the place
  goTo(landmark, share);
  const arrived = scrollY;
  document.fonts.ready.then(() => Math.abs(scrollY - arrived) < innerHeight && goTo(landmark, share));
} else if (named && !document.getElementById(named)) {
  document.getElementById(named.split("--")[0])?.scrollIntoView();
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

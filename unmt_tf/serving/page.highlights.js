// Highlights doubtful words. A text box cannot hold marks, so they are drawn on a copy of its text
// that lies behind it.

let shownText = "";
let ranges = []; // The [start, end] of each highlight, in the UTF-16 units of JavaScript's strings.

/** Highlights the words at the server's `offsets`, which count code points. */
export function showHighlights(text, offsets) {
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  draw(text, offsets.map(([start, end]) => [units[start], units[end]]));
}

export function clearHighlights() {
  draw("", []);
}

/** Follows an edit that gave `text`. A word that the edit touched loses its highlight. */
export function moveHighlights(text) {
  const shortest = Math.min(text.length, shownText.length);
  let before = 0;
  while (before < shortest && text[before] === shownText[before]) before++;
  let after = 0;
  while (before + after < shortest && text.at(-1 - after) === shownText.at(-1 - after)) after++;
  const shift = text.length - shownText.length;
  const earlier = ranges.filter(([, end]) => end < before);
  const later = ranges.filter(([start]) => start > shownText.length - after);
  draw(text, [...earlier, ...later.map(([start, end]) => [start + shift, end + shift])]);
}

function draw(text, newRanges) {
  [shownText, ranges] = [text, newRanges];
  const copy = document.createDocumentFragment();
  let position = 0;
  for (const [start, end] of ranges) {
    const mark = Object.assign(document.createElement("mark"), { textContent: text.slice(start, end) });
    copy.append(text.slice(position, start), mark);
    position = end;
  }
  copy.append(text.slice(position));
  document.getElementById("highlights").replaceChildren(copy);
  document.getElementById("doubtful-hint").hidden = !ranges.length;
}

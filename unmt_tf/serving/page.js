const PAUSE_MS = 300; // after the last key
const MAX_FIGURES = 20;
const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);
const settings = await (await fetch("frontend/settings")).json();
let { source, target } = settings.language;
let alignments = [];
let latestRequest = 0;
let timer;

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function nameOf(language) {
  try {
    const names = new Intl.DisplayNames(["en"], { type: "language", fallback: "none" });
    return names.of(language.code.replace("_", "-")) ?? language.name;
  } catch {
    return language.name; // A label need not be a language's code.
  }
}

function report(id, content, isError = false) {
  byId(id).replaceChildren(content);
  byId(id).classList.toggle("error", isError);
}

async function post(path, fields) {
  const common = { source: source.code, target: target.code, api_key: byId("key").value };
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...common, ...fields })) body.append(name, value);
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("the server does not answer, or the text is too long");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function translate() {
  const request = ++latestRequest;
  const q = byId("source").value;
  let answer = { translatedText: "", alignments: [] };
  let problem = "";
  if (q.trim()) {
    report("status", "Translating…");
    await post("translate", { q, alignments: true }).then(
      (found) => (answer = found),
      (error) => (problem = `Not translated: ${error.message}.`),
    );
  }
  if (request !== latestRequest) return;
  byId("target").value = answer.translatedText;
  alignments = answer.alignments;
  report("status", problem, Boolean(problem));
  drawAlignments();
}

function drawAlignments() {
  byId("figures").replaceChildren();
  alignments.slice(0, MAX_FIGURES).forEach(drawAlignment);
  if (alignments.length > MAX_FIGURES) {
    const note = `The first ${MAX_FIGURES} of ${alignments.length} segments.`;
    byId("figures").append(element("p", { className: "hint" }, note));
  }
}

function drawAlignment({ source: sourceWords, output, links }) {
  const row = (words) =>
    element("div", { className: "words", dir: "auto" }, ...words.map((word) => element("span", {}, word)));
  const [top, bottom] = [row(sourceWords), row(output)];
  const lines = document.createElementNS(SVG, "svg");
  const figure = element("figure", { role: "img" }, element("div", { className: "alignment" }, top, lines, bottom));
  figure.ariaLabel = links.map(([i, j]) => `${sourceWords[i]}: ${output[j]}`).join("; ");
  byId("figures").append(figure);
  figure.dir = getComputedStyle(top).direction;

  const frame = lines.getBoundingClientRect();
  const middle = (word) => word.getBoundingClientRect().left + word.offsetWidth / 2 - frame.left;
  for (const [i, j, isCertain] of links) {
    const line = lines.appendChild(document.createElementNS(SVG, "line"));
    const ends = { x1: middle(top.children[i]), y1: 2, x2: middle(bottom.children[j]), y2: frame.height - 2 };
    for (const [name, value] of Object.entries(ends)) line.setAttribute(name, value);
    line.classList.toggle("guess", !isCertain);
  }
}

async function translateFile() {
  const [file] = byId("file").files;
  if (!file) return;
  byId("file").value = ""; // The same file may be chosen again.
  report("file-status", `Translating ${file.name}…`);
  try {
    if (file.size > settings.charLimit) {
      throw new Error(`${file.name} is over ${settings.charLimit.toLocaleString("en")} bytes`);
    }
    const text = `Download ${file.name} in ${nameOf(target)}`;
    const { translatedFileUrl } = await post("translate_file", { file });
    const href = `download_file/${translatedFileUrl.split("/").pop()}`; // also behind a proxy
    report("file-status", element("a", { href, download: "" }, text));
  } catch (error) {
    report("file-status", `Not translated: ${error.message}.`, true);
  }
}

function showDirection() {
  for (const [id, language] of [["source", source], ["target", target]]) {
    byId(`${id}-label`).textContent = nameOf(language);
    byId(id).lang = language.code.replace("_", "-");
  }
  const formats = settings.supportedFilesFormat.join(" ");
  byId("file-label").textContent = `From ${nameOf(source)} to ${nameOf(target)}: ${formats}`;
  document.title = `${nameOf(source)} to ${nameOf(target)} · unmt_tf`;
}

function swap() {
  [source, target] = [target, source];
  if (byId("target").value) byId("source").value = byId("target").value;
  byId("target").value = "";
  showDirection();
  translate();
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
}

byId("source").addEventListener("input", translateSoon);
byId("key").addEventListener("input", translateSoon);
byId("swap").addEventListener("click", swap);
byId("file").addEventListener("change", translateFile);
byId("alignments").addEventListener("toggle", drawAlignments);
byId("key-row").hidden = !settings.keyRequired;
byId("file").accept = settings.supportedFilesFormat.join(",");
byId("caveats").append(...settings.caveats.map((caveat) => element("li", {}, caveat)));
showDirection();
translate();

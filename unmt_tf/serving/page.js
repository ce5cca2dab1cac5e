// The page translates as the user types. Whatever happens to the server, the user's text and
// edits stay in their boxes or under "Earlier texts", and a request is repeated until the server
// answers it.

import { clearHighlights, moveHighlights, showHighlights } from "./page.highlights.js";

const TYPING_PAUSE_MS = 300; // How long after the last key the text is sent.
const RETRY_MS = 2000;
const PATIENCE_MS = 10000; // A server that gives no sign of life for this long counts as down.
const BUSY_STATUSES = [408, 429, 502, 503, 504]; // The same request may succeed later.
const MAX_FIGURES = 20;
const SVG = "http://www.w3.org/2000/svg";
const STORAGE_KEY = "unmt_tf";

const byId = (id) => document.getElementById(id);
const sourceBox = byId("source");
const targetBox = byId("target");

let settings = null; // The server's latest /frontend/settings, or null until it has answered.
let sourceCode = null; // The language of the text in the source box.
let earlierTexts = []; // The {text, code, edited} of each text that was replaced, newest first.
let lastSwap = null; // The {replaced, placed, edit} of the last swap, until it is swapped back.
let translatedSource = null; // The text whose translation the target box shows.
let edit = null; // The {text, code, edited} of an unsaved edit, which the target box shows.
let isSaving = false;
let alignments = [];
let pendingFile = null; // The chosen {file, languages}, until it has been translated.
let textJob = new AbortController();
let fileJob = new AbortController();
let typingTimer;
let keyTimer;

// Talking to the server

/** An error that repeating the same request will not fix. */
class Refusal extends Error {}

/** Resolves after `ms` milliseconds, or rejects as soon as `signal` is aborted. */
function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    setTimeout(resolve, ms);
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

/** Aborts the `attempt` if the server freezes. A long translation on a live server goes on. */
async function abortIfFrozen(attempt) {
  let isAlive;
  do {
    isAlive = false;
    sleep(PATIENCE_MS / 2, attempt.signal)
      .then(() => fetch("health", { signal: attempt.signal, cache: "no-store" }))
      .then(() => (isAlive = true), () => {});
    await sleep(PATIENCE_MS, attempt.signal);
  } while (isAlive);
  attempt.abort();
}

/**
 * Returns the result of `work(signal)`, and repeats it while the server is down or busy. It throws
 * on a Refusal, and when the job's `signal` is aborted. `onWait` gets a message before each retry.
 */
async function keepTrying(signal, onWait, work) {
  for (let isRetry = false; ; isRetry = true) {
    const attempt = new AbortController();
    const abortAttempt = () => attempt.abort();
    signal.addEventListener("abort", abortAttempt);
    abortIfFrozen(attempt).catch(() => {});
    try {
      if (isRetry || !settings) await loadSettings(attempt.signal);
      const result = await work(attempt.signal);
      signal.throwIfAborted();
      return result;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Refusal) throw error;
    } finally {
      signal.removeEventListener("abort", abortAttempt);
      attempt.abort();
    }
    onWait("The server is busy or does not answer. Trying again…");
    await sleep(RETRY_MS, signal);
  }
}

/** Returns the server's response if it is a success. Otherwise it throws. */
async function send(path, options) {
  const response = await fetch(path, { cache: "no-store", ...options });
  if (response.ok) return response;
  if (BUSY_STATUSES.includes(response.status)) throw new Error(response.statusText);
  const answer = await response.json().catch(() => ({}));
  // The server may have been restarted with a key, or with another model.
  if (options.method === "POST") await loadSettings(options.signal);
  if (response.status === 403 && answer.error?.includes("api_key")) {
    throw new Refusal(byId("key").value ? "the API key is wrong" : "enter the API key above");
  }
  throw new Refusal(answer.error ?? `the server answered with status ${response.status}`);
}

/** Posts the body of `content`, a Response, and returns the JSON answer. `name` is for errors. */
async function post(path, content, name, signal) {
  const headers = { "Content-Type": content.headers.get("Content-Type") };
  const body = await content.arrayBuffer().catch(() => {
    throw new Refusal(`${name} cannot be read`);
  });
  // The server may hang up on a body that is too large, which would look as if it were down.
  if (body.byteLength > settings.charLimit) {
    throw new Refusal(`${name} is over the limit of ${settings.charLimit.toLocaleString("en")} bytes`);
  }
  return (await send(path, { method: "POST", headers, body, signal })).json();
}

async function loadSettings(signal) {
  const loaded = await (await send("frontend/settings", { signal })).json();
  if (JSON.stringify(loaded) === JSON.stringify(settings)) return;
  settings = loaded;
  byId("key-row").hidden = !settings.keyRequired;
  byId("file").accept = settings.supportedFilesFormat.join(",");
  showList("caveats", settings.caveats);
  byId("caveats-box").hidden = !settings.caveats.length;
  showDirection();
  showEditButtons();
}

/** Returns the {source, target} languages, each with its `code` and `name`. */
function direction() {
  const { source, target } = settings.language;
  return sourceCode === target.code ? { source: target, target: source } : { source, target };
}

// Translating

/** Drops the translation under way, and starts one of the present text after `delayMs`. */
function translateText(delayMs = 0) {
  textJob.abort();
  textJob = new AbortController();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(runTextJob, delayMs, textJob.signal);
}

async function runTextJob(signal) {
  const q = sourceBox.value;
  const isBlank = !q.trim() || edit !== null; // An edited translation is not made again.
  if (isBlank) showTranslation(null);
  showStatus("status", isBlank ? "" : "Translating…");
  const showProblem = (message) => {
    showTranslation(null); // It belongs to an earlier text.
    showStatus("status", message, true);
  };
  try {
    const answer = await keepTrying(signal, showProblem, async (attemptSignal) => {
      if (isBlank) return null; // Only the settings were needed.
      const { source, target } = direction();
      const fields = { q, source: source.code, target: target.code, alignments: true, doubtful: true };
      const content = Response.json({ ...fields, api_key: byId("key").value });
      return post("translate", content, "the text", attemptSignal);
    });
    showTranslation(answer, q);
    showStatus("status", "");
  } catch (error) {
    if (!signal.aborted) showProblem(`Not translated: ${error.message}.`);
  }
}

/** Translates the pending file. An earlier file's translation is dropped, so the latest wins. */
async function translateFile() {
  if (!pendingFile) return;
  fileJob.abort();
  fileJob = new AbortController();
  const [job, { signal }] = [pendingFile, fileJob];
  const earlierLink = byId("file-status").querySelector("a");
  if (earlierLink) URL.revokeObjectURL(earlierLink.href);
  showList("file-warnings", []);
  showStatus("file-status", `Translating ${job.file.name}…`);
  const showProblem = (message) => showStatus("file-status", message, true);
  const attempt = (attemptSignal) => fetchTranslatedFile(job, attemptSignal);
  try {
    const { link, warnings } = await keepTrying(signal, showProblem, attempt);
    pendingFile = null;
    showStatus("file-status", link);
    showList("file-warnings", warnings);
  } catch (error) {
    if (!signal.aborted) showProblem(`Not translated: ${error.message}.`);
  }
}

/** Returns the warnings, and a link to a copy in the browser, which outlives the server's copy. */
async function fetchTranslatedFile({ file, languages }, signal) {
  const { source, target } = languages ?? direction();
  const form = new FormData();
  const fields = { file, source: source.code, target: target.code, api_key: byId("key").value };
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  const answer = await post("translate_file", new Response(form), file.name, signal);
  const token = answer.translatedFileUrl.split("/").pop(); // A proxy may have changed the rest.
  const response = await send(`download_file/${token}`, { signal });
  const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''").pop());
  const href = URL.createObjectURL(await response.blob());
  const link = element("a", { href, download }, `Download ${file.name} in ${target.name}`);
  return { link, warnings: answer.warnings ?? [] };
}

// Correcting

/** Notes that the user has changed the translation. An answer that is on its way is dropped. */
function noteEdit() {
  if (settings) {
    textJob.abort();
    clearTimeout(typingTimer);
    showStatus("status", "");
  }
  edit = { text: sourceBox.value, code: currentSourceCode(), edited: targetBox.value };
  translatedSource = sourceBox.value;
  moveHighlights(targetBox.value);
  showStatus("save-status", "");
  showEditButtons();
  saveSession();
  fitBoxes();
}

/** Shows an edit that was kept. Its text must be in the source box. */
function resumeEdit(kept) {
  edit = kept;
  translatedSource = kept.text;
  targetBox.value = kept.edited;
  clearHighlights();
}

/** Moves an unsaved edit to the earlier texts, so that a new translation can take its place. */
function setEditAside() {
  showStatus("save-status", "");
  if (!edit) return;
  if (edit.edited.trim()) {
    earlierTexts.unshift(edit);
    showStatus("save-status", "Your edit is kept under “Earlier texts”.");
  }
  edit = translatedSource = null;
  showEarlierTexts();
  showEditButtons();
}

/** Saves the edit as it is now. The user may go on typing meanwhile. */
async function saveCorrection() {
  if (isSaving) return;
  const saved = edit;
  const { source, target } = direction();
  const fields = { q: saved.text, s: saved.edited, source: source.code, target: target.code };
  const showProblem = (message) => showStatus("save-status", message, true);
  isSaving = true;
  showStatus("save-status", "Saving…");
  try {
    await keepTrying(new AbortController().signal, showProblem, (signal) =>
      post("suggest", Response.json({ ...fields, api_key: byId("key").value }), "the correction", signal),
    );
    earlierTexts = earlierTexts.filter((earlier) => earlier !== saved);
    if (edit === saved) {
      edit = null;
      clearHighlights();
      alignments = [];
      drawAlignments();
    }
    showStatus("save-status", edit ? "Saved, but without your latest changes." : "Your correction is saved.");
  } catch (error) {
    showProblem(`Not saved: ${error.message}.`);
  }
  isSaving = false;
  showEarlierTexts();
  showEditButtons();
  saveSession();
}

// Keeping the user's text

function currentSourceCode() {
  return settings ? direction().source.code : sourceCode;
}

/**
 * Swaps the languages. A finished translation becomes the new source, and the user's text moves to
 * the earlier texts. Swapping again without an edit brings that text back.
 */
function swapLanguages() {
  if (!settings) return;
  const { source, target } = direction();
  const text = sourceBox.value;
  const [ownEdit, isTranslated] = [edit, translatedSource === text];
  setEditAside();
  if (lastSwap?.placed === text) {
    if (lastSwap.edit && earlierTexts.includes(lastSwap.edit)) takeBackEdit(lastSwap.edit);
    sourceBox.value = lastSwap.replaced;
    forgetEarlierText(lastSwap.replaced);
    lastSwap = null;
  } else {
    if (isTranslated && targetBox.value.trim()) {
      if (!ownEdit) keepEarlierText(text, source.code);
      sourceBox.value = targetBox.value;
    }
    lastSwap = { replaced: text, placed: sourceBox.value, edit: ownEdit };
  }
  changeSourceLanguage(target.code);
}

/** Puts an earlier text back in the box. The text that it replaces is kept, if the user wrote it. */
function restoreEarlierText(earlier) {
  const { text, code } = earlier;
  const isKeptWithEdit = Boolean(edit?.edited.trim());
  setEditAside();
  const isMachineText = lastSwap?.placed === sourceBox.value && lastSwap.placed !== lastSwap.replaced;
  if (!isMachineText && !isKeptWithEdit) keepEarlierText(sourceBox.value, currentSourceCode());
  if (earlier.edited) takeBackEdit(earlier);
  forgetEarlierText(text);
  sourceBox.value = text;
  lastSwap = null;
  changeSourceLanguage(code);
  sourceBox.focus();
}

function takeBackEdit(kept) {
  earlierTexts = earlierTexts.filter((earlier) => earlier !== kept);
  resumeEdit(kept);
  showStatus("save-status", "");
}

function keepEarlierText(text, code) {
  forgetEarlierText(text);
  if (text.trim()) earlierTexts.unshift({ text, code });
}

function forgetEarlierText(text) {
  earlierTexts = earlierTexts.filter((earlier) => earlier.text !== text || earlier.edited);
}

function changeSourceLanguage(code) {
  sourceCode = code;
  showDirection();
  showEarlierTexts();
  showTranslation(null);
  saveSession();
  translateText();
}

/** Stores the texts for a reload. The browser deletes them when the tab is closed. */
function saveSession() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ text: sourceBox.value, sourceCode, earlierTexts, edit }));
  } catch {
    // The storage is full or turned off. The texts are still on the page.
  }
}

function restoreSession() {
  try {
    const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    if (!saved) return;
    ({ sourceCode, earlierTexts } = saved);
    sourceBox.value ||= saved.text;
    if (saved.edit) resumeEdit(saved.edit);
    if (edit && edit.text !== sourceBox.value) setEditAside();
  } catch {
    // The storage is turned off.
  }
}

// Showing

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function showStatus(id, content, isError = false) {
  byId(id).replaceChildren(content);
  byId(id).classList.toggle("error", isError);
}

function showList(id, texts) {
  byId(id).replaceChildren(...texts.map((text) => element("li", {}, text)));
}

function showDirection() {
  if (!settings) return;
  const { source, target } = direction();
  for (const [id, language] of Object.entries({ source, target })) {
    byId(`${id}-label`).textContent = language.name;
    byId(id).lang = language.code.replaceAll("_", "-");
  }
  byId("highlights").lang = targetBox.lang;
  const formats = settings.supportedFilesFormat.join(" ");
  byId("file-label").textContent = `From ${source.name} to ${target.name}: ${formats}`;
  document.title = `${source.name} to ${target.name} · unmt_tf`;
}

/** Shows the server's `answer` for the text `q`, or clears the translation if it is null. An edit stays. */
function showTranslation(answer, q) {
  if (!edit) {
    translatedSource = answer ? q : null;
    targetBox.value = answer?.translatedText ?? "";
    showHighlights(targetBox.value, answer?.doubtful ?? []);
  }
  showEditButtons();
  alignments = answer?.alignments ?? [];
  showList("warnings", answer?.warnings ?? []);
  fitBoxes();
  drawAlignments();
}

function showEditButtons() {
  byId("save").hidden = !(settings?.suggestions && edit?.text.trim() && edit.edited.trim());
  byId("again").hidden = !edit;
}

function showEarlierTexts() {
  const items = earlierTexts.map((earlier) => {
    const button = element("button", { type: "button", onclick: () => restoreEarlierText(earlier) }, "Restore");
    const label = earlier.edited ? `Your edit: ${earlier.edited}` : earlier.text;
    return element("li", {}, element("span", { dir: "auto" }, label), button);
  });
  byId("earlier-texts").replaceChildren(...items);
  byId("earlier").hidden = !items.length;
}

/** Grows the boxes to their texts. A phone shows no scroll bar, so hidden text would be missed. */
function fitBoxes() {
  const boxes = [sourceBox, targetBox];
  const { scrollX, scrollY } = window;
  for (const box of boxes) box.style.minHeight = "";
  const heights = boxes.map((box) => box.scrollHeight + box.offsetHeight - box.clientHeight);
  boxes.forEach((box, index) => (box.style.minHeight = `${heights[index]}px`));
  window.scrollTo(scrollX, scrollY);
}

function drawAlignments() {
  byId("figures").replaceChildren();
  alignments.slice(0, MAX_FIGURES).forEach(drawAlignment);
  if (alignments.length > MAX_FIGURES) {
    const note = `These are the first ${MAX_FIGURES} of ${alignments.length} segments.`;
    byId("figures").append(element("p", { className: "hint" }, note));
  }
}

/** Draws a segment's words above those of its translation, with a line for each link. */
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

// Starting

targetBox.addEventListener("input", noteEdit);
byId("save").addEventListener("click", saveCorrection);
byId("again").addEventListener("click", () => {
  setEditAside();
  saveSession();
  translateText();
});
sourceBox.addEventListener("input", () => {
  setEditAside();
  saveSession();
  fitBoxes();
  translateText(TYPING_PAUSE_MS);
});
byId("key").addEventListener("input", () => {
  translateText(TYPING_PAUSE_MS);
  clearTimeout(keyTimer);
  keyTimer = setTimeout(translateFile, TYPING_PAUSE_MS);
});
byId("file").addEventListener("change", () => {
  const [file] = byId("file").files;
  if (!file) return;
  pendingFile = { file, languages: settings && direction() };
  byId("file").value = ""; // This lets the user choose the same file again.
  translateFile();
});
byId("swap").addEventListener("click", swapLanguages);
byId("alignments").addEventListener("toggle", drawAlignments);
window.addEventListener("resize", fitBoxes);

restoreSession();
showEarlierTexts();
fitBoxes();
translateText();

import { Problem, events, fields, post, send } from "./server.js";

const byId = (id) => document.getElementById(id);
const question = byId("question");
let file; // Kept so that it can be read again with other options.
let table; // Its address on the server. No other tab knows it.
let current = new AbortController(); // Each new action drops the answer to the last.

/** Run an action in place of any earlier one, and show its failure in `errors`. */
async function attempt(errors, busy, action) {
  current.abort();
  const { signal } = (current = new AbortController());
  errors.replaceChildren();
  busy?.setAttribute("aria-busy", "true");
  try {
    await action(signal);
  } catch (error) {
    if (!signal.aborted) showProblem(errors, error);
  } finally {
    busy?.removeAttribute("aria-busy");
  }
}

function showProblem(errors, error) {
  const known = error instanceof Problem;
  errors.textContent = known ? error.message : "lawfit did not answer. Is it still running?";
  if (!error.place) return;
  const [before, fault, after] = error.place;
  const mark = Object.assign(document.createElement("mark"), { textContent: fault || " " });
  errors.appendChild(document.createElement("code")).append(before, mark, after);
  const { forms } = question.elements;
  const lines = forms.value.split("\n");
  const line = lines.findIndex((text) => text.trim() === error.place.join(""));
  if (line < 0) return;
  const above = lines.slice(0, line).reduce((length, text) => length + text.length + 1, 0);
  const start = above + lines[line].search(/\S/) + before.length;
  forms.focus();
  forms.setSelectionRange(start, start + fault.length);
}

function show(view) {
  for (const id of ["welcome", "live", "result"]) byId(id).hidden = id !== view;
}

function showResult(html) {
  byId("result").innerHTML = html;
  byId("announcement").textContent = byId("result").querySelector(".summary").textContent;
  show("result");
}

// The table

function closeTable() {
  if (table) navigator.sendBeacon(`${table}/close`);
  table = undefined;
}

function load(chosen) {
  const isNew = chosen !== file;
  if (isNew) byId("reading").reset();
  file = chosen;
  return attempt(byId("data-error"), byId("columns").parentElement, async (signal) => {
    closeTable();
    show("welcome");
    question.hidden = true;
    byId("columns").replaceChildren();
    byId("reading-options").hidden = false;
    const limit = Number(byId("file").dataset.limit);
    if (file.size > limit) {
      throw new Problem({ error: `The page takes up to ${limit / 1e6} MB. Use the command line.` });
    }
    const options = fields(byId("reading"));
    options.set("name", file.name);
    const response = await send(`/tables?${options}`, { method: "POST", body: file, signal });
    const answer = await response.json();
    table = answer.address;
    byId("columns").innerHTML = answer.html;
    const row = byId("columns").querySelector("[name=target]:checked")?.closest("tr");
    row?.closest(".scroll").scrollTo(0, row.offsetTop - 4 * row.offsetHeight);
    byId("reading-options").open ||= Boolean(byId("columns").querySelector(".error"));
    byId("question-error").replaceChildren();
    if (isNew || !question.elements.forms.value) {
      question.reset();
      question.elements.forms.value = answer.form;
      question.elements.sigma.value = answer.sigma;
      question.querySelector("details").open = Boolean(answer.sigma);
    }
    question.hidden = false;
  });
}

async function loadExample(name) {
  try {
    await load(new File([await (await send(`/examples/${name}.csv`)).blob()], `${name}.csv`));
  } catch (error) {
    showProblem(byId("data-error"), error);
  }
}

byId("pick").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) load(target.files[0]);
  target.value = ""; // So that the same file, once corrected, can be chosen again.
};
byId("reading").onchange = () => load(file);
byId("columns").onchange = ({ target }) => {
  // The old target becomes an input, like the other columns.
  if (target.name !== "target") return;
  for (const radio of byId("columns").querySelectorAll("[name=target][checked]")) {
    radio.closest("tr").querySelector("[name=inputs]").checked = true;
    radio.defaultChecked = false;
  }
  target.defaultChecked = true;
  question.elements.sigma.value = ""; // It was the old target's error.
};
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  load(event.dataTransfer.files[0]);
});
addEventListener("paste", ({ target, clipboardData }) => {
  if (target.closest("textarea, input[type=text], .predict")) return;
  const text = clipboardData.getData("text/plain");
  if (text.includes("\n")) load(new File([text], "pasted.txt"));
  else if (clipboardData.files.length) load(clipboardData.files[0]);
});
addEventListener("pagehide", closeTable);
addEventListener("pageshow", ({ persisted }) => persisted && file && load(file));

// Find and fit

function setSearching(searching) {
  const [gone, shown] = (searching ? ["find", "stop"] : ["stop", "find"]).map(byId);
  const focused = document.activeElement === gone;
  [gone.hidden, shown.hidden] = [true, false];
  if (focused) shown.focus({ preventScroll: true });
}

function showProgress(event) {
  if (event.status) byId("status").textContent = event.status;
  if (event.equation) byId("live-equation").innerHTML = event.equation;
  if (event.front) byId("live-front").innerHTML = event.front;
  for (const name of ["fit", "overview"]) {
    if (event[name]) Object.assign(byId(`live-${name}`), { src: event[name], hidden: false });
  }
}

function find() {
  return attempt(byId("question-error"), null, async (signal) => {
    const before = ["welcome", "result"].find((id) => !byId(id).hidden) ?? "welcome";
    for (const id of ["live-equation", "live-front"]) byId(id).replaceChildren();
    byId("live-fit").hidden = byId("live-overview").hidden = true;
    showProgress({ status: "Starting the search" });
    show("live");
    byId("live").firstElementChild.scrollIntoView({ block: "nearest" });
    setSearching(true);
    try {
      for await (const event of events(`${table}/find`, fields(byId("columns"), question), signal)) {
        if (event.result) showResult(event.result);
        else showProgress(event);
      }
    } finally {
      setSearching(false);
      if (!byId("live").hidden) show(before);
    }
  });
}

function fit() {
  return attempt(byId("question-error"), byId("output"), async (signal) => {
    const response = await send(`${table}/fit`, { method: "POST", body: fields(question), signal });
    showResult((await response.json()).result);
    byId("result").firstElementChild.scrollIntoView({ block: "nearest" });
  });
}

byId("find").onclick = find;
byId("fit").onclick = fit;
byId("stop").onclick = () => post(`${table}/stop`).catch(() => current.abort());
question.onkeydown = (event) => {
  const submits = event.target.type === "text" || event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || !submits) return;
  event.preventDefault();
  if (question.elements.task.value === "fit") fit();
  else if (byId("stop").hidden) find();
};

// A result

const actions = {
  example: loadExample,
  inspect: (address) =>
    attempt(byId("question-error"), byId("output"), async (signal) => {
      showResult((await (await send(address, { signal })).json()).result);
      byId("result").querySelector("[aria-current] button").focus({ preventScroll: true });
      byId("result").firstElementChild.scrollIntoView({ block: "nearest" });
    }),
  edit(form) {
    question.elements.task.value = "fit";
    question.elements.forms.value = form;
    question.elements.forms.focus();
  },
  async copy(_, button) {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  },
};

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  for (const [name, value] of Object.entries(button?.dataset ?? {})) actions[name](value, button);
});

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (!form.matches(".predict")) return;
  const output = form.querySelector("output");
  try {
    output.textContent = (await post(form.dataset.predict, fields(form))).text;
  } catch (error) {
    showProblem(output, error);
  }
});

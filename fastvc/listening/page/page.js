"use strict";
// The server holds the listener's place. This page shows the state that it last sent.

const TIMEOUT_MS = 60_000;
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

let state;
let players = [];
let isBusy = false;
let failedAction;

const isTyped = () => state.choices.length === 0;
const trialPath = () => `trials/${state.trial.token}`;

async function request(path, body) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    keepalive: true,
  };
  let response;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.timeout?.(TIMEOUT_MS) });
  } catch {
    throw new Error("The server cannot be reached. Your earlier answers are safe.");
  }
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({}));
    throw new Error(refusal.error ?? `The server refused (${response.status}).`);
  }
  return response;
}

// Runs one action at a time, so that a double click acts once. A failure can be tried again.
async function attempt(action) {
  if (isBusy) return;
  isBusy = true;
  byId("problem").hidden = true;
  try {
    await action();
  } catch (error) {
    complain(error.message, action);
  } finally {
    isBusy = false;
  }
}

function complain(message, action) {
  failedAction = action;
  byId("problem").hidden = false;
  byId("error").textContent = message;
  byId("retry").focus();
}

// A button for one sample. It cannot seek, so a sample that ends has been played whole.
class Player {
  constructor(name, { key = "", playsOnce = false, isHeard = false } = {}) {
    Object.assign(this, { name, key, playsOnce, isHeard });
    this.audio = new Audio();
    this.button = fromTemplate("player");
    this.button.querySelector(".name").textContent = name;
    this.button.querySelector("kbd").textContent = key === name ? "" : key;
    this.button.onclick = () => this.toggle();
    this.audio.onplay = this.audio.onpause = this.audio.ontimeupdate = () => this.draw();
    this.audio.onended = () => {
      this.isHeard = true;
      this.draw();
      updateForm();
    };
    this.draw();
  }

  // The whole file comes first, so that a slow network cannot break up the sound.
  async load(path) {
    this.audio.src = URL.createObjectURL(await (await request(path)).blob());
    this.draw();
  }

  async toggle() {
    if (!this.audio.paused) return this.audio.pause();
    for (const player of players) player.audio.pause();
    if (!this.playsOnce) this.audio.currentTime = 0;
    try {
      await this.audio.play();
    } catch (error) {
      if (error.name !== "AbortError") complain("The sound could not be played.", refresh);
      return;
    }
    if (this.playsOnce) {
      byId("typed").focus();
      // If this is lost, the listener can still answer, which closes the trial as well.
      request(`${trialPath()}/played`, {}).catch(() => {});
    }
  }

  draw() {
    const { audio, button } = this;
    const share = audio.paused ? 0 : audio.currentTime / audio.duration || 0;
    button.style.setProperty("--played", `${100 * share}%`);
    button.classList.toggle("playing", !audio.paused);
    button.classList.toggle("heard", this.isHeard);
    button.setAttribute("aria-label", this.isHeard ? `${this.name}, played` : this.name);
    button.disabled = !audio.src || (this.playsOnce && (this.isHeard || !audio.paused));
  }

  release() {
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
  }
}

function showScreen(name, newPlayers = []) {
  for (const player of players) player.release();
  players = newPlayers;
  for (const id of ["welcome", "trial", "done"]) byId(id).hidden = id !== name;
  scrollTo(0, 0);
}

async function showWelcome() {
  showScreen("welcome", [new Player("Play a test sound")]);
  byId("instructions").textContent = state.instructions;
  byId("total").textContent = `${state.total} question${state.total > 1 ? "s" : ""}`;
  byId("sound-check").replaceChildren(players[0].button);
  players[0].load("chime").catch((error) => complain(error.message, showWelcome));
}

function makeChoice([value, label], index) {
  const choice = fromTemplate("choice");
  choice.querySelector("input").value = value;
  choice.querySelector("span").textContent = /\d/.test(value) ? `${value} – ${label}` : label;
  choice.querySelector("kbd").textContent = index + 1;
  return choice;
}

async function showTrial() {
  const { position, played, token } = state.trial;
  const options = (name) => (isTyped() ? { playsOnce: true, isHeard: played } : { key: name[0] });
  showScreen("trial", state.players.map((name) => new Player(name, options(name))));
  byId("position").textContent = `Question ${position} of ${state.total}`;
  Object.assign(byId("progress"), { max: state.total, value: position - 1 });
  byId("question").textContent = state.question;
  byId("players").replaceChildren(...players.map((player) => player.button));
  byId("choices").replaceChildren(...state.choices.map(makeChoice));
  byId("choices").hidden = isTyped();
  byId("typing").hidden = !isTyped();
  byId("typed").maxLength = state.maxChars;
  byId("typed").value = sessionStorage.getItem(token) ?? "";
  byId("nothing").checked = false;
  updateForm();
  if (played) return byId("typed").focus();
  await Promise.all(players.map((player, n) => player.load(`${trialPath()}/samples/${n}`)));
  players[0].button.focus();
}

async function show(response) {
  state = await response.json();
  if (state.listener === null) return showWelcome();
  if (state.trial) return showTrial();
  showScreen("done");
  byId("listener").textContent = state.listener;
  byId("thanks").focus();
}

const refresh = async () => show(await request("state"));
const isAllHeard = () => players.every((player) => player.isHeard);

// The answer, or undefined while there is none to send.
function chosenAnswer() {
  if (!isAllHeard()) return undefined;
  if (!isTyped()) return byId("choices").querySelector(":checked")?.value;
  return byId("typed").value.trim() || (byId("nothing").checked ? "" : undefined);
}

function hint() {
  if (isTyped()) return isAllHeard() ? "Type what you heard." : "The sentence plays only once.";
  if (isAllHeard()) return "Answer, or listen again.";
  return `Play ${players.length > 1 ? "each" : "the"} sample to its end.`;
}

function updateForm() {
  if (byId("trial").hidden) return;
  byId("choices").disabled = !isAllHeard();
  byId("next").disabled = chosenAnswer() === undefined;
  byId("hint").textContent = hint();
}

byId("start").onclick = () =>
  attempt(async () => {
    await request("start", {});
    await refresh(); // which also shows whether the cookie was kept
    if (state.listener === null) throw new Error("Please allow cookies, which keep your place.");
  });

byId("trial").oninput = () => {
  // A sentence cannot be heard again, so a reload must not lose what has been typed.
  if (isTyped()) sessionStorage.setItem(state.trial.token, byId("typed").value);
  updateForm();
};

byId("trial").onsubmit = (event) => {
  event.preventDefault();
  if (chosenAnswer() !== undefined) attempt(submit);
};

// With no answer to send, as when the next samples failed to load, it only catches up.
async function submit() {
  const answer = chosenAnswer();
  if (answer === undefined) return refresh();
  await show(await request(`${trialPath()}/answer`, { answer }));
}

byId("hand-over").onclick = () => attempt(showWelcome);
byId("retry").onclick = () => attempt(failedAction);

document.onkeydown = (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
  if (byId("trial").hidden || !isPlain) return;
  if (event.repeat) {
    if (event.key === "Enter") event.preventDefault(); // held down, it would play the next sample
    return;
  }
  if (event.key === "Enter") {
    if (event.target.closest("button")) return;
    event.preventDefault();
    byId("trial").requestSubmit();
  } else if (!isTyped()) {
    players.find((player) => player.key === event.key.toUpperCase())?.button.click();
    const choice = byId("choices").querySelectorAll("input")[Number(event.key) - 1];
    choice?.focus();
    choice?.click();
  }
};

attempt(refresh);

// The page's keys and its loop. The game is in `src/lib.rs`.
import init, { Camp } from "./camp_page.js";

const status = document.querySelector("#status");
const canvas = document.querySelector("canvas").getContext("2d");

const held = new Set();
const pressed = new Set();
addEventListener("keydown", (event) => {
  if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
  held.add(event.code);
  if (!event.repeat) pressed.add(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
// A key that is let go in another window is never heard of.
addEventListener("blur", () => held.clear());
const axis = (plus, minus) => plus.some((key) => held.has(key)) - minus.some((key) => held.has(key));

// A site that ships defines `fetchTicket`, which asks its login service for `{url, token, certificateHash}`.
async function connect() {
  if (globalThis.fetchTicket) return Camp.withTickets(globalThis.fetchTicket);
  const gateway = new URLSearchParams(location.search).get("gateway") ?? "127.0.0.1:4001";
  localStorage.user ??= crypto.getRandomValues(new BigUint64Array(1))[0];
  return Camp.inDevelopment(gateway, BigInt(localStorage.user));
}

function play(camp) {
  const x = axis(["KeyD", "ArrowRight"], ["KeyA", "ArrowLeft"]);
  const y = axis(["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]);
  camp.frame(x, y, pressed.delete("Space"), pressed.delete("KeyE"));
  camp.draw(canvas);
  const text = camp.status();
  if (status.textContent !== text) status.textContent = text;
  requestAnimationFrame(() => play(camp));
}

init().then(connect).then(play, (error) => {
  status.textContent = `The game cannot start: ${error.message}`;
});

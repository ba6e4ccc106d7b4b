import { h } from "../dom";

const settingKey = "groundgate-sound";
const beepGapMs = 3000;

let audio: AudioContext | undefined;
let lastBeepAt = -Infinity;

function isWanted(): boolean {
  return localStorage.getItem(settingKey) !== null;
}

/** A browser plays nothing on a page until someone has clicked or typed there. */
export function wakeSound(): void {
  if (isWanted()) void (audio ??= new AudioContext()).resume();
}

export function isSoundBlocked(): boolean {
  return isWanted() && audio?.state !== "running";
}

/** For each status. It beeps every few seconds for as long as something needs attention. */
export function beepIf(isNeeded: boolean): void {
  if (!isNeeded || !isWanted() || audio?.state !== "running" || performance.now() - lastBeepAt < beepGapMs) return;
  lastBeepAt = performance.now();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.3);
}

export function soundSwitch(): HTMLElement {
  const box = h("input", { type: "checkbox", name: "sound" });
  box.checked = isWanted();
  box.addEventListener("change", () => {
    if (box.checked) localStorage.setItem(settingKey, "on");
    else localStorage.removeItem(settingKey);
    wakeSound();
  });
  return h("label", { title: "Beep while an alarm is not acknowledged, or the gateway is lost" }, box, "Sound");
}

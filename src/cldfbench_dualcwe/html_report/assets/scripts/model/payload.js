// The run's data. Each section is gzipped JSON in base64, and is decoded on first use.
// The `build_*_section` functions in Python document the keys.
import { getElement } from "#report/util/dom.js";

/** The section that all views need. `loadCore` sets it. */
export let core;

const sectionPromises = new Map();

export function decodeBase64(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) {
    bytes[index] = binary.charCodeAt(index);
  }
  return bytes;
}

/** Wait until the HTML parser has passed the element `id`. The scripts may start before it has. */
async function waitForElement(id) {
  if (document.readyState === "loading" && !getElement(id)?.nextElementSibling) {
    await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  }
  return getElement(id);
}

async function decodeSection(name) {
  const element = await waitForElement(`payload-${name}`);
  const compressed = new Blob([decodeBase64(element.textContent)]).stream();
  return new Response(compressed.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Decode a section, apply `transform` to it, and cache the result. */
export function loadSection(name, transform = (section) => section) {
  if (!sectionPromises.has(name)) {
    sectionPromises.set(name, decodeSection(name).then(transform));
  }
  return sectionPromises.get(name);
}

export async function loadCore() {
  core = await loadSection("core");
}

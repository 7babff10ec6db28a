// A reader's names and verdicts, and the file that R/report-labels.R reads.

import { button, chooser, labelled, make } from "./dom.js";

/** @import { Cards, Component } from "./model.js" */

/**
 * Why label_components() would refuse this component's name, or "".
 * @param {Component} component
 * @param {Component[]} all
 */
function nameFault(component, all) {
  const { name } = component;
  if (name === null) return "";
  if (/^[0-9]+$/.test(name)) return "A name must be more than a number.";
  if (/\p{Cc}/u.test(name)) return "A name must be one line, without tabs.";
  const twin = all.find((other) => other !== component && other.name === name);
  return twin ? `Component ${twin.component} has this name too.` : "";
}

/** @param {Cards} cards */
function download({ labelsVersion, components }) {
  const file = {
    neuroica_labels: labelsVersion,
    components: components.map(({ component, name, isNoise, peak }) => ({
      component,
      name,
      is_noise: isNoise,
      peak,
    })),
  };
  const text = `${JSON.stringify(file, null, 2)}\n`;
  const href = URL.createObjectURL(
    new Blob([text], { type: "application/json" }),
  );
  make("a", { href, download: "labels.json" }).click();
}

/**
 * Controls that change the cards' components: a set for each, and the `saver`.
 * @param {Cards} cards
 * @param {(place: number) => void} changed
 * @param {(place: number) => void} reveal Shows a card that a filter hides.
 */
export function labelControls(cards, changed, reveal) {
  const { components } = cards;
  const status = make("output", { class: "note" });
  let isSaved = true;
  addEventListener("beforeunload", (event) => {
    if (!isSaved) event.preventDefault();
  });

  const names = components.map(({ name }) =>
    make("input", { name: "name", value: name ?? "", autocomplete: "off" }),
  );
  const controls = components.map((component, place) => {
    const verdict = chooser("verdict", ["Signal", "Noise"]);
    verdict.selectedIndex = Number(component.isNoise);
    const element = make(
      "div",
      {
        class: "labels",
        role: "group",
        "aria-label": `Component ${component.component}`,
      },
      labelled("Name", names[place]),
      labelled("Verdict", verdict),
    );
    element.addEventListener("input", () => {
      component.name = names[place].value.trim().normalize() || null;
      component.isNoise = verdict.selectedIndex === 1;
      for (const name of names) name.setCustomValidity("");
      isSaved = false;
      status.textContent = "Your labels are not saved yet.";
      changed(place);
    });
    return element;
  });

  const save = button("Save labels", () => {
    const faults = components.map((one) => nameFault(one, components));
    const place = faults.findIndex(Boolean);
    if (place >= 0) {
      status.textContent = `Not saved, for component ${components[place].component}. ${faults[place]}`;
      reveal(place);
      names[place].setCustomValidity(faults[place]);
      names[place].reportValidity();
      return;
    }
    download(cards);
    isSaved = true;
    status.textContent =
      "Saved. Give labels.json to label_components(), or to the command as --labels, and run the later steps again. This page's results do not change.";
  });
  return { controls, saver: [save, status] };
}

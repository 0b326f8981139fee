// A panel. It is described afresh in every frame that shows it.

import { document, ui } from "#mortise";

let clicks = 0;

/** @type {import("#mortise").Panel} */
export const panel = {
  draw() {
    ui.label(`Entities with a transform: ${document.count("transform")}`);
    if (ui.button("Click me")) clicks += 1;
    ui.note(`Clicks: ${clicks}`);
  },
};

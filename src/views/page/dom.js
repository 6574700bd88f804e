// Helpers for the document. Names from the profile reach it only as text.

/** @param {string} id */
export const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = id => /** @type {HTMLInputElement} */ (element(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {Node[]} children
 */
export function make(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A table's row. The last cell is a name. @param {string[]} cells @param {string} title @param {() => void} [choose] */
export function makeRow(cells, title, choose) {
  const row = make('tr', {title}, cells.map(textContent => make('td', {textContent})));
  if (!choose) return row;
  row.tabIndex = 0;
  // The second click of a double one may land on a row that the first has put there.
  row.onclick = ({detail}) => { if (detail < 2) choose(); };
  row.onkeydown = event => {
    const next = {ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling}[event.key];
    if (event.key !== 'Enter' && !event.key.startsWith('Arrow')) return;
    event.preventDefault();
    event.stopPropagation();
    if (next instanceof HTMLElement) next.focus();
    if (event.key === 'Enter') choose();
  };
  return row;
}

/** Replaces an element's children. If one of them had the focus, the one in its place gets it. @param {string} id @param {HTMLElement[]} children */
export function refill(id, children) {
  const parent = element(id), focused = [...parent.children].findIndex(child => child.contains(document.activeElement));
  parent.replaceChildren(...children);
  if (focused < 0) return;
  const heir = children[Math.min(focused, children.length - 1)];
  (heir?.querySelector('button') ?? heir ?? element('close')).focus({preventScroll: true});
}

/** Clears a canvas, and gives a pen that works in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} height */
export function penFor(canvas, height) {
  const scale = Math.min(devicePixelRatio, 2);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * scale;
  canvas.height = height * scale;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(scale, scale);
  pen.font = '12px ui-monospace, monospace';
  pen.textBaseline = 'middle';
  return pen;
}

/** Keeps both ends of a text, which say most. In little room the start alone reads better. @param {string} text @param {number} room In letters. */
export function fit(text, room) {
  if (text.length <= room) return text;
  const head = room < 12 ? room - 1 : Math.floor(room / 2);
  return room < 4 ? '' : `${text.slice(0, head)}…${text.slice(text.length - (room - head - 1))}`;
}

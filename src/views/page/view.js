// All that the reader has chosen. It lives in the address, so that a reload, a link and Back all keep it.

/**
 * Each is text, and empty unless chosen.
 * @typedef {object} View
 * @property {string} value Which of the profile's values is shown.
 * @property {string} process @property {string} thread @property {string} label @property {string} state
 * @property {string} from @property {string} to The selected stretch, in seconds.
 * @property {string} left @property {string} right The stretch that the timeline shows.
 * @property {string} invert @property {string} before Whether widths are the base's.
 * @property {string} zoom The names from the root to the zoomed frame.
 * @property {string} skip How many of that frame's widest callees are hidden.
 * @property {string} search @property {string} name The function that is inspected.
 * @property {string} sort The table's column, after a minus sign if it is reversed.
 */

/** @type {View} */
export const OPENING_VIEW = {
  value: '', process: '', thread: '', label: '', state: '', from: '', to: '', left: '', right: '',
  invert: '', before: '', zoom: '', skip: '', search: '', name: '', sort: '',
};

/** @type {View} */
export const view = {...OPENING_VIEW};
let viewListener = () => {};

/** @param {Partial<View>} changes @param {boolean} replaces Whether this is too small a step for Back. */
export function changeView(changes, replaces = false) {
  const address = () => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  const before = address();
  Object.assign(view, changes);
  if (address() !== before) history[replaces ? 'replaceState' : 'pushState'](null, '', address());
  viewListener();
}

/** Calls `listener` now, and after each change. @param {() => void} listener */
export function followView(listener) {
  viewListener = listener;
  const read = () => {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const key of /** @type {(keyof View)[]} */ (Object.keys(view))) view[key] = given.get(key) ?? '';
    listener();
  };
  window.onpopstate = read;
  read();
}

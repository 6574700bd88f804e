// All that the reader has chosen. It lives in the address, so that a reload, a link and Back all keep it.
import {element} from './dom.js';

/**
 * Each is text, and empty unless chosen.
 * @typedef {object} View
 * @property {string} value Which of the profile's values is shown.
 * @property {string} process @property {string} thread @property {string} label @property {string} state
 * @property {string} from @property {string} to The selected stretch, in seconds.
 * @property {string} left @property {string} right The stretch that the timeline shows.
 * @property {string} span @property {string} shortest @property {string} longest The chosen spans, and their durations in seconds.
 * @property {string} invert @property {string} before Whether widths are the base's.
 * @property {string} plumbing Whether it is shown.
 * @property {string} zoom The names from the root to the zoomed frame, one on each line. Names also fit a later recording.
 * @property {string} skip How many of that frame's widest callees are hidden.
 * @property {string} search @property {string} name The function that is inspected.
 * @property {string} sort The table's column, after a minus sign if it is reversed. A plus sign puts growth first.
 */

/** @type {View} */
export const OPENING_VIEW = {
  value: '', process: '', thread: '', label: '', state: '', from: '', to: '', left: '', right: '',
  span: '', shortest: '', longest: '', invert: '', before: '', plumbing: '', zoom: '', skip: '', search: '', name: '', sort: '',
};

/** @type {View} */
export const view = {...OPENING_VIEW};
let viewListener = () => {};

/** A stretch is two numbers in order. Anything else is taken for none. */
function mendStretches() {
  for (const [start, end] of /** @type {const} */ ([['from', 'to'], ['left', 'right'], ['shortest', 'longest']])) {
    for (const key of [start, end]) if (!(Number(view[key]) >= 0 && Number(view[key]) < Infinity)) view[key] = '';
    if (view[end] && Number(view[start]) > Number(view[end])) [view[start], view[end]] = [view[end], view[start]];
    if (view[end] && Number(view[start]) === Number(view[end])) view[start] = view[end] = '';
  }
}

/** @param {Partial<View>} changes @param {boolean} replaces Whether this is too small a step for Back. */
export function changeView(changes, replaces = false) {
  const address = () => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  const before = address();
  Object.assign(view, changes);
  mendStretches();
  if (address() !== before) {
    if (!replaces) history.replaceState({scrollTop: element('scroller').scrollTop}, '');
    history[replaces ? 'replaceState' : 'pushState'](null, '', address());
  }
  viewListener();
}

/** Calls `listener` now, and after each change. @param {() => void} listener */
export function followView(listener) {
  viewListener = listener;
  const read = () => {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const key of /** @type {(keyof View)[]} */ (Object.keys(view))) view[key] = given.get(key) ?? '';
    mendStretches();
    listener();
    if (history.state) element('scroller').scrollTop = history.state.scrollTop;
  };
  window.onpopstate = read;
  read();
}

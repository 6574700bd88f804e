// What each colour means, in the light theme and the dark.
import {make} from './dom.js';
import {base, moduleOf, profile, wholeName} from './profile.js';
import {view} from './view.js';

/** @import {TreeNode} from './tree.js' */

export const theme = document.documentElement.classList;

const GREW = {name: 'more than before', hue: 4}, SHRANK = {name: 'less', hue: 215};

/** In the order in which the timeline stacks them. A sample with no state has the last. */
export const STATES = ['user', 'running', 'system', 'runnable', 'waiting', ''];

/** @param {number} state An index in STATES. */
export const stateColour = state =>
  ['#3a9d6a', '#3a9d6a', '#e2902c', '#d6455d', theme.contains('dark') ? '#39506e' : '#c3d4ea', '#8b8f99'][state];

/** @param {number} hue @param {number} saturation @param {number} shade From 0, pale, to 1. */
const tint = (hue, saturation, shade) =>
  theme.contains('dark') ? `hsl(${hue} ${saturation * 0.65}% ${26 + 12 * shade}%)` : `hsl(${hue} ${saturation}% ${82 - 14 * shade}%)`;

export const matchColour = () => tint(275, 90, 1);
export const plainColour = () => tint(0, 0, -0.3);

/** A number from 0 to 1 that depends on the text alone. @param {string} text */
function spread(text) {
  let hash = 7;
  for (let at = Math.max(text.length - 40, 0); at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) % 997;
  return hash / 997;
}

/** @param {TreeNode} node */
export function frameColour({name, weights}) {
  if (base) {
    const change = (view.before ? -1 : 1) * (weights[0] - weights[1]) / (Math.max(...weights) || 1);
    return tint((change > 0 ? GREW : SHRANK).hue, Math.min(95, 220 * Math.abs(change)), Math.abs(change));
  }
  if (name < 0 || wholeName(name).startsWith('[')) return tint(0, 0, 0.2);
  // One module keeps one hue, and each function its own shade.
  return tint(profile.origins[profile.names[name][3]].hue + 40 * spread(moduleOf(name)) - 20, 85, spread(wholeName(name)));
}

/** One item of a legend. @param {string} textContent @param {string} colour */
export function makeKey(textContent, colour) {
  const key = make('span', {textContent, className: 'key'});
  key.style.borderColor = colour;
  return key;
}

const usedOrigins = profile.origins.filter((_, origin) => profile.names.some(name => name[3] === origin));

export const makeFrameKeys = () => (base ? [GREW, SHRANK] : usedOrigins).map(({name, hue}) => makeKey(name, tint(hue, 85, 0.7)));

// What each colour means, in the light theme and the dark.
import {make} from './dom.js';
import {base, moduleOf, now, profile, shortName} from './profile.js';
import {view} from './view.js';

/** @import {TreeNode} from './tree.js' */

export const theme = document.documentElement.classList;

const GREW = {name: 'more than before', hue: 4}, SHRANK = {name: 'less', hue: 215}, LIBRARY = {hue: 215, saturation: 22};

/** @param {number} hue @param {number} saturation @param {number} shade From 0, pale, to 1. */
const tint = (hue, saturation, shade) =>
  theme.contains('dark') ? `hsl(${hue} ${saturation * 0.65}% ${26 + 12 * shade}%)` : `hsl(${hue} ${saturation}% ${82 - 14 * shade}%)`;

/** The program's own functions that ran longest. They get hues that are far apart. */
export const busiestNames = (() => {
  const weights = new Float64Array(profile.names.length);
  const isOnCpu = now.contexts.map(({state}) => state !== 'waiting' && state !== 'runnable');
  now.weightOf.forEach((weight, entry) => {
    if (isOnCpu[now.contextOf[entry]]) weights[now.ownNames[now.stackOf[entry]]] += weight;
  });
  return [...weights.keys()].filter(name => weights[name] > 0).sort((a, b) => weights[b] - weights[a]).slice(0, 3);
})();

/** What a track did at some moment. Waits are pale. @param {number} name @param {boolean} isWait */
export function activityColour(name, isWait) {
  // Purple is kept for matches, and red for a lack of CPU.
  const hue = [140, 35, 210][busiestNames.indexOf(name)] ?? 25 + 215 * spread(shortName(name));
  return isWait ? `hsl(${hue} 30% ${theme.contains('dark') ? 24 : 86}%)` : `hsl(${hue} ${busiestNames.includes(name) ? 65 : 35}% 48%)`;
}
export const RUNNABLE_COLOUR = '#d6455d';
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
  if (name < 0 || shortName(name).startsWith('[')) return tint(0, 0, 0.2);
  const [text, , origin, isOfLibrary] = profile.names[name];
  if (isOfLibrary) return tint(LIBRARY.hue, LIBRARY.saturation, spread(text));
  // One module keeps one hue, and each function its own shade.
  return tint(profile.origins[origin].hue + 40 * spread(moduleOf(name)) - 20, 85, spread(text));
}

/** One item of a legend. @param {string} textContent @param {string} colour */
export function makeKey(textContent, colour) {
  const key = make('span', {textContent, className: 'key'});
  key.style.borderColor = colour;
  return key;
}

const usedOrigins = profile.origins.filter((_, origin) => profile.names.some(name => name[2] === origin));

export const makeFrameKeys = () => [
  ...(base ? [GREW, SHRANK] : usedOrigins).map(({name, hue}) => makeKey(name, tint(hue, 85, 0.7))),
  ...base ? [] : [makeKey('libraries', tint(LIBRARY.hue, LIBRARY.saturation, 0.7))],
];

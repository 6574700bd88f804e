// Which functions a search finds, by the rule in analysis/name_pattern.h. If that finds none, case does not matter.
import {profile} from './profile.js';

/** @typedef {{isMatch: Uint8Array} | {problem: string}} Found `isMatch` is by function. */

/**
 * A worker runs this from its text, so it uses nothing outside itself.
 * @param {string} text @param {string[]} shortNames @param {string[]} wholeNames Both are by function.
 */
function matchNames(text, shortNames, wholeNames) {
  /** @param {(name: string) => boolean} test @param {boolean} triesWhole */
  const mark = (test, triesWhole) => {
    const marks = Uint8Array.from(shortNames, (name, index) => Number(test(name) || (triesWhole && test(wholeNames[index]))));
    return marks.includes(1) ? marks : null;
  };
  /** @param {string} flags */
  const byPattern = flags => {
    let pattern = new RegExp(text.replace(/[^\w\s]/g, '\\$&'), flags);
    try {
      pattern = new RegExp(text, flags);
    } catch {
      // A part of a name, such as operator[, is no pattern, and is still found as text.
    }
    return mark(name => pattern.test(name), /[ <>,&]|\\[()]|\[[()]/.test(text)) ?? mark(name => pattern.test(name), true);
  };
  return mark(name => name === text, true) ?? byPattern('') ?? byPattern('i') ?? new Uint8Array(shortNames.length);
}

const PATIENCE_IN_MS = 1500;
const searchedShortNames = profile.functions.map(([, name]) => profile.names[name][0]);
const searchedWholeNames = profile.functions.map(([whole], index) => whole || searchedShortNames[index]);
let stopSearch = () => {};

/** Some patterns take a browser for ever, so any that might is run by a worker, which can be stopped. @param {string} text @param {(found: Found) => void} take */
export function findFunctions(text, take) {
  stopSearch();
  if (!text) return;
  if (!/[(*+?{]/.test(text) || searchedShortNames.includes(text) || searchedWholeNames.includes(text)) {
    take({isMatch: matchNames(text, searchedShortNames, searchedWholeNames)});
    return;
  }
  const script = URL.createObjectURL(new Blob([`postMessage(null); onmessage = ({data}) => postMessage((${matchNames})(...data));`]));
  const worker = new Worker(script);
  let timer = 0;
  stopSearch = () => {
    worker.onmessage = null;
    worker.terminate();
    clearTimeout(timer);
    URL.revokeObjectURL(script);
  };
  /** @param {Found} found */
  const finish = found => {
    stopSearch();
    take(found);
  };
  worker.onmessage = ({data}) => {
    if (data) finish({isMatch: data});
    else timer = window.setTimeout(() => finish({problem: 'That pattern takes too long'}), PATIENCE_IN_MS);
  };
  worker.postMessage([text, searchedShortNames, searchedWholeNames]);
}

// One function's callers, callees and hot lines, in all the selected stacks.
import {element, makeRow, refill} from './dom.js';
import {amount, moduleOf, percent, profile, shortName, wholeName} from './profile.js';
import {changeView} from './view.js';

/** @import {StackSet} from './selection.js' */

/** Adds up weights by key. A stack counts once for a key, however deep it recurses. */
class Tally {
  /** @param {number} size */
  constructor(size) {
    this.weights = new Float64Array(size);
    this.lastStack = new Int32Array(size).fill(-1);
    /** @type {number[]} */
    this.keys = [];
  }

  /** @param {number} key @param {number} stack @param {number} weight */
  add(key, stack, weight) {
    if (this.lastStack[key] === stack) return;
    if (this.lastStack[key] < 0) this.keys.push(key);
    this.lastStack[key] = stack;
    this.weights[key] += weight;
  }

  /** @param {(key: number) => HTMLElement} makeRowFor @param {string[]} blanks The cells before a row's name. */
  makeRows(makeRowFor, blanks) {
    const rows = this.keys.sort((a, b) => this.weights[b] - this.weights[a]).slice(0, 20).map(makeRowFor), more = this.keys.length - rows.length;
    return more ? [...rows, makeRow([...blanks, `and ${more} more`], '')] : rows;
  }
}

/** @param {StackSet} set @param {number} name Or -1 for none. @param {number} total @param {number} whole What shares are of. */
export function showFunction({frames: {names, sites, starts}, stacks, weights}, name, total, whole) {
  element('function').hidden = name < 0;
  if (name < 0) return;
  const callers = new Tally(profile.names.length), callees = new Tally(profile.names.length);
  const lines = new Tally(profile.sites.length), selfOfLine = new Float64Array(profile.sites.length);
  let self = 0;
  for (const stack of stacks) {
    const begin = starts[stack], last = starts[stack + 1] - 1, weight = weights[stack];
    for (let at = begin; at <= last; at++) {
      if (names[at] !== name) continue;
      if (profile.sites[sites[at]][2]) lines.add(sites[at], stack, weight);
      if (at > begin) callers.add(names[at - 1], stack, weight);
      if (at < last) callees.add(names[at + 1], stack, weight);
    }
    if (names[last] !== name) continue;
    self += weight;
    selfOfLine[sites[last]] += weight;
  }
  element('function-name').textContent = wholeName(name);
  element('function-figures').textContent = `Total ${percent(total, whole)} (${amount(total)}), ` +
    `self ${percent(self, whole)}${moduleOf(name) && `, in ${moduleOf(name)}`}. The zoom does not apply here.`;
  refill('lines', lines.makeRows(site => {
    const [, file, line] = profile.sites[site], place = `${profile.texts[file]}:${line}`;
    return makeRow([percent(selfOfLine[site], whole), percent(lines.weights[site], whole), place.replace(/.*\//, '')], place);
  }, ['', '']));
  for (const [id, tally] of Object.entries({callers, callees})) {
    refill(id, tally.makeRows(other =>
      makeRow([percent(tally.weights[other], whole), shortName(other)], wholeName(other), () => changeView({name: shortName(other)})), ['']));
  }
  element('function').scrollTop = 0;
}

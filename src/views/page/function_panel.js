// One function's callers, callees and hot lines, in all the selected stacks.
import {element, makeRow} from './dom.js';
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

  get heaviest() { return this.keys.sort((a, b) => this.weights[b] - this.weights[a]).slice(0, 20); }
}

/** @param {StackSet} set @param {number} name Or -1 for none. @param {number} whole What shares are of. */
export function showFunction({samples: {names, sites, starts}, stacks, weights}, name, whole) {
  element('function').hidden = name < 0;
  if (name < 0) return;
  const callers = new Tally(profile.names.length), callees = new Tally(profile.names.length);
  const lines = new Tally(profile.sites.length), total = new Tally(1);
  let self = 0;
  for (const stack of stacks) {
    const begin = starts[stack], last = starts[stack + 1] - 1, weight = weights[stack];
    for (let at = begin; at <= last; at++) {
      if (names[at] !== name) continue;
      total.add(0, stack, weight);
      lines.add(sites[at], stack, weight);
      if (at > begin) callers.add(names[at - 1], stack, weight);
      if (at < last) callees.add(names[at + 1], stack, weight);
      else self += weight;
    }
  }
  element('function-name').textContent = wholeName(name);
  element('function-figures').textContent = `Total ${percent(total.weights[0], whole)} (${amount(total.weights[0])}), ` +
    `self ${percent(self, whole)}${moduleOf(name) && `, in ${moduleOf(name)}`}. The zoom does not apply here.`;
  for (const [id, tally] of Object.entries({callers, callees})) {
    element(id).replaceChildren(...tally.heaviest.map(other =>
      makeRow([percent(tally.weights[other], whole), shortName(other)], wholeName(other), () => changeView({name: String(other)}))));
  }
  element('lines').replaceChildren(...lines.heaviest.filter(site => profile.sites[site][2]).map(site => {
    const [, file, line] = profile.sites[site], place = `${profile.texts[file]}:${line}`;
    return makeRow([percent(lines.weights[site], whole), place.replace(/.*\//, '')], place);
  }));
}

// The data that flame_graph.cc has written into the page.
import {element} from './dom.js';
import {view} from './view.js';

/**
 * A site is a function and a line in it. An entry is some weight with one stack, context and time.
 * @typedef {object} WrittenSamples
 * @property {number[]} frames The sites of all stacks, each outermost first.
 * @property {number[]} starts Where each stack starts in `frames`, and where the last ends.
 * @property {number[]} entries Four numbers each: stack, context, weight, and end in nanoseconds or -1.
 * @property {number} scale Turns a weight into the profile's unit.
 * @property {number[]} [own] For each stack, the text that names the program's innermost function.
 *
 * @typedef {WrittenSamples & {contexts: number[][]}} WrittenWithContexts Texts: the process, the thread, the state, and any labels.
 *
 * @typedef {object} WrittenProfile
 * @property {WrittenWithContexts} now
 * @property {WrittenWithContexts} [base]
 * @property {string} value The name of the value that those two hold.
 * @property {(WrittenSamples & {name: string, unit: string})[]} others The other values, with the contexts of `now`.
 * @property {{begin: number, end: number, context: number}[]} path The critical path's steps, if only those are kept.
 * @property {[number, number][]} live The heap's live bytes from each time on, in seconds.
 * @property {string} title
 * @property {string} unit
 * @property {number} duration In seconds.
 * @property {string[]} summary
 * @property {{name: string, hue: number}[]} origins Native code, and each kind of guest.
 * @property {[string, string, number, number][]} names The whole name, a shorter one if any, its module's text, its origin.
 * @property {[number, number, number][]} sites A name, its file's text, and a line.
 * @property {string[]} texts
 *
 * @typedef {{process: string, thread: string, state: string, labels: string[]}} Context
 */

/** @type {WrittenProfile} */
export const profile = JSON.parse(element('profile').textContent ?? '');

export class Samples {
  /** @param {WrittenWithContexts & {name?: string, unit?: string}} written */
  constructor({frames, starts, entries, scale, contexts, own = [], name = profile.value, unit = profile.unit}) {
    this.name = name;
    this.unit = unit;
    this.ownFunctions = own;
    const nameOfSite = new Int32Array(profile.sites.map(site => site[0]));
    this.sites = new Int32Array(frames);
    this.names = this.sites.map(site => nameOfSite[site]);
    this.starts = new Int32Array(starts);
    this.stackCount = starts.length - 1;
    /** @param {number} offset */
    const column = offset => new Float64Array(entries.length / 4).map((_, entry) => entries[4 * entry + offset]);
    this.stackOf = new Int32Array(column(0));
    this.contextOf = new Int32Array(column(1));
    this.weightOf = column(2).map(weight => weight * scale);
    this.timeOf = column(3).map(time => time / 1e9);
    /** @type {Context[]} */
    this.contexts = contexts.map(ids => {
      const [process, thread, state, ...labels] = ids.map(id => profile.texts[id]);
      return {process, thread, state, labels};
    });
  }
}

export const now = new Samples(profile.now);
export const base = profile.base && new Samples(profile.base);
export const values = [now, ...profile.others.map(other => new Samples({...other, contexts: profile.now.contexts}))];
/** The samples of the value that the reader has chosen. */
export const shown = () => values.find(({name}) => name === view.value) ?? now;

/** The root of a tree has the name -1. @param {number} name */
export const wholeName = name => name < 0 ? 'all' : profile.names[name][0];
/** @param {number} name */
export const shortName = name => name < 0 ? 'all' : profile.names[name][1] || profile.names[name][0];
/** @param {number} name */
export const moduleOf = name => name < 0 ? '' : profile.texts[profile.names[name][2]];

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
/** @param {number} bytes */
export function inBytes(bytes) {
  const power = Math.min(Math.max(Math.floor(Math.log2(Math.abs(bytes) * 1.024) / 10), 0), 4);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
/** @param {number} weight */
export const figure = weight => shown().unit === 'seconds' ? weight.toFixed(3) : shown().unit === 'bytes' ? inBytes(weight) : weight.toLocaleString('en');
/** @param {number} weight */
export const amount = weight => figure(weight) + ({seconds: ' s', count: '', bytes: ''}[shown().unit] ?? ` ${shown().unit}`);

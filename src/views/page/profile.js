// The data that flame_graph.cc has written into the page.
import {element} from './dom.js';
import {view} from './view.js';

/**
 * A site is a function and a line in it. An entry is some weight with one stack, context and time.
 * @typedef {object} WrittenSamples
 * @property {number[]} frames The sites of all stacks, each outermost first. Plumbing has its bits inverted.
 * @property {number[]} starts Where each stack starts in `frames`, and where the last ends.
 * @property {number[]} entries Four numbers each: stack, context, weight, and end in nanoseconds or -1.
 * @property {number} scale Turns a weight into the profile's unit.
 * @property {number[]} own For each stack, which of its frames is the program's innermost own function.
 *
 * @typedef {WrittenSamples & {contexts: number[][], parents: number[][], tick: number}} WrittenWithContexts
 * A context is texts: the process, the thread, the state, and any labels. A tick is one sample's mean weight.
 *
 * @typedef {[number, number, number, number, number[], string]} KeptSpan
 * Its end and duration in seconds, what to multiply its samples by, its own context, its samples' contexts, and its trace id.
 * @typedef {{name: string, isEstimated: boolean, durations: [number, number][], kept: KeptSpan[]}} Spans
 * Each duration comes with its count, and the shortest first.
 *
 * @typedef {object} WrittenProfile
 * @property {WrittenWithContexts} now
 * @property {WrittenWithContexts} [base]
 * @property {string} value The name of the value that those two hold.
 * @property {(WrittenSamples & {name: string, unit: string})[]} others The other values, with the contexts of `now`.
 * @property {{begin: number, end: number, context: number}[]} path The critical path's steps, if only those are kept.
 * @property {[number, number][]} live The heap's live bytes from each time on, in seconds.
 * @property {Spans[]} spans
 * @property {string} title
 * @property {string} unit
 * @property {number} duration In seconds.
 * @property {string[]} summary
 * @property {{name: string, hue: number}[]} origins Native code, and each kind of guest.
 * @property {[string, number, number, boolean][]} names A short name, its module's text, its origin, and whether it is a library's.
 * @property {[string, number][]} functions A whole name, unless it is the short one, and that short name.
 * @property {[number, number, number][]} sites A function, its file's text, and a line.
 * @property {string[]} texts
 *
 * @typedef {{process: string, thread: string, state: string, labels: string[]}} Context
 */

/** @type {WrittenProfile} */
export const profile = JSON.parse(element('profile').textContent ?? '');

const nameOfSite = Int32Array.from(profile.sites, site => profile.functions[site[0]][1]);

/** All the stacks, one after another. */
export class Frames {
  /** @param {number[]} written @param {number[]} starts @param {boolean} keepsPlumbing */
  constructor(written, starts, keepsPlumbing) {
    const sites = new Int32Array(written.length);
    this.starts = new Int32Array(starts.length);
    let count = 0;
    for (let stack = 1; stack < starts.length; this.starts[stack++] = count) {
      for (let at = starts[stack - 1]; at < starts[stack]; at++) {
        if (written[at] >= 0 || keepsPlumbing) sites[count++] = written[at] >= 0 ? written[at] : ~written[at];
      }
    }
    this.sites = sites.subarray(0, count);
    this.names = new Int32Array(count);
    for (let at = 0; at < count; at++) this.names[at] = nameOfSite[sites[at]];
  }
}

export class Samples {
  /** @param {WrittenWithContexts & {name?: string, unit?: string}} written */
  constructor({frames, starts, entries, scale, contexts, own, tick, name = profile.value, unit = profile.unit}) {
    this.name = name;
    this.unit = unit;
    this.tick = tick * scale;
    this.whole = new Frames(frames, starts, true);
    this.folded = frames.some(site => site < 0) ? new Frames(frames, starts, false) : this.whole;
    this.ownNames = Int32Array.from(own, (frame, stack) => this.whole.names[starts[stack] + frame]);
    this.stackCount = starts.length - 1;
    /** @param {number} offset */
    const column = offset => new Float64Array(entries.length / 4).map((_, entry) => entries[4 * entry + offset]);
    this.stackOf = new Int32Array(column(0));
    this.contextOf = new Int32Array(column(1));
    this.weightOf = column(2).map(weight => weight * scale);
    this.timeOf = column(3).map(time => time / 1e9);
    this.weightOfContext = new Float64Array(contexts.length);
    this.contextOf.forEach((context, entry) => { this.weightOfContext[context] += this.weightOf[entry]; });
    /** @type {Context[]} */
    this.contexts = contexts.map(ids => {
      const [process, thread, state, ...labels] = ids.map(id => profile.texts[id]);
      return {process, thread, state, labels};
    });
  }
}

export const now = new Samples(profile.now);
export const base = profile.base && new Samples(profile.base);
export const values = [now, ...profile.others.map(other => new Samples({...profile.now, ...other}))];
/** The samples of the value that the reader has chosen. A program that hardly ran may have only a heap. */
export const shown = () => values.find(({name}) => name === (view.value || (now.stackCount ? now.name : 'inuse_space'))) ?? now;

/** The root of a tree has the name -1. @param {number} name */
export const shortName = name => name < 0 ? 'all' : profile.names[name][0];
/** @param {number} name */
export const moduleOf = name => name < 0 ? '' : profile.texts[profile.names[name][1]];

const namesByText = new Map(profile.names.map(([text], name) => [text, name]));
/** Or -1 if this profile has none. @param {string} text */
export const nameOf = text => namesByText.get(text) ?? -1;

/** @type {string[][]} */
const wholeNames = profile.names.map(() => []);
for (const [whole, name] of profile.functions) wholeNames[name].push(whole || shortName(name));
/** Overloads, and a template's instances, share a short name. @param {number} name */
export function wholeName(name) {
  const [first, ...others] = wholeNames[name] ?? ['all'];
  return others.length ? `${first}, and ${others.length} more of that short name` : first;
}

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

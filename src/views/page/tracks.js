// The timeline's tracks, and what each did in each column of pixels.
import {now, profile} from './profile.js';

/**
 * A process's own track has no thread, unless the process has only one.
 * @typedef {{process: string, thread: string, title: string, entries: number[], busy: number}} Track
 */

export const ON_CPU = 0, RUNNABLE = 1, WAITING = 2, MATCHED = 3;
export const kindOfContext = now.contexts.map(({state}) => ({runnable: RUNNABLE, waiting: WAITING}[state] ?? ON_CPU));

/** @param {Track[]} tracks */
const sumOfBusy = tracks => tracks.reduce((sum, {busy}) => sum + busy, 0);

/** Each process's threads that have times, the busiest first. */
function listThreads() {
  /** @type {Map<string, Map<string, Track>>} */
  const processes = new Map();
  const trackOf = now.contexts.map(({process, thread}) => {
    const threads = processes.get(process) ?? new Map();
    processes.set(process, threads);
    if (!threads.has(thread)) threads.set(thread, {process, thread, title: thread, entries: [], busy: 0});
    return /** @type {Track} */ (threads.get(thread));
  });
  now.timeOf.forEach((time, entry) => {
    if (time < 0) return;
    const context = now.contextOf[entry];
    trackOf[context].entries.push(entry);
    if (kindOfContext[context] === ON_CPU) trackOf[context].busy += now.weightOf[entry];
  });
  return new Map([...processes].map(([process, threads]) =>
    [process, [...threads.values()].filter(track => track.entries.length).sort((a, b) => b.busy - a.busy)]));
}

/** The tree of processes, each followed by its threads. The busiest branch comes first. */
export function listTracks() {
  const threadsOf = listThreads();
  const parents = new Map(profile.now.parents.map(ids => /** @type {[string, string]} */ (ids.map(id => profile.texts[id]))));
  /** @type {Map<string, string[]>} */
  const children = new Map([...threadsOf.keys()].map(process => [process, []]));
  for (const [child, parent] of parents) children.get(parent)?.push(child);
  const listed = new Set();
  /** @param {string[]} processes @param {string} indent @returns {Track[]} */
  const listBranches = (processes, indent) => processes.map(process => {
    if (listed.has(process)) return [];
    listed.add(process);
    const threads = threadsOf.get(process) ?? [], title = indent + (process.replace(/^\S*\//, '') || threads[0]?.thread || 'all');
    const whole = {process, thread: threads.length === 1 ? threads[0].thread : '', title, entries: threads.flatMap(track => track.entries), busy: sumOfBusy(threads)};
    // A thread's time is in its process's track already.
    const own = threads.length > 1 ? threads.map(track => ({...track, title: `${indent} · ${track.title}`, busy: 0})) : [];
    return [...threads.length ? [whole] : [], ...own, ...listBranches(children.get(process) ?? [], indent.length < 8 ? `${indent} ` : indent)];
  }).map(tracks => ({tracks, busy: sumOfBusy(tracks)})).sort((a, b) => b.busy - a.busy).flatMap(({tracks}) => tracks);
  // Reused ids can make a loop of parents, which has no root.
  return [...listBranches([...threadsOf.keys()].filter(process => !parents.has(process)), ''), ...listBranches([...threadsOf.keys()], '')];
}

export class TrackPicture {
  /**
   * @param {Track} track @param {{columns: number, left: number, secondsAPixel: number}} axis
   * @param {boolean[]} isWanted For each context. @param {?Uint8Array} hasMatch For each stack.
   */
  constructor(track, {columns, left, secondsAPixel}, isWanted, hasMatch) {
    /** For each kind and column, how many threads were at it. */
    this.amounts = [ON_CPU, RUNNABLE, WAITING, MATCHED].map(() => new Float32Array(columns));
    /** For each kind and column, an entry of the function that had most of it. It wins a running vote. */
    this.entries = this.amounts.map(() => new Int32Array(columns));
    const leads = this.amounts.map(() => new Float32Array(columns)), {ownNames, stackOf} = now;
    for (const entry of track.entries) {
      const context = now.contextOf[entry], kind = kindOfContext[context];
      if (!isWanted[context]) continue;
      const end = (now.timeOf[entry] - left) / secondsAPixel, begin = end - now.weightOf[entry] / secondsAPixel;
      const amounts = this.amounts[kind], entries = this.entries[kind], lead = leads[kind], name = ownNames[stackOf[entry]];
      for (let x = Math.max(Math.floor(begin), 0); x < end && x < columns; x++) {
        const part = Math.min(end, x + 1) - Math.max(begin, x);
        amounts[x] += part;
        if (hasMatch?.[stackOf[entry]]) this.amounts[MATCHED][x] += part;
        lead[x] += lead[x] > 0 && ownNames[stackOf[entries[x]]] === name ? part : -part;
        if (lead[x] < 0) entries[x] = entry;
        lead[x] = Math.abs(lead[x]);
      }
    }
  }

  /** What ran in that column, or else what waited there, or -1. @param {number} x */
  entryAt(x) {
    const kinds = [ON_CPU, RUNNABLE, WAITING];
    const kind = kinds.find(candidate => this.amounts[candidate][x] > 0.1) ?? kinds.find(candidate => this.amounts[candidate][x] > 0);
    return kind === undefined ? -1 : this.entries[kind][x];
  }
}

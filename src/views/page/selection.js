// The stacks that the filters keep, and their weights.
import {profile} from './profile.js';
import {view} from './view.js';

/** @import {Context, Samples} from './profile.js' */

/** @param {Context} context */
export const hasChosenKind = ({state, labels}) =>
  (!view.state || state === view.state) && (!view.label || labels.includes(view.label));

/** @param {Pick<Context, 'process' | 'thread'>} context */
export const hasChosenThread = ({process, thread}) =>
  (!view.process || process === view.process) && (!view.thread || thread === view.thread);

/** The spans that are shown: those that are chosen, or else the first. */
export const shownSpans = () => profile.spans.find(({name}) => name === view.span) ?? profile.spans.at(0);

/** @param {number} duration */
export const isChosenDuration = duration => duration >= Number(view.shortest) && duration <= (Number(view.longest) || Infinity);

/** How often each context counts. A span that was drawn at random stands for several. @param {Context[]} contexts */
function weighContexts(contexts) {
  const spans = shownSpans();
  if (spans?.name !== view.span) return contexts.map(() => 1);
  if (!view.shortest && !view.longest) return contexts.map(({labels}) => Number(labels.includes(`span=${view.span}`)));
  const factors = contexts.map(() => 0);
  for (const [, duration, factor, , inside] of spans.kept) {
    if (isChosenDuration(duration)) for (const context of inside) factors[context] = Math.min(factors[context] || Infinity, factor);
  }
  return factors;
}

/** Passes on each entry that the filters keep, with its weight. @param {Samples} samples @param {(entry: number, weight: number) => void} visit */
export function forEachChosenEntry(samples, visit) {
  const {contextOf, weightOf, timeOf, contexts} = samples;
  const factors = weighContexts(contexts).map((factor, index) => hasChosenKind(contexts[index]) && hasChosenThread(contexts[index]) ? factor : 0);
  const isTime = samples.unit === 'seconds';
  const hasStretch = Boolean(view.from || view.to) && samples.name === profile.value;
  const from = Number(view.from) || -Infinity, to = view.to ? Number(view.to) : Infinity;
  for (let entry = 0; entry < contextOf.length; entry++) {
    if (!factors[contextOf[entry]]) continue;
    const end = timeOf[entry];
    let weight = weightOf[entry];
    // As in `report --from`: time counts for its part in the stretch, and any other value counts whole.
    if (hasStretch && end < 0) continue;
    if (hasStretch && isTime) weight = Math.max(Math.min(end, to) - Math.max(end - weight, from), 0);
    else if (hasStretch && !(end >= from && end < to)) continue;
    visit(entry, weight * factors[contextOf[entry]]);
  }
}

export class StackSet {
  /** @param {Samples} samples */
  constructor(samples) {
    this.samples = samples;
    this.frames = view.plumbing ? samples.whole : samples.folded;
    this.weights = new Float64Array(samples.stackCount);
    forEachChosenEntry(samples, (entry, weight) => { this.weights[samples.stackOf[entry]] += weight; });
    /** @type {number[]} */
    this.stacks = [];
    this.weights.forEach((weight, stack) => weight > 0 && this.stacks.push(stack));
  }

  /** Each name's weight in these stacks. Recursion counts once. A total includes the stacks in which the name is folded away. @param {number[]} stacks */
  weighFunctions(stacks) {
    const {names, starts} = this.samples.whole, {frames} = this, count = profile.names.length;
    const self = new Float64Array(count), total = new Float64Array(count), last = new Int32Array(count).fill(-1);
    for (const stack of stacks) {
      const weight = this.weights[stack], end = starts[stack + 1];
      self[frames.names[frames.starts[stack + 1] - 1]] += weight;
      for (let at = starts[stack]; at < end; at++) {
        const name = names[at];
        if (last[name] !== stack) total[name] += weight;
        last[name] = stack;
      }
    }
    return {self, total};
  }
}

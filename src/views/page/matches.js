// Where a search, or the inspected function, is found in a tree.
import {profile} from './profile.js';

/** @import {TreeNode} from './tree.js' */

/** Marks the names that hold the text, or match it as a pattern. Case does not matter. @param {string} search */
export function namesMatching(search) {
  const text = search.trim().toLowerCase();
  let pattern = /$^/;
  try {
    pattern = new RegExp(search.trim(), 'i');
  } catch {
    // A name such as operator[ is no pattern, and is still found as text.
  }
  return Uint8Array.from(profile.names, ([name]) => Number(name.toLowerCase().includes(text) || pattern.test(name)));
}

export class Matches {
  /** @param {TreeNode} root @param {Uint8Array} isMatch For each name. */
  constructor(root, isMatch) {
    const {samples: {names, starts, stackCount}, stacks} = root.sets[0];
    this.root = root;
    this.isMatch = isMatch;
    // The depths in the tree of each stack's first and last match, or 0.
    this.first = new Int32Array(stackCount);
    this.last = new Int32Array(stackCount);
    for (const stack of stacks) {
      const begin = starts[stack], end = starts[stack + 1];
      for (let depth = 1; depth <= end - begin; depth++) {
        if (!isMatch[names[root.isInverted ? end - depth : begin + depth - 1]]) continue;
        this.first[stack] ||= depth;
        this.last[stack] = depth;
      }
    }
  }

  /** The weight of the stacks through a node that hold a match. @param {TreeNode} node */
  weightIn(node) {
    const {weights} = node.sets[0];
    return node.stacks[0].reduce((sum, stack) => this.first[stack] ? sum + weights[stack] : sum, 0);
  }

  /** Whether the node matches, or any below it. @param {TreeNode} node */
  liesIn(node) { return node.stacks[0].some(stack => this.last[stack] >= node.depth); }

  /** The path to each match that is under no other, heaviest first. @returns {(() => number[])[]} */
  listPlaces() {
    const {samples: {names, starts}, stacks, weights} = this.root.sets[0], {isInverted} = this.root;
    /** @param {number} stack @param {number} depth */
    const nameAt = (stack, depth) => names[isInverted ? starts[stack + 1] - 1 - depth : starts[stack] + depth];
    /** @type {Map<number, {stack: number, weight: number}>} */
    const byPath = new Map();
    for (const stack of stacks) {
      if (!this.first[stack]) continue;
      let hash = 0;
      for (let depth = 0; depth < this.first[stack]; depth++) hash = Math.imul(hash ^ hash >>> 15 ^ nameAt(stack, depth) + 1, 0x2c1b3c6d);
      const place = byPath.get(hash) ?? {stack, weight: 0};
      place.weight += weights[stack];
      byPath.set(hash, place);
    }
    return [...byPath.values()].sort((a, b) => b.weight - a.weight)
      .map(({stack}) => () => Array.from({length: this.first[stack]}, (_, depth) => nameAt(stack, depth)));
  }
}

// Where a search, or the inspected function, is found in a tree.
import {profile, shortName} from './profile.js';

/** @import {TreeNode} from './tree.js' */

export class Matches {
  /** @param {TreeNode} root @param {Uint8Array} isMatch For each function. */
  constructor(root, isMatch) {
    const {samples: {whole, stackCount}, frames: {sites, starts}, stacks} = root.sets[0];
    const isMatchSite = Uint8Array.from(profile.sites, site => isMatch[site[0]]);
    this.root = root;
    this.isMatchName = new Uint8Array(profile.names.length);
    profile.functions.forEach(([, name], index) => { this.isMatchName[name] |= isMatch[index]; });
    // A stack counts even if its match is folded away, or it is not selected.
    this.hasMatch = new Uint8Array(stackCount);
    for (let stack = 0; stack < stackCount; stack++) {
      for (let at = whole.starts[stack]; at < whole.starts[stack + 1] && !this.hasMatch[stack]; at++) this.hasMatch[stack] = isMatchSite[whole.sites[at]];
    }
// The depths in the tree of each stack's first and last match, or 0.
    this.first = new Int32Array(stackCount);
    this.last = new Int32Array(stackCount);
    for (const stack of stacks) {
      if (!this.hasMatch[stack]) continue;
      const begin = starts[stack], end = starts[stack + 1];
      for (let depth = 1; depth <= end - begin; depth++) {
        if (!isMatchSite[sites[root.isInverted ? end - depth : begin + depth - 1]]) continue;
        this.first[stack] ||= depth;
        this.last[stack] = depth;
      }
    }
  }

  /** The weight of the stacks through a node that hold a match. @param {TreeNode} node */
  weightIn(node) {
    const {weights} = node.sets[0];
    return node.stacks[0].reduce((sum, stack) => this.hasMatch[stack] ? sum + weights[stack] : sum, 0);
  }

  /** Whether the node matches, or any below it. @param {TreeNode} node */
  liesIn(node) { return node.stacks[0].some(stack => this.last[stack] >= node.depth); }

  /** The path to each match that is under no other, heaviest first. @returns {(() => string)[]} */
  listPlaces() {
    const {frames: {names, starts}, stacks, weights} = this.root.sets[0], {isInverted} = this.root;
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
      .map(({stack}) => () => Array.from({length: this.first[stack]}, (_, depth) => shortName(nameAt(stack, depth))).join('\n'));
  }
}

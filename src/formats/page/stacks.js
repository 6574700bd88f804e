// @ts-check
// A profile's stacks as a tree. Only the nodes that are looked at are built.
'use strict';

/** @typedef {{frames: number[], samples: number[]}} StackData */

class StackSet {
  /** @param {StackData} data @param {number} thread Or -1 for all. @param {boolean} inverted */
  constructor(data, thread, inverted) {
    this.data = data;
    this.inverted = inverted;
    /** @type {number[]} */
    this.all = [];
    for (let sample = 0; sample < data.samples.length; sample += 3) {
      if (thread < 0 || data.samples[sample + 1] === thread) this.all.push(sample);
    }
  }

  /** @param {number} sample */
  begin(sample) { return sample === 0 ? 0 : this.data.samples[sample - 3]; }
  /** @param {number} sample */
  end(sample) { return this.data.samples[sample]; }
  /** @param {number} sample */
  weight(sample) { return this.data.samples[sample + 2]; }

  /** The name at a depth, or -1 past the stack's end. @param {number} sample @param {number} depth */
  nameAt(sample, depth) {
    const begin = this.begin(sample), end = this.end(sample);
    return begin + depth >= end ? -1 : this.data.frames[this.inverted ? end - 1 - depth : begin + depth];
  }

  /** The weight of the samples that hold a marked name. @param {boolean[]} marked */
  weightWith(marked) {
    let sum = 0;
    for (const sample of this.all) {
      let at = this.begin(sample);
      while (at < this.end(sample) && !marked[this.data.frames[at]]) at++;
      if (at < this.end(sample)) sum += this.weight(sample);
    }
    return sum;
  }

  /** Each name's weight. Recursion counts once. @param {number} count Of names. */
  byFunction(count) {
    const self = new Float64Array(count), total = new Float64Array(count), last = new Int32Array(count).fill(-1);
    for (const sample of this.all) {
      const weight = this.weight(sample), end = this.end(sample);
      self[this.data.frames[end - 1]] += weight;
      for (let at = this.begin(sample); at < end; at++) {
        const name = this.data.frames[at];
        if (last[name] !== sample) total[name] += weight;
        last[name] = sample;
      }
    }
    return {self, total};
  }
}

class TreeNode {
  /** @param {StackSet[]} sets The profile's, then its base's. @param {?TreeNode} parent @param {number} name */
  constructor(sets, parent, name) {
    this.sets = sets;
    this.parent = parent;
    this.name = name;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[][]} */
    this.samples = sets.map(set => parent ? [] : set.all);
    this.weights = sets.map(set => parent ? 0 : set.all.reduce((sum, sample) => sum + set.weight(sample), 0));
    /** @type {?TreeNode[]} */
    this.built = null;
  }

  get weight() { return this.weights[0]; }

  /** Heaviest first. */
  get children() {
    if (this.built) return this.built;
    /** @type {Map<number, TreeNode>} */
    const byName = new Map();
    this.sets.forEach((set, index) => {
      for (const sample of this.samples[index]) {
        const name = set.nameAt(sample, this.depth);
        if (name < 0) continue;
        let child = byName.get(name);
        if (!child) byName.set(name, child = new TreeNode(this.sets, this, name));
        child.samples[index].push(sample);
        child.weights[index] += set.weight(sample);
      }
    });
    return this.built = [...byName.values()].filter(child => child.weight > 0).sort((a, b) => b.weight - a.weight);
  }
}

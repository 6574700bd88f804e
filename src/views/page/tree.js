// The selected stacks as a tree. Only the nodes that are looked at are built.
import {base, profile, shortName, values} from './profile.js';

/** @import {StackSet} from './selection.js' */

/** Each name's place among the children being built, plus one. All are 0 between two builds. */
const childPlaces = new Int32Array(profile.names.length);
/** The same for each of that node's stacks. */
const placesOfStacks = new Int32Array(Math.max(...values.map(({stackCount}) => stackCount), base?.stackCount ?? 0));

export class TreeNode {
  /** @type {?TreeNode[]} */
  #children = null;

  /**
   * @param {StackSet[]} sets The first gives the widths. A second is what it is compared with.
   * @param {boolean} isInverted @param {?TreeNode} parent @param {number} name
   */
  constructor(sets, isInverted, parent = null, name = -1) {
    this.sets = sets;
    this.isInverted = isInverted;
    this.parent = parent;
    this.name = name;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[][]} */
    this.stacks = sets.map(set => parent ? [] : set.stacks);
    this.weights = sets.map(set => parent ? 0 : set.weights.reduce((sum, weight) => sum + weight, 0));
  }

  get weight() { return this.weights[0]; }

  /** The names from the root down to here, as the view has them. */
  get path() {
    const names = [];
    for (let node = /** @type {TreeNode} */ (this); node.parent; node = node.parent) names.push(shortName(node.name));
    return names.reverse().join('\n');
  }

  /** Goes as far down a path as it exists. @param {number[]} path */
  follow(path) {
    let node = /** @type {TreeNode} */ (this);
    for (const name of path) {
      const child = node.children.find(candidate => candidate.name === name);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /** Heaviest first. @returns {TreeNode[]} */
  get children() {
    if (this.#children) return this.#children;
    /** @type {TreeNode[]} */
    const children = [];
    const {depth, isInverted} = this;
    this.sets.forEach(({frames: {names, starts}, weights}, index) => {
      const stacks = this.stacks[index];
      let count = 0;
      for (let at = 0; at < stacks.length; at++) {
        const stack = stacks[at], begin = starts[stack], end = starts[stack + 1];
        placesOfStacks[at] = 0;
        if (begin + depth >= end) continue;
        const name = names[isInverted ? end - 1 - depth : begin + depth];
        const place = placesOfStacks[at] = childPlaces[name] ||= children.push(new TreeNode(this.sets, isInverted, this, name));
        children[place - 1].weights[index] += weights[stack];
        count++;
      }
      // Most frames have one callee, which can then share their list.
      if (children.length === 1 && count === stacks.length) {
        children[0].stacks[index] = stacks;
        return;
      }
      const lists = children.map(child => child.stacks[index]);
      for (let at = 0; at < stacks.length; at++) if (placesOfStacks[at]) lists[placesOfStacks[at] - 1].push(stacks[at]);
    });
    for (const child of children) childPlaces[child.name] = 0;
    return this.#children = children.filter(child => child.weight > 0).sort((a, b) => b.weight - a.weight || (shortName(a.name) < shortName(b.name) ? -1 : 1));
  }
}

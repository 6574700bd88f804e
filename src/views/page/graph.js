// Lays a tree out and draws the rows that are in sight, outermost frames at the top.
import {frameColour, matchColour, plainColour} from './colours.js';
import {element, fit, penFor} from './dom.js';
import {shortName} from './profile.js';

/** @import {Matches} from './matches.js' */
/** @import {TreeNode} from './tree.js' */

/**
 * With `skip`, the box is a block of the node's callees: all but that many of the widest.
 * @typedef {{node: TreeNode, x: number, width: number, skip?: number}} Box
 */

export class FlameGraph {
  static ROW = 20;
  static NARROW = 2;  // A frame of fewer pixels goes into its caller's block.

  canvas = /** @type {HTMLCanvasElement} */ (element('graph'));
  scroller = element('scroller');
  /** @type {Box[][]} By depth. */
  rows = [];
  /** How many times wider than their callers' scale an opened block's frames are drawn. */
  enlargement = 1;

  /**
   * Gives the zoomed node and its callers the whole width.
   * @param {TreeNode} zoomed @param {?number} opened The `skip` of its block, if that is open.
   */
  layOut(zoomed, opened) {
    const skip = opened ?? 0, width = this.canvas.clientWidth, shown = zoomed.children.slice(skip);
    this.rows = [];
    for (let /** @type {?TreeNode} */ node = zoomed; node; node = node.parent) this.rows[node.depth] = [{node, x: 0, width}];
    /** @param {TreeNode[]} nodes */
    const weightOf = nodes => nodes.reduce((sum, node) => sum + node.weight, 0);
    // An opened block always shows its widest frames, however many it has.
    const whole = opened !== null ? Math.min(weightOf(shown), 1.25 * weightOf(shown.slice(0, width / 16))) : zoomed.weight;
    this.enlargement = whole ? zoomed.weight / whole : 1;
    for (let row = this.rows[zoomed.depth]; ; this.rows.push(row)) {
      /** @type {Box[]} */
      const next = [];
      for (const box of row) {
        if (box.skip === undefined) FlameGraph.#placeCallees(box, box.node === zoomed ? skip : 0, width / whole, next);
      }
      if (next.length === 0) break;
      row = next;
    }
    element('rows').style.height = `${this.rows.length * FlameGraph.ROW}px`;
  }

  /** @param {Box} box @param {number} first @param {number} scale @param {Box[]} row */
  static #placeCallees(box, first, scale, row) {
    const {children} = box.node, end = box.x + box.width;
    let {x} = box, index = first;
    for (; index < children.length; index++) {
      const width = children[index].weight * scale;
      if (width < FlameGraph.NARROW || x + width > end + 0.01) break;
      row.push({node: children[index], x, width});
      x += width;
    }
    let rest = 0;
    for (let at = index; at < children.length; at++) rest += children[at].weight * scale;
    if (rest > 0) row.push({node: box.node, x, width: Math.min(rest, end - x), skip: index});
  }

  /** @param {MouseEvent} event */
  boxAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FlameGraph.ROW)];
    return row?.find(box => offsetX >= box.x && offsetX < box.x + Math.max(box.width, 1));
  }

  /** Scrolls no further than it must. @param {number} depth @param {number} rowsBelow */
  reveal(depth, rowsBelow = 0) {
    const {scroller} = this, top = depth * FlameGraph.ROW;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, top + (rowsBelow + 1) * FlameGraph.ROW - scroller.clientHeight), top);
  }

  /** @param {?Matches} matches @param {?Box} selected */
  draw(matches, selected) {
    const {ROW} = FlameGraph, {scrollTop, clientHeight} = this.scroller;
    const pen = penFor(this.canvas, Math.min(clientHeight, this.rows.length * ROW));
    const letterWidth = pen.measureText('m').width, ink = getComputedStyle(document.body).color;
    const first = Math.floor(scrollTop / ROW);
    pen.strokeStyle = ink;
    this.rows.slice(first, first + clientHeight / ROW + 2).forEach((row, index) => {
      const y = (first + index) * ROW - scrollTop;
      /** @type {Box[]} */
      const marked = [];
      for (const box of row) {
        const {node, x, width, skip} = box, narrow = skip === undefined ? null : node.children.slice(skip);
        pen.fillStyle = narrow ? plainColour() : !matches ? frameColour(node) : matches.isMatchName[node.name] ? matchColour() : plainColour();
        pen.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
        if (matches && narrow?.some(child => matches.liesIn(child))) marked.push(box);
        if (box === selected) pen.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW - 2);
        pen.fillStyle = ink;
        const room = Math.floor((width - 8) / letterWidth);
        if (room >= 4) pen.fillText(fit(narrow ? `${narrow.length} narrow frames` : shortName(node.name), room), x + 4, y + ROW / 2);
      }
      // A block that hides a match gets a mark that is wide enough to see.
      pen.fillStyle = matchColour();
      for (const {x} of marked) pen.fillRect(Math.min(x, this.canvas.clientWidth - 3), y, 3, ROW - 1);
    });
  }
}

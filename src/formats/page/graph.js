// @ts-check
// Lays a tree out and draws it, outermost frames at the top.
'use strict';

/** @typedef {{node: TreeNode, x: number, width: number}} Box */

class FlameGraph {
  static ROW = 20;
  static MAX_ROWS = 800;  // A canvas cannot be much taller.

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {Box[][]} */
    this.rows = [];
    this.firstDepth = 0;
  }

  /** Gives the zoomed node and its callers the whole width. @param {TreeNode} zoomed */
  layOut(zoomed) {
    const width = this.canvas.clientWidth;
    this.rows = [];
    for (let /** @type {?TreeNode} */ node = zoomed; node && this.rows.length < FlameGraph.MAX_ROWS / 4; node = node.parent) {
      this.rows.unshift([{node, x: 0, width}]);
    }
    this.firstDepth = this.rows[0][0].node.depth;
    while (this.rows.length < FlameGraph.MAX_ROWS) {
      /** @type {Box[]} */
      const row = [];
      for (const box of this.rows[this.rows.length - 1]) {
        let x = box.x;
        for (const node of box.node.children) {
          const childWidth = width * node.weight / zoomed.weight;
          if (childWidth < 1) break;
          row.push({node, x, width: childWidth});
          x += childWidth;
        }
      }
      if (row.length === 0) break;
      this.rows.push(row);
    }
  }

  /** @param {number} x @param {number} y */
  nodeAt(x, y) {
    return this.rows[Math.floor(y / FlameGraph.ROW)]?.find(box => x >= box.x && x < box.x + box.width)?.node;
  }

  /** The visible nodes at a node's depth, from the left. @param {TreeNode} node */
  rowOf(node) { return (this.rows[node.depth - this.firstDepth] ?? []).map(box => box.node); }

  /**
   * @param {(node: TreeNode) => string} label @param {(node: TreeNode) => string} colour
   * @param {string} ink @param {TreeNode} selected
   */
  draw(label, colour, ink, selected) {
    const {canvas} = this, {ROW} = FlameGraph, scale = Math.min(devicePixelRatio, 2);
    canvas.style.height = `${this.rows.length * ROW}px`;
    canvas.width = canvas.clientWidth * scale;
    canvas.height = this.rows.length * ROW * scale;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    pen.scale(scale, scale);
    pen.font = '12px ui-monospace, monospace';
    pen.textBaseline = 'middle';
    pen.strokeStyle = ink;
    const letterWidth = pen.measureText('m').width;
    this.rows.forEach((row, depth) => {
      for (const {node, x, width} of row) {
        pen.fillStyle = colour(node);
        pen.fillRect(x, depth * ROW, width > 3 ? width - 1 : width, ROW - 1);
        if (node === selected) pen.strokeRect(x + 0.5, depth * ROW + 0.5, width - 2, ROW - 2);
        const room = Math.floor((width - 8) / letterWidth), text = label(node).replaceAll('(anonymous namespace)::', '');
        if (room < 3) continue;
        pen.fillStyle = ink;
        pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, x + 4, depth * ROW + ROW / 2);
      }
    });
  }
}

// The table of functions, for the stacks through the zoomed frame.
import {element, make, makeRow} from './dom.js';
import {base, figure, percent, shortName, wholeName} from './profile.js';
import {changeView, view} from './view.js';

/** @import {TreeNode} from './tree.js' */

/** @typedef {{key: string, title: string, rank: (name: number) => number, text: (name: number) => string}} Column */

const MAX_TABLE_ROWS = 100;

/** @param {TreeNode} zoomed @param {number} whole @returns {{columns: Column[], used: number[]}} */
function measureColumns(zoomed, whole) {
  const measured = zoomed.sets.map((set, index) => set.weighFunctions(zoomed.stacks[index]));
  const [{self, total}, earlier] = view.before ? measured.reverse() : measured;
  const used = [...total.keys()].filter(name => total[name] > 0 || earlier?.total[name] > 0);
  /** @param {string} key @param {string} title @param {Float64Array} weights @returns {Column} */
  const share = (key, title, weights) => ({key, title, rank: name => weights[name], text: name => percent(weights[name], whole)});
  if (!earlier) return {columns: [share('self', 'Self', self), share('total', 'Total', total)], used};
  /** @param {string} key @param {string} title @param {Float64Array} after @param {Float64Array} before @returns {Column} */
  const change = (key, title, after, before) => ({
    key, title, rank: name => Math.abs(after[name] - before[name]),
    text: name => (after[name] > before[name] ? '+' : '') + figure(after[name] - before[name]),
  });
  /** @type {Column[]} */
  const columns = [
    change('change', 'Δ self', self, earlier.self),
    change('total', 'Δ total', total, earlier.total),
    {key: 'self', title: 'Self', rank: name => self[name], text: name => total[name] ? figure(self[name]) : 'gone'},
    {key: 'base', title: 'Was', rank: name => earlier.self[name], text: name => earlier.total[name] ? figure(earlier.self[name]) : 'new'},
  ];
  return {columns, used};
}

/** @param {string} key @param {string} textContent @param {string} sort */
function makeHeading(key, textContent, sort) {
  const heading = make('th', {}, [make('button', {textContent, onclick: () => changeView({sort: sort === key ? `-${key}` : key})})]);
  if (sort.replace('-', '') === key) heading.setAttribute('aria-sort', (sort === key) === (key === 'name') ? 'ascending' : 'descending');
  return heading;
}

/** @param {TreeNode} zoomed @param {number} whole What shares are of. @param {?Uint8Array} isListed For each name. */
export function showTable(zoomed, whole, isListed) {
  const {columns, used} = measureColumns(zoomed, whole);
  const sort = view.sort || columns[0].key, column = columns.find(({key}) => key === sort.replace('-', ''));
  const listed = isListed ? used.filter(name => isListed[name]) : used;
  listed.sort(column ? (a, b) => column.rank(b) - column.rank(a) || a - b : (a, b) => wholeName(a) < wholeName(b) ? -1 : 1);
  if (sort.startsWith('-')) listed.reverse();
  element('headings').replaceChildren(...[...columns, {key: 'name', title: 'Function'}].map(({key, title}) => makeHeading(key, title, sort)));
  element('top').replaceChildren(...listed.slice(0, MAX_TABLE_ROWS).map(name =>
    makeRow([...columns.map(({text}) => text(name)), shortName(name)], wholeName(name), () => changeView({name: String(name)}))));
  element('table-note').textContent = `${Math.min(listed.length, MAX_TABLE_ROWS)} of ${listed.length} ${isListed ? 'matching ' : ''}functions` +
    (zoomed.parent ? ` in the stacks through ${shortName(zoomed.name)}` : '') + (base ? '. Changes are sorted by size.' : '');
}

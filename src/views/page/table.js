// The table of functions, for the stacks through the zoomed frame.
import {element, make, makeRow, refill} from './dom.js';
import {base, figure, now, percent, shortName, wholeName} from './profile.js';
import {changeView, view} from './view.js';

/** @import {TreeNode} from './tree.js' */

/** @typedef {{key: string, title: string, rank: (name: number) => number, text: (name: number) => string}} Column */

const MAX_TABLE_ROWS = 100;

/** As in analysis/comparison.cc: under two standard errors. @param {number} after @param {number} before */
export const isNoise = (after, before) => Math.abs(after - before) <= 2 * Math.sqrt(after * now.tick + before * (base?.tick ?? 0));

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
    key, title, rank: name => after[name] - before[name],
    text: name => (after[name] !== before[name] && isNoise(after[name], before[name]) ? '~' : '') +
      (after[name] > before[name] ? '+' : '') + figure(after[name] - before[name]),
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

/** A change is sorted by its size, then with growth first, then with what shrank first. @param {string} key @param {string} textContent @param {string} sort */
function makeHeading(key, textContent, sort) {
  const orders = textContent.startsWith('Δ') ? [key, `+${key}`, `-${key}`] : [key, `-${key}`], place = orders.indexOf(sort);
  const heading = make('th', {}, [make('button', {textContent, onclick: () => changeView({sort: orders[(place + 1) % orders.length]})})]);
  if (place >= 0) heading.setAttribute('aria-sort', sort.startsWith('-') === (key === 'name') ? 'descending' : 'ascending');
  return heading;
}

/** @param {TreeNode} zoomed @param {number} whole What shares are of. @param {?Uint8Array} isListed For each name. */
export function showTable(zoomed, whole, isListed) {
  const {columns, used} = measureColumns(zoomed, whole);
  const sort = view.sort || columns[0].key, key = sort.replace(/^[+-]/, ''), column = columns.find(candidate => candidate.key === key);
  const listed = isListed ? used.filter(name => isListed[name]) : used;
  /** @param {number} name */
  const rank = name => key === sort ? Math.abs(column?.rank(name) ?? 0) : column?.rank(name) ?? 0;
  listed.sort((a, b) => rank(b) - rank(a) || (shortName(a) < shortName(b) ? -1 : 1));
  if (sort.startsWith('-')) listed.reverse();
  refill('headings', [...columns, {key: 'name', title: 'Function'}].map(heading => makeHeading(heading.key, heading.title, sort)));
  refill('top', listed.slice(0, MAX_TABLE_ROWS).map(name =>
    makeRow([...columns.map(({text}) => text(name)), shortName(name)], wholeName(name), () => changeView({name: shortName(name)}))));
  element('functions').scrollTop = 0;
  const order = {'+': 'What grew comes first', '-': 'What shrank comes first'}[sort[0]] ?? 'The largest changes come first';
  element('table-note').textContent = `${Math.min(listed.length, MAX_TABLE_ROWS)} of ${listed.length} ${isListed ? 'matching ' : ''}functions` +
    (zoomed.parent ? ` in the stacks through ${shortName(zoomed.name)}` : '') +
    (base ? `. ${column?.title.startsWith('Δ') ? `${order}: click the heading for another order. ` : ''}~ marks a change within sampling noise.` : '');
}

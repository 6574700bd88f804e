// Drives the page in the browser that the argument names, on the files that
// check.sh has put in the current folder.
'use strict';
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const path = require('node:path');
const {launch} = require('./browser');

let page;
const open = async file => {
  await page.goto(`file://${path.resolve(file)}`);
  await page.waitForSelector('#top tr');
};
const text = id => page.textContent(`#${id}`);
const rows = id => page.$$eval(`#${id} tr`, all => all.map(row => [...row.cells].map(cell => cell.textContent).join(' ')));
const pointAt = async (across, row) => {
  const box = await page.locator('#graph').boundingBox();
  return [Math.round(box.x + across * box.width), Math.round(box.y + 20 * row + 10)];
};
const hover = async (across, row) => {
  await page.mouse.move(1, 1);
  await page.mouse.move(...await pointAt(across, row));
  return text('details');
};
const click = async (across, row) => page.mouse.click(...await pointAt(across, row));
const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
const goBack = () => page.evaluate(() => new Promise(resolve => {
  addEventListener('popstate', () => resolve(), {once: true});
  history.back();
}));

async function zoomsAndSearches() {
  await open('small.html');
  assert.match(await hover(0.1, 2), /^60.0% \(60\) parse/);
  await click(0.9, 2);
  assert.match(await hover(0.1, 2), /^40.0% \(40\) emit/, 'a click zooms');
  assert.deepEqual(await rows('top'), ['30.0% 40.0% emit', '10.0% 10.0% lex', '0.0% 40.0% main'], 'the table follows');
  await press('Escape');
  assert.match(await hover(0.1, 2), /parse/);
  await press('ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
  assert.match(await hover(0.1, 2), /emit/, 'the keyboard zooms');

  await page.click('#invert');
  await press('ArrowDown', 'Enter');
  assert.match(await hover(0.9, 1), /^70.0% \(70\) lex/, 'Enter after a click on Invert zooms');
  await press('Escape', '/');
  await page.keyboard.type('PARSE|EMIT ');
  assert.equal(await text('matched'), '100.0% matched');
  await press('Escape');
  assert.equal(await text('matched'), '');
  await page.click('#headings th:nth-child(3) button');
  assert.match((await rows('top')).join(), /^0.0% 0.0% <\/script><script>hit=1.*emit.*lex.*main.*parse$/);
  assert.equal(await page.evaluate('typeof hit'), 'undefined');
}

async function keepsTheViewInTheAddress() {
  await open('diff.html');
  await open('small.html');
  await page.click('#invert');
  await click(0.1, 1);
  await page.fill('#search', 'parse');
  await page.reload();
  await page.waitForSelector('#top tr');
  assert.equal(await page.inputValue('#search'), 'parse');
  assert.equal(await text('matched'), "60.0% matched, of this zoom's 70.0%");
  await goBack();
  assert.equal(await page.inputValue('#search'), '');
  await goBack();
  assert.match(await hover(0.9, 1), /^30.0% \(30\) emit/);
  await goBack();
  assert.equal(await page.getAttribute('#invert', 'aria-pressed'), 'false');
}

async function showsWhatChanged() {
  await open('diff.html');
  assert.match(await hover(0.1, 2), /\(60, was 20\) parse/);
  assert.deepEqual((await rows('top')).slice(0, 3), ['+50 +50 70 20 lex', '-50 -50 gone 50 removed', '+30 +40 30 new emit']);
  assert.match(await text('scope'), /100.001 now, and 70 before: \+42.9%/);
  await page.click('#headings button');
  await page.click('#headings button');
  assert.match((await rows('top'))[0], /removed$/, 'what shrank comes first');
  await page.click('#before');
  assert.match(await hover(0.1, 2), /\(50, now 0\) removed/);
}

async function reachesNarrowFrames() {
  await open('narrow.html');
  assert.match(await hover(0.85, 3), /^16.7% \(2,001\) 2001 narrow frames/);
  await page.fill('#search', 'malloc');
  const hasMark = await page.$eval('#graph', canvas => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && data[at + 2] > red + 30 && red > data[at + 1] + 30);
  });
  assert.ok(hasMark, 'a match that is too narrow to draw is marked');
  await page.click('#next');
  assert.match(await text('details'), /^0.0% \(1\) malloc/);
  await page.click('#reset');
  await click(0.8, 2);
  await click(0.5, 3);
  assert.match(await hover(0.005, 3), /\(1\) leaf/, 'a block opens');
  assert.match(await text('scope'), /times as wide/);

  await page.click('#reset');
  await page.click('#top tr[title=free]');
  assert.equal(await text('matched'), '0.4% in free');
  assert.deepEqual(await rows('callers'), ['0.4% main']);
  await page.click('#top tr[title^=std]');
  assert.match((await rows('top'))[1], /std::vector<\.\.\.>::at$/);
  assert.equal(await text('function-name'), 'std::vector<std::pair<int, long> >::at(unsigned long) const');
}

const search = async pattern => {
  await page.fill('#search', pattern);
  await page.waitForFunction(() => !document.getElementById('matched').textContent.startsWith('Searching'));
  return text('matched');
};
const reportOf = (file, ...filters) => JSON.parse(execFileSync('tickwalk', ['report', file, '--json', ...filters], {encoding: 'utf8', maxBuffer: 1 << 26}));

// With its plumbing, the page's table must hold the figures that the command gives for the same filters.
async function expectFigures({total, functions}, whole = total) {
  const selves = new Map();
  for (const {short_name: name, self} of functions) selves.set(name, (selves.get(name) ?? 0) + self);
  const shown = new Map((await rows('top')).map(row => /^([\d.]+)% ([\d.]+)% (.*)/.exec(row)).map(([, self, all, name]) => [name, [self, all]]));
  assert.ok(total > 0);
  for (const [name, self] of selves) {
    if (self < whole / 200) continue;
    const alike = functions.filter(candidate => candidate.short_name === name);
    assert.ok(Math.abs(shown.get(name)?.[0] - 100 * self / whole) < 0.06, `${page.url()}: the self of ${name}`);
    assert.ok(alike.length > 1 || Math.abs(shown.get(name)[1] - 100 * alike[0].total / whole) < 0.06, `${page.url()}: the total of ${name}`);
  }
}
const expectReport = (...filters) => expectFigures(reportOf('wall.pb.gz', ...filters));
const reset = async () => {
  await page.click('#reset');
  await page.click('#plumbing');
};

async function agreesOnManySelections() {
  await open('locks.html');
  const choices = id => page.$$eval(`#${id} option`, options => options.map(option => option.value).filter(Boolean).slice(0, 3));
  const selections = [{}, {from: '0.1', to: '0.2'}, {value: 'blocking'}, {value: 'root_blocking', label: 'lock=outer_lock'}, {state: 'waiting', from: '0.05'}];
  for (const key of ['thread', 'label']) selections.push(...(await choices(key)).map(value => ({[key]: value})));
  for (const selection of selections) {
    const filters = Object.entries(selection).flatMap(([key, value]) => [`--${key}`, value]), report = reportOf('locks.pb.gz', ...filters);
    const go = more => page.evaluate(query => new Promise(resolve => {
      addEventListener('popstate', () => resolve(), {once: true});
      location.hash = query;
    }), String(new URLSearchParams({...selection, ...more})));
    await go({plumbing: '1'});
    await expectFigures(report);
    await go({plumbing: '1', zoom: 'clone3'});
    const zoomed = reportOf('locks.pb.gz', ...filters, '--focus', 'clone3');
    if (zoomed.total > 0) await expectFigures(zoomed, report.total);
    await go({sort: 'total'});
    for (const pattern of ['Keep(Outer|Inner)', 'futex_wait', 'mutex', 'std::thread::join']) {
      const share = 100 * reportOf('locks.pb.gz', ...filters, '--focus', pattern).total / report.total;
      assert.ok(Math.abs(parseFloat(await search(pattern)) - share) < 0.06, `${page.url()}: ${await text('matched')}, not ${share}`);
    }
  }
}

async function searchesByOneRule() {
  await open('names.html');
  for (const [pattern, share] of [['SmallVector', 1], ['Fill', 90], ['^Fill\\(long', 1], ['[unsampled in clang++]', 8], ['llvm::PassManager<...>::run', 89], ['fill', 90]])
    assert.equal(await search(pattern), `${share}.0% matched`, pattern);
  assert.equal(await search('^(a*)*b'), 'That pattern takes too long');
  await search('Fill');
  await page.click('#top tr');
  assert.equal(await text('matched'), '90.0% matched', 'a click on a row leaves the share to the search');
}

async function worksTheTimeline() {
  await open('wall.html');
  const stretch = async () => [Number(await page.inputValue('#from')), Number(await page.inputValue('#to'))];
  await page.focus('#tracks');
  await press('ArrowRight');
  const [, length] = await stretch();
  await press('ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
  const [from, to] = await stretch();
  assert.ok(from > 0 && to - from > 1.1 * length, `keys slide and resize: ${from} to ${to}`);
  const box = await page.locator('#tracks').boundingBox();
  await page.mouse.click(Math.round(box.x + 0.8 * box.width), Math.round(box.y + 28));
  assert.deepEqual(await stretch(), [from, to], 'a click keeps the stretch');
  assert.match(await text('details'), /^[\d.]+ s: .+ (runs|waits)/);
  await page.click('#clear');
  const countMarks = () => page.$eval('#tracks', canvas =>
    canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.filter((red, at, data) => at % 4 === 0 && red === 0x7a && data[at + 2] === 0xd1).length);
  assert.equal(await countMarks(), 0);
  await search('InLabel');
  assert.ok(await countMarks() > 0, 'a search marks the timeline');

  await open('small.html');
  await page.goto(`file://${path.resolve('wall.html')}#from=0.3&to=0.1&left=x&thread=waits+(1)&zoom=main`);
  await page.waitForSelector('#top tr');
  assert.deepEqual(await stretch(), [0.1, 0.3]);
  assert.match(await page.inputValue('#thread'), /^waits \(\d\d+\)/, 'a link fits another recording');
}

async function agreesWithTheReport() {
  await open('wall.html');
  assert.equal(await page.title(), 'waits – tickwalk');
  await reset();
  await expectReport();
  const box = await page.locator('#tracks').boundingBox();
  await page.mouse.move(Math.round(box.x + 0.5 * box.width), Math.round(box.y + 30));
  await page.mouse.down();
  await page.mouse.move(Math.round(box.x + 0.9 * box.width), Math.round(box.y + 30));
  await page.mouse.up();
  const stretch = ['--from', await page.inputValue('#from'), '--to', await page.inputValue('#to')];
  assert.ok(stretch[1] > 0 && stretch[3] > stretch[1], stretch.join(' '));
  await page.selectOption('#state', 'waiting');
  await expectReport(...stretch, '--state', 'waiting');
  const {total} = JSON.parse(execFileSync('tickwalk', ['report', 'wall.pb.gz', '--json', '--state', 'waiting', ...stretch]));
  assert.ok(Math.abs(/Selected: ([\d.]+) s/.exec(await text('scope'))[1] - total) < 0.001);

  await reset();
  await page.selectOption('#label', 'route=/slow');
  await expectReport('--label', 'route=/slow');
  await page.click('#top tr[title=InLabel]');
  assert.deepEqual(await rows('callers'), ['100.0% Timed']);
  assert.match((await rows('callees'))[0], /poll/);
  const [, line] = /(waits.cc:\d+)/.exec(execFileSync('tickwalk', ['report', 'wall.pb.gz', '--lines', '^InLabel$']));
  assert.ok((await rows('lines'))[0].endsWith(line));

  await reset();
  const top = (await page.locator('#tracks').boundingBox()).y;
  await page.mouse.click(Math.round(box.x + 30), Math.round(top + 18 * 4.5));
  await expectReport('--thread', /\((\d+)\)$/.exec(await page.inputValue('#thread'))[1]);
}

async function leadsFromAWaitToItsHolder() {
  await open('locks.html');
  assert.match((await rows('lock-rows')).join(), /waits for outer_lock/);
  await page.click('#lock-rows tr[title$="waits for outer_lock"]');
  assert.equal(await page.inputValue('#value'), 'blocking');
  assert.match((await rows('lock-rows'))[0], /KeepOuter holds outer_lock$/);
  const {total} = JSON.parse(execFileSync('tickwalk', ['report', 'locks.pb.gz', '--json', '--value', 'blocking', '--label', 'lock=outer_lock']));
  assert.ok(Math.abs(/Selected: ([\d.]+) s/.exec(await text('scope'))[1] - total) < 0.001);
  await goBack();
  assert.equal(await page.inputValue('#value'), 'wall');

  await open('path.html');
  assert.match(await text('states'), /critical path/);
  const hasLine = await page.$eval('#tracks', canvas => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && red === 0x7a && data[at + 2] === 0xd1);
  });
  assert.ok(hasLine, 'the timeline marks the path');
}

async function showsTheHeap() {
  await open('heap.html');
  await page.selectOption('#value', 'inuse_space');
  assert.match((await rows('top')).slice(0, 2).join(), /^55\.\d% .* Creeps,44\.\d% .* Steady$/);
  const [early, late] = await page.$eval('#live', canvas => [0.3, 0.9].map(across =>
    canvas.getContext('2d').getImageData(across * canvas.width, 0, 1, canvas.height).data.filter((alpha, at) => at % 4 === 3 && alpha > 0).length));
  assert.ok(early > 0 && late > 1.3 * early, `the live bytes rise: ${early}, ${late}`);
}

async function choosesSpans() {
  await open('spans.html');
  const totalOf = (...options) => JSON.parse(execFileSync('tickwalk', ['report', 'spans.pb.gz', '--json', '--span', 'request', ...options])).total.toFixed(3);
  assert.equal(await text('span-figures'), '600 × request');
  await page.selectOption('#span', 'request');
  assert.match(await text('scope'), new RegExp(`Selected: ${totalOf()} s`));
  const timeline = () => page.$eval('#tracks', canvas => canvas.toDataURL()), before = await timeline();
  await page.click('#slowest');
  assert.equal(await text('span-figures'), '6 of 600 × request');
  assert.match(await text('scope'), new RegExp(`Selected: ${totalOf('--slowest', '1')} s`));
  assert.notEqual(await timeline(), before, 'the timeline marks them');
  const box = await page.locator('#histogram').boundingBox();
  await page.mouse.move(box.x + 1, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width / 2, box.y + 10);
  await page.mouse.up();
  assert.match(await text('span-figures'), /^5\d\d of 600/);
  assert.doesNotMatch((await rows('top')).join(), /RareWork|OutsideWork/);
}

async function fitsAPhone() {
  await page.setViewportSize({width: 390, height: 800});
  await open('narrow.html');
  await page.click('#top tr');
  const panel = await page.locator('#function').boundingBox();
  assert.ok(panel.y >= 0 && panel.y + panel.height <= 801, 'the panel is in sight');
  assert.equal(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), true);
}

(async () => {
  const browser = await launch(process.argv[2]);
  try {
    page = await browser.newPage({viewport: {width: 1280, height: 800}});
    const errors = [];
    page.on('pageerror', error => errors.push(error));
    page.on('request', request => assert.match(request.url(), /^(file:.*\.html|blob:)/));
    for (const test of [zoomsAndSearches, keepsTheViewInTheAddress, showsWhatChanged, reachesNarrowFrames, agreesWithTheReport, agreesOnManySelections, searchesByOneRule, worksTheTimeline, leadsFromAWaitToItsHolder, showsTheHeap, choosesSpans, fitsAPhone]) {
      await test();
      assert.deepEqual(errors, []);
    }
  } finally {
    await browser.close();
  }
})();

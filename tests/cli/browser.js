// @ts-check
'use strict';
const {execFileSync} = require('node:child_process');
const {chromium} = require('playwright-core');

/** Starts the Chromium on the path, without a window or the network. */
exports.launch = () => chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium'], {encoding: 'utf8'}).trim(),
  args: ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--enable-unsafe-swiftshader'],
});

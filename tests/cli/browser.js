// @ts-check
'use strict';
const {execFileSync} = require('node:child_process');
const {chromium, firefox} = require('playwright-core');

/** @param {string} names The first that is on the path. */
const find = names => execFileSync('sh', ['-c', `for name in ${names}; do command -v $name && break; done`], {encoding: 'utf8'}).trim();

/** Starts a browser without a window or the network. @param {string} name */
exports.launch = (name = 'chromium') => name === 'firefox' ?
  firefox.launch({channel: 'moz-firefox', executablePath: find('firefox-esr firefox')}) :
  chromium.launch({
    executablePath: find('chromium'),
    args: ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--enable-unsafe-swiftshader'],
  });

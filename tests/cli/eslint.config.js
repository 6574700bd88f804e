'use strict';
const {configs} = require('@eslint/js');
const globals = require('globals');

module.exports = [
  configs.recommended,
  {rules: {eqeqeq: 'error', 'no-shadow': 'error', 'prefer-const': 'error'}},
  {files: ['src/**'], languageOptions: {globals: globals.browser}},
  {files: ['tests/**'], languageOptions: {sourceType: 'commonjs', globals: {...globals.node, ...globals.browser}}},
];

#!/usr/bin/env node
require("../dist/index.js").internal.runCommand(process.argv);

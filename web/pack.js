// Writes the bundle as one file, since CMake cannot know the names of its chunks beforehand: a line of JSON that lists
// each file's name, headers and size, and then their bodies. src/http/panel.cpp reads it. Usage: node pack.js FILE
import fs from 'node:fs';

import { bundle } from './bundle.js';

const files = [...(await bundle())];
const index = files.map(([name, { headers, body }]) => ({ name, headers, size: body.length }));
const bodies = files.map(([, { body }]) => body);
fs.writeFileSync(process.argv[2], Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...bodies]));

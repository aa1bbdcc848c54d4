// A process of its own that outlives Ralph. However Ralph dies, stdin closes, and this ends what it left.
import { createInterface } from 'node:readline';
import { endTree } from './tree.ts';
import type { Root } from './types.ts';

let roots: Root[] = [];

createInterface({ input: process.stdin })
  .on('line', (line) => {
    roots = JSON.parse(line) as Root[];
  })
  .on('close', () => void endTree({ tag: `${process.argv[2]}=`, roots, since: 0 }));

#!/usr/bin/env node
// The `cells` workload on alien-signals. Usage: peer.js WORKLOAD CELLS SEED
import { argv, exit, hrtime, stdout } from "node:process";
import { computed, effect, signal } from "alien-signals";

const OPS = 2_000_000;
const NO_SUCH_WORKLOAD = 3;
const [workload, n, seed] = [argv[2], Number(argv[3]), BigInt(argv[4])];
if (workload !== "cells") exit(NO_SUCH_WORKLOAD);

let dice = seed;

/** @param {number} sides */
function roll(sides) {
  dice = BigInt.asUintN(64, dice * 6364136223846793005n + 1442695040888963407n);
  return Number(((dice >> 32n) * BigInt(sides)) >> 32n);
}

// Rolled ahead of the clock: 64-bit arithmetic is slow in JavaScript, and is not what is compared.
const rolls = Int32Array.from({ length: 2 * OPS }, (_, i) => roll(i % 2 ? 64 : n));
const cells = Array.from({ length: n }, () => signal(0));
const shown = new Float64Array(1);
cells.forEach((cell, i) => {
  const neighbour = cells[(i + 1) % n];
  const sum = computed(() => cell() + neighbour());
  effect(() => {
    shown[0] += sum();
  });
});

const start = hrtime.bigint();
for (let i = 0; i < 2 * OPS; i += 2) cells[rolls[i]](rolls[i + 1]);
const ns = Number(hrtime.bigint() - start) / OPS;
stdout.write([workload, n, ns.toFixed(3), shown[0]].join("\t") + "\n");
